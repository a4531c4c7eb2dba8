//! The local names in scope.

use kerf_ir::Span;
use rustc_hash::FxHashMap;

use super::errors::Result;
use super::value::Value;

#[derive(Clone)]
pub struct Local {
    /// A mutable scalar is the expression that reads its variable or, if it may be unwritten, a
    /// view without dimensions.
    pub value: Result<Value>,
    pub role: Role,
    pub span: Span,
}

/// How a name was declared, which decides whether it can be assigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mutable,
    Let,
    Input,
    Index,
    Constant,
    Size,
}

#[derive(Default)]
pub struct Scope {
    /// For each name, the declarations that shadow one another, innermost last.
    locals: FxHashMap<String, Vec<Local>>,
    declared: Vec<String>,
}

impl Scope {
    pub fn declare(&mut self, name: &str, local: Local) {
        self.locals.entry(name.to_owned()).or_default().push(local);
        self.declared.push(name.to_owned());
    }

    pub fn get(&self, name: &str) -> Option<&Local> {
        self.locals.get(name)?.last()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().map(String::as_str)
    }

    /// A point to come back to with [`Scope::leave`].
    pub fn enter(&self) -> usize {
        self.declared.len()
    }

    pub fn leave(&mut self, point: usize) {
        for name in self.declared.drain(point..) {
            self.locals.get_mut(&name).and_then(Vec::pop);
        }
    }
}

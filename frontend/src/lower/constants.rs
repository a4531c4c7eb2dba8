//! Constants: `const` declarations, `-D`, and values that belong to no kernel.

use std::sync::Arc;

use kerf_ir::{ArrayKind, DataType, Diagnostic, Int, Span};

use super::builder::Builder;
use super::errors::{Result, error, suggest};
use super::limits::CONSTANT_ELEMENTS;
use super::scope::{Local, Role};
use super::value::{Extent, Operand, Scalar, Ty, Value, View, capacity, is_fixed};
use super::world::{World, name_of_item};
use crate::syntax::{self, Expr, ItemKind};

#[derive(Clone)]
pub struct Constant {
    /// Row-major. A scalar has one element.
    pub contents: Arc<[Int]>,
    pub ty: Ty,
    /// Whether the type was declared. If not, it is merely wide enough.
    pub sized: bool,
}

impl World<'_> {
    /// The value of the constant item with this name.
    pub fn constant(&mut self, name: &str, used_at: Span) -> Result<Constant> {
        let (&name, &item) = self.constant_items.get_key_value(name).expect("it is declared");
        let ItemKind::Const(declaration) = &item.kind else { unreachable!("it is a constant") };
        let work = |world: &mut Self| {
            let define = world.files.defines.iter().rfind(|(defined, _)| defined == name);
            let mut builder = Builder::scratch(world);
            let constant = match define {
                Some((_, value)) => builder.overridden(declaration, value),
                None => builder.evaluate_declaration(declaration),
            }?;
            // This checks the directives even if nothing uses the constant.
            let value = builder.materialize(name, &constant);
            builder.direct_variable(&declaration.name, &item.directives, &value);
            Ok(constant)
        };
        self.once(item, used_at, |world| &mut world.constants, name, work)
    }

    pub fn check_defines(&mut self) {
        for (name, _) in &self.files.defines {
            if !self.constant_items.contains_key(name.as_str()) {
                let unknown = Diagnostic::error(format!("there is no constant `{name}` for `-D`"));
                self.diagnostics.report(suggest(
                    unknown,
                    name,
                    self.constant_items.keys().copied(),
                ));
            }
        }
    }
}

impl Builder<'_, '_> {
    /// Brings a constant item into this kernel.
    pub fn import(&mut self, name: &str, used_at: Span) -> Local {
        let item = self.world.constant_items[name];
        let declared = name_of_item(item);
        let value = self.imported.get(name).cloned().map(Ok).unwrap_or_else(|| {
            let constant = self.world.constant(name, used_at)?;
            let value = self.at(declared.span, |this| this.materialize(name, &constant));
            self.imported.insert(name.to_owned(), value.clone());

            // Local names mean nothing to an item's directives.
            let scope = std::mem::take(&mut self.scope);
            self.direct_variable(declared, &item.directives, &value);
            self.scope = scope;
            Ok(value)
        });
        Local { value, role: Role::Constant, span: declared.span }
    }

    pub fn materialize(&mut self, name: &str, constant: &Constant) -> Value {
        let data = constant.sized.then(|| constant.ty.data.clone());
        if constant.ty.is_scalar() {
            return Scalar { data, ..self.literal(&constant.contents[0]) }.into();
        }
        let rom =
            self.new_array(name, &constant.ty, ArrayKind::Constant(constant.contents.clone()));
        Value::Array(View { data, constant: true, ..rom })
    }

    pub fn evaluate_declaration(&mut self, declaration: &syntax::Const) -> Result<Constant> {
        let ty = declaration.ty.as_ref().map(|ty| self.resolve_type(ty)).transpose();
        let value = self.at_compile_time(|this| this.operand(&declaration.value));
        self.constant_from(&value?, ty?, "the value of a `const`")
    }

    /// A constant that takes its value from `-D`, and keeps any type that it has.
    fn overridden(&mut self, declaration: &syntax::Const, value: &Expr) -> Result<Constant> {
        let original = self.evaluate_declaration(declaration)?;
        let name = &declaration.name;
        if !original.ty.is_scalar() {
            let message = format!("`-D` cannot override the array `{}`", name.value);
            return self.fail(error(name.span, message, "only a scalar can be overridden"));
        }

        self.origin = Some((name.span, "`-D` overrides this constant".into()));
        let value = self.at_compile_time(|this| this.operand(value))?;
        if !original.sized {
            let exact = Scalar { data: None, ..self.integer(&value)? };
            return self.constant_from(&Value::from(exact).at(value.span), None, "this value");
        }
        self.constant_from(&value, Some(original.ty), "this value")
    }

    /// The constant that a value gives, stored as `ty` if there is one.
    pub fn constant_from(
        &mut self,
        value: &Operand,
        ty: Option<Ty>,
        what: &str,
    ) -> Result<Constant> {
        let (ty, sized) = match ty {
            Some(ty) => (ty, true),
            None => self.common_type(&[value]).map(|common| (common.ty, common.sized))?,
        };
        if !value.value.is_constant() || ty.is_stream || !is_fixed(&ty.dims) {
            return self.not_constant(value.span, what);
        }
        Ok(Constant { contents: self.contents(value, &ty)?, ty, sized })
    }

    /// A ROM that holds a constant array as `ty`.
    pub fn table_from(&mut self, value: &Operand, ty: &Ty) -> Result<Value> {
        let ty = Ty { dims: value.value.shape(), ..ty.clone() };
        let constant = self.constant_from(value, Some(ty), "this table")?;
        Ok(self.materialize("table", &constant))
    }

    /// The elements of a constant value, stored as `ty`.
    pub fn contents(&mut self, value: &Operand, ty: &Ty) -> Result<Arc<[Int]>> {
        if let Value::Array(view) = &value.value
            && view.indices.is_empty()
            && view.offset.is_none()
            && self.held_type(view) == *ty
            && let Some(contents) = self.kernel.arrays[view.array].contents()
        {
            return Ok(contents.clone());
        }

        let count = self.within(&CONSTANT_ELEMENTS, capacity(&ty.dims), value.span)?;
        if ty.is_array() {
            self.check_shape(value, ty)?;
        }
        let mut contents = Vec::with_capacity(count as usize);
        self.gather_contents(value, &ty.dims, &ty.data, &mut contents)?;
        Ok(contents.into())
    }

    fn gather_contents(
        &mut self,
        value: &Operand,
        dims: &[Extent],
        data: &DataType,
        contents: &mut Vec<Int>,
    ) -> Result<()> {
        if dims.is_empty() || !value.value.is_array() {
            let element = self.stored(value, data)?;
            let Some(element) = self.known(element) else {
                return self.not_constant(value.span, "every element");
            };
            contents.extend(std::iter::repeat_n(element, capacity(dims) as usize));
            return Ok(());
        }
        (0..dims[0].max).try_for_each(|position| {
            let index = self.int(position);
            let row = self.element(value, index);
            self.gather_contents(&row, &dims[1..], data, contents)
        })
    }
}

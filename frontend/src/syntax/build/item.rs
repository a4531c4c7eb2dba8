//! Items and directives.

use super::{Builder, Children};
use crate::syntax::*;

impl Builder<'_> {
    pub(super) fn item(&mut self, pair: Pair) -> Item {
        let mut parts = Children::of(pair);
        let directives = self.attributes(&mut parts);
        let pair = parts.required();
        let (rule, span) = (pair.as_rule(), self.span(&pair));
        let mut parts = Children::of(pair);

        let kind = match rule {
            Rule::const_item => ItemKind::Const(self.constant(parts)),
            Rule::function => ItemKind::Function(self.function(parts)),
            Rule::use_item => ItemKind::Use(self.string(parts.required())),
            Rule::type_alias => ItemKind::TypeAlias(TypeAlias {
                name: self.name(parts.required()),
                ty: self.ty(parts.required()),
            }),
            Rule::struct_item => ItemKind::Struct(Struct {
                name: self.name(parts.required()),
                fields: parts.map(|field| self.field(field)).collect(),
            }),
            Rule::enum_item => ItemKind::Enum(Enum {
                name: self.name(parts.required()),
                members: parts.map(|member| self.member(member)).collect(),
            }),
            Rule::schedule => ItemKind::Schedule(Schedule {
                name: self.name(parts.required()),
                kernel: self.name(parts.required()),
                entries: parts.map(|entry| self.schedule_entry(entry)).collect(),
            }),
            Rule::test => ItemKind::Test(Test {
                name: self.string(parts.required()),
                body: self.block(parts.required()),
            }),
            _ => unreachable!("{rule:?} is not an item"),
        };
        Item { directives, kind, span }
    }

    pub(super) fn constant(&mut self, mut parts: Children) -> Const {
        Const {
            name: self.name(parts.required()),
            ty: parts.optional(Rule::ty).map(|ty| self.ty(ty)),
            value: self.expr(parts.required()),
        }
    }

    fn function(&mut self, mut parts: Children) -> Function {
        Function {
            is_extern: parts.has(Rule::extern_word),
            kind: match parts.required().as_str() {
                "fn" => FunctionKind::Fn,
                _ => FunctionKind::Kernel,
            },
            name: self.name(parts.required()),
            generics: parts.all(Rule::generic).map(|generic| self.generic(generic)).collect(),
            params: parts.all(Rule::param).map(|param| self.param(param)).collect(),
            result: parts.optional(Rule::ty).map(|ty| self.ty(ty)),
            body: self.block(parts.required()),
        }
    }

    fn generic(&mut self, pair: Pair) -> Generic {
        let mut parts = Children::of(pair);
        Generic { is_type: parts.has(Rule::type_word), name: self.name(parts.required()) }
    }

    fn param(&mut self, pair: Pair) -> Param {
        let mut parts = Children::of(pair);
        Param {
            directives: self.attributes(&mut parts),
            mode: match parts.optional(Rule::mode_word).map(|word| word.as_str()) {
                None => Mode::In,
                Some("out") => Mode::Out,
                Some(_) => Mode::InOut,
            },
            name: self.name(parts.required()),
            ty: self.ty(parts.required()),
        }
    }

    fn field(&mut self, pair: Pair) -> Field {
        let mut parts = Children::of(pair);
        Field {
            directives: self.attributes(&mut parts),
            name: self.name(parts.required()),
            ty: self.ty(parts.required()),
        }
    }

    fn member(&mut self, pair: Pair) -> Member {
        let mut parts = Children::of(pair);
        Member {
            name: self.name(parts.required()),
            value: parts.next().map(|value| self.expr(value)),
        }
    }

    fn schedule_entry(&mut self, pair: Pair) -> ScheduleEntry {
        let mut parts = Children::of(pair);
        ScheduleEntry {
            target: self.name(parts.required()),
            directives: parts.map(|directive| self.directive(directive)).collect(),
        }
    }

    /// The directives of every `#[…]` at the front of `parts`.
    pub(super) fn attributes(&mut self, parts: &mut Children) -> Vec<Directive> {
        let directives = parts.all(Rule::attribute).flat_map(Children::of);
        directives.map(|directive| self.directive(directive)).collect()
    }

    fn directive(&mut self, pair: Pair) -> Directive {
        let span = self.span(&pair);
        let mut parts = Children::of(pair);
        let name = self.name(parts.required());
        let args = parts.next().map(|args| self.args(args)).unwrap_or_default();
        Directive { name, args, span }
    }
}

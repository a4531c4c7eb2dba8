//! The rules, indexed so that a node meets only those that fit its shape.

use std::mem::{Discriminant, discriminant};
use std::sync::LazyLock;

use itertools::Itertools;
use kerf_ir::{Expr, ExprId, Exprs, Op};
use rustc_hash::FxHashMap;

use super::matching::{Bindings, try_rule};
use super::parse::parse_rules;
use super::rule::{Kind, Rule, Term};
use crate::values::Facts;

/// The simplifier's rules. Of those that match, the first fires.
pub(crate) static RULES: LazyLock<Table> = LazyLock::new(|| {
    let text = concat!(
        include_str!("rules/arithmetic.rules"),
        include_str!("rules/division.rules"),
        include_str!("rules/comparison.rules"),
        include_str!("rules/logic.rules"),
        include_str!("rules/select.rules"),
        include_str!("rules/bits.rules"),
        include_str!("rules/vector.rules"),
    );
    Table::parse(text).unwrap_or_else(|why| panic!("{why}"))
});

/// The operator at a node, and that at its first operand unless that is a leaf.
type Shape = (Discriminant<Op>, Option<Discriminant<Op>>);

pub(crate) struct Table {
    pub rules: Vec<Rule>,
    /// The patterns that a node of each shape may match, each with the position of its rule. A
    /// shape that is left out has those of a node whose first operand is a leaf.
    candidates: FxHashMap<Shape, Vec<(usize, Term)>>,
}

impl Table {
    pub fn parse(text: &str) -> Result<Table, String> {
        let rules = parse_rules(text)?;
        if let Some(name) = rules.iter().map(|rule| &rule.name).duplicates().next() {
            return Err(format!("there are two rules called `{name}`"));
        }

        let mut candidates: FxHashMap<Shape, Vec<(usize, Term)>> = FxHashMap::default();
        for (position, rule) in rules.iter().enumerate() {
            for pattern in commuted(rule, &rule.left) {
                let Term::Apply(root, operands) = &pattern else { continue };
                let first = match &operands[0] {
                    Term::Apply(operator, _) => Some(discriminant(&operator.op)),
                    _ => None,
                };
                let shape = (discriminant(&root.op), first);
                candidates.entry(shape).or_default().push((position, pattern));
            }
        }

        // A wildcard in the first place matches any operator there too.
        let general = candidates.clone();
        for ((root, _), patterns) in candidates.iter_mut().filter(|(shape, _)| shape.1.is_some()) {
            patterns.extend(general.get(&(*root, None)).into_iter().flatten().cloned());
            patterns.sort_by_key(|&(position, _)| position);
        }
        Ok(Table { rules, candidates })
    }

    /// The first rule that applies to an expression that `facts` has worked out.
    pub(super) fn find(
        &self,
        exprs: &Exprs,
        facts: &Facts,
        id: ExprId,
    ) -> Option<(&Rule, Bindings)> {
        let operator = |id| match &exprs[id] {
            Expr::Apply(op, _) => Some(discriminant(op)),
            _ => None,
        };
        let (root, first) = (operator(id)?, operator(exprs.operands(id)[0]));
        let candidates = self.candidates.get(&(root, first));

        candidates.or_else(|| self.candidates.get(&(root, None)))?.iter().find_map(
            |(position, pattern)| {
                let rule = &self.rules[*position];
                Some((rule, try_rule(rule, pattern, exprs, facts, id)?))
            },
        )
    }
}

/// A pattern with the operands of its commutative operators in every order, so that matching need
/// not backtrack. Constants stay on the right, where the rewriter keeps them.
fn commuted(rule: &Rule, pattern: &Term) -> Vec<Term> {
    let Term::Apply(operator, operands) = pattern else { return vec![pattern.clone()] };
    let is_constant = |term: &Term| match term {
        Term::Wildcard(slot) => rule.wildcards[*slot].kind == Kind::Constant,
        _ => matches!(term, Term::Literal(_)),
    };

    let mut variants = Vec::new();
    for operands in operands.iter().map(|operand| commuted(rule, operand)).multi_cartesian_product()
    {
        variants.push(Term::Apply(operator.clone(), operands.clone()));
        if operator.op.is_commutative() && operands[0] != operands[1] && !is_constant(&operands[1])
        {
            variants.push(Term::Apply(operator.clone(), operands.into_iter().rev().collect()));
        }
    }
    variants
}

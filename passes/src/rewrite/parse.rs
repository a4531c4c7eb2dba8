//! Reads rules from text, and refuses those that make no sense.

use kerf_ir::{Int, Op, Type};

use super::rule::*;

type Parsed<T> = Result<T, String>;

/// Infix operators, the loosest first.
const LEVELS: &[&[(&str, Op)]] = &[
    &[("||", Op::Or)],
    &[("==", Op::Eq), ("!=", Op::Ne), ("<", Op::Lt), ("<=", Op::Le), (">", Op::Lt), (">=", Op::Le)],
    &[("|", Op::Or)],
    &[("^", Op::Xor)],
    &[("&", Op::And)],
    &[("<<", Op::Shl), (">>", Op::Shr)],
    &[("+", Op::Add), ("-", Op::Sub)],
    &[("*", Op::Mul), ("/", Op::Div), ("%", Op::Rem)],
];

const NAMED_OPERATORS: &[(&str, Op)] = &[
    ("abs", Op::Abs),
    ("min", Op::Min),
    ("max", Op::Max),
    ("select", Op::Select),
    ("wrap", Op::Wrap(Type::BOOL)),
    ("slice", Op::Slice(1)),
    ("set_slice", Op::SetSlice(1)),
    ("concat", Op::Concat(1)),
    ("popcount", Op::Popcount(1)),
    ("clz", Op::LeadingZeros(1)),
    ("ctz", Op::TrailingZeros(1)),
    ("reverse", Op::Reverse(1)),
    ("ramp", Op::Ramp(1)),
    ("broadcast", Op::Broadcast(1)),
];

const PAIRS: &[&str] = &["=>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"];

/// Reads `name: left => right if condition && …;` any number of times.
pub(super) fn parse_rules(text: &str) -> Parsed<Vec<Rule>> {
    let lines = text.lines().map(|line| line.split("//").next().unwrap_or(line));
    let text = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");

    let parse = |entry: &str| {
        let (name, body) = entry.split_once(':').ok_or(format!("`{entry}` has no name"))?;
        let (name, body) = (name.trim(), body.trim());
        Parser::new(body).rule(name, body).map_err(|why| format!("rule `{name}`: {why}"))
    };
    text.split_terminator(';').map(parse).collect()
}

struct Parser<'a> {
    rest: &'a str,
    wildcards: Vec<Wildcard>,
    conditions: Vec<Condition>,
    /// Only the left side binds names.
    is_left: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Parser { rest: text, wildcards: Vec::new(), conditions: Vec::new(), is_left: true }
    }

    fn rule(mut self, name: &str, text: &str) -> Parsed<Rule> {
        let left = self.term(0)?;
        let computes = left.contains(&|term| matches!(term, Term::Fold(_) | Term::Log2(_)));
        if computes || !matches!(left, Term::Apply(..)) {
            return Err("the left side must be a pattern of operators".into());
        }

        self.is_left = false;
        self.expect("=>")?;
        let right = self.term(0)?;
        let mut separator = "if";
        while self.eat(separator) {
            let condition = self.condition()?;
            self.conditions.push(condition);
            separator = "&&";
        }
        self.expect("")?;

        let Parser { wildcards, conditions, .. } = self;
        Ok(Rule { name: name.into(), text: text.into(), wildcards, left, right, conditions })
    }

    fn condition(&mut self) -> Parsed<Condition> {
        let start = self.rest;
        let is_negated = self.eat("!");
        let name = self.next();
        if !matches!(name, "overflows" | "can_prove" | "is_const" | "unrelated") {
            self.rest = start;
            let term = self.term(0)?;
            return Ok(Condition::Holds(self.constant(term)?));
        }

        match (name, is_negated, self.arguments()?.as_slice()) {
            ("overflows", _, [value, ty]) => {
                let op = if is_negated { Op::Eq } else { Op::Ne };
                Ok(compare_wrapped(op, value.clone(), self.constant(ty.clone())?))
            }
            ("can_prove", false, [claim]) => Ok(Condition::Holds(claim.clone())),
            ("is_const", false, [Term::Wildcard(x)]) => Ok(Condition::IsConst(*x)),
            ("unrelated", false, [Term::Wildcard(x), Term::Wildcard(y)]) => {
                Ok(Condition::Unrelated(*x, *y))
            }
            _ => Err(format!("`{name}` is misused")),
        }
    }

    fn term(&mut self, level: usize) -> Parsed<Term> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut term = self.term(level + 1)?;
        while let Some(&(symbol, op)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            let other = self.term(level + 1)?;
            let is_mirrored = matches!(symbol, ">" | ">=");
            term = Term::apply(op, if is_mirrored { [other, term] } else { [term, other] });
        }
        Ok(term)
    }

    fn unary(&mut self) -> Parsed<Term> {
        match self.next() {
            "-" => Ok(match self.unary()? {
                Term::Literal(value) => Term::Literal(-value),
                operand => Term::apply(Op::Neg, [operand]),
            }),
            "~" => Ok(Term::apply(Op::Not, [self.unary()?])),
            "!" => Ok(Term::apply(Op::Eq, [self.unary()?, Term::literal(0)])),
            "(" => {
                let term = self.term(0)?;
                self.expect(")").map(|()| term)
            }
            word => self.word(word),
        }
    }

    fn word(&mut self, word: &str) -> Parsed<Term> {
        if let Some(value) = Int::parse(word, 10).or_else(|| type_literal(word)) {
            return Ok(Term::Literal(value));
        }
        if let Some(&(_, op)) = NAMED_OPERATORS.iter().find(|(name, _)| *name == word) {
            return self.operator(word, op);
        }
        if self.peek() == "(" {
            return self.function(word);
        }

        let wildcard = Term::Wildcard(self.slot(word)?);
        if self.eat(":") {
            let ty = self.unary()?;
            self.conditions.push(compare_wrapped(Op::Eq, wildcard.clone(), self.constant(ty)?));
        }
        Ok(wildcard)
    }

    fn operator(&mut self, name: &str, op: Op) -> Parsed<Term> {
        let mut parameter = None;
        if parameter_of(op).is_some() {
            self.expect("[")?;
            let term = self.term(0)?;
            parameter = Some(Box::new(self.constant(term)?));
            self.expect("]")?;
        }

        let operands = self.arguments()?;
        if operands.len() != op.arity() {
            return Err(format!("`{name}` takes {} operands", op.arity()));
        }
        Ok(Term::Apply(Operator { op, parameter }, operands))
    }

    /// A function of one constant.
    fn function(&mut self, name: &str) -> Parsed<Term> {
        let [argument] =
            self.arguments()?.try_into().or(Err(format!("`{name}` takes one term")))?;
        let argument = self.constant(argument)?;
        let log2 = Term::Log2(Box::new(argument.clone()));
        let term = match name {
            "fold" | "unsigned" => argument,
            "log2" => log2,
            "pow2" => Term::pow2(argument),
            "mask" => Term::mask(argument),
            "is_pow2" => Term::apply(Op::Eq, [Term::pow2(log2), argument]),
            "width" => Term::apply(Op::Abs, [argument]),
            "is_signed" => Term::apply(Op::Lt, [argument, Term::literal(0)]),
            _ => return Err(format!("there is no function `{name}`")),
        };
        Ok(Term::Fold(Box::new(term)))
    }

    fn arguments(&mut self) -> Parsed<Vec<Term>> {
        self.expect("(")?;
        let mut arguments = vec![self.term(0)?];
        while self.eat(",") {
            arguments.push(self.term(0)?);
        }
        self.expect(")").map(|()| arguments)
    }

    fn slot(&mut self, name: &str) -> Parsed<usize> {
        if let Some(slot) = self.wildcards.iter().position(|wildcard| wildcard.name == name) {
            return Ok(slot);
        }
        let kind = match name.chars().next() {
            Some('x' | 'y' | 'z') => Kind::Any,
            Some('p' | 'q' | 'r') => Kind::Bool,
            Some('c') => Kind::Constant,
            Some('w' | 'n') => Kind::Width,
            Some('t') => Kind::Type,
            _ => return Err(format!("expected a term, found `{name}`")),
        };
        if !self.is_left {
            return Err(format!("`{name}` is not bound on the left side"));
        }
        if self.wildcards.len() == MAX_WILDCARDS {
            return Err(format!("there are more than {MAX_WILDCARDS} wildcards"));
        }
        self.wildcards.push(Wildcard { name: name.into(), kind });
        Ok(self.wildcards.len() - 1)
    }

    /// Checks that a term's value is known when the rule fires.
    fn constant(&self, term: Term) -> Parsed<Term> {
        for (slot, wildcard) in self.wildcards.iter().enumerate() {
            let varies = matches!(wildcard.kind, Kind::Any | Kind::Bool);
            if varies && term.contains(&|term| *term == Term::Wildcard(slot)) {
                return Err(format!("`{}` stands where a constant is needed", wildcard.name));
            }
        }
        Ok(term)
    }

    /// The next token, which is empty at the end.
    fn peek(&self) -> &'a str {
        let rest = self.rest;
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let length = match word {
            0 if PAIRS.iter().any(|pair| rest.starts_with(pair)) => 2,
            0 => rest.chars().next().map_or(0, char::len_utf8),
            _ => word,
        };
        &rest[..length]
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.rest = self.rest[token.len()..].trim_start();
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("unexpected `{}`", self.peek())) }
    }
}

/// Compares a value with what wrapping it to a type gives.
fn compare_wrapped(comparison: Op, value: Term, ty: Term) -> Condition {
    let wrap = Operator { op: Op::Wrap(Type::BOOL), parameter: Some(Box::new(ty)) };
    Condition::Holds(Term::apply(comparison, [Term::Apply(wrap, vec![value.clone()]), value]))
}

fn type_literal(word: &str) -> Option<Int> {
    let width = word.strip_prefix(['u', 'i'])?.parse().ok()?;
    Some(type_number(Type { signed: word.starts_with('i'), width }).into())
}

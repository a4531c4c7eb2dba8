//! From types as they are written to what they mean.

use kerf_ir::traverse::vars_read;
use kerf_ir::{DataType, ExprId, Int, Span, Type};

use super::builder::Builder;
use super::errors::{Result, all, error, not_supported, suggest};
use super::limits::{ARRAY_ELEMENTS, DECLARED_WIDTH, OPERATIONS};
use super::scope::Role;
use super::value::{BOOL, Extent, Operand, Ty, Value, capacity, is_fixed};
use crate::syntax::{self, Dim, Expr, TypeKind};

const FLOATS: [&str; 4] = ["f16", "bf16", "f32", "f64"];

pub fn is_built_in_type(name: &str) -> bool {
    name == "bool" || FLOATS.contains(&name) || integer_name(name).is_some()
}

/// The sign, the integer bits and the fraction bits of a name such as `u8` or `i4.12`.
fn integer_name(name: &str) -> Option<(bool, Int, Int)> {
    let (whole, fraction) =
        name.strip_prefix(['i', 'u'])?.split_once('.').unwrap_or((&name[1..], "0"));
    let number = |text: &str| Int::parse(text, 10).filter(|_| !text.contains('_'));
    Some((name.starts_with('i'), number(whole)?, number(fraction)?))
}

impl Builder<'_, '_> {
    pub fn resolve_type(&mut self, ty: &syntax::Type) -> Result<Ty> {
        self.at(ty.span, |this| this.at_compile_time(|this| this.type_of_kind(&ty.kind)))
    }

    /// Lowers something that leaves no statements, and in which calls run at once.
    pub fn at_compile_time<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_constant, true);
        let (_, result) = self.nested(work);
        self.in_constant = outer;
        result
    }

    fn type_of_kind(&mut self, kind: &TypeKind) -> Result<Ty> {
        let feature = match kind {
            TypeKind::Named(name) => return self.named_type(name, self.here()),
            TypeKind::Int { signed, bits, fraction } => {
                let bits = self.constant_integer(bits, "a width")?;
                let fraction = fraction.as_ref().map(|bits| self.constant_integer(bits, "a width"));
                return self.integer_type(*signed, bits, fraction.unwrap_or(Ok(Int::ZERO))?);
            }
            TypeKind::Stream(entry) => {
                let ty = self.resolve_type(entry)?;
                let data = self.packed_type(&ty, entry.span)?;
                return Ok(Ty { is_stream: true, ..Ty::scalar(data) });
            }
            TypeKind::Array { element, dims } => return self.array_type(element, dims),
            TypeKind::Float { .. } => "floats",
            TypeKind::Complex(_) => "complex numbers",
            TypeKind::Accum(_) => "`accum`, the exact sum of floats",
            TypeKind::Sparse { .. } => "sparse tensors",
        };
        self.fail(not_supported(self.here(), feature))
    }

    pub fn named_type(&mut self, name: &str, span: Span) -> Result<Ty> {
        if let Some(ty) = self.type_params.get(name) {
            return ty.clone();
        }
        if name == "bool" {
            return Ok(Ty::scalar(BOOL));
        }
        if let Some((signed, bits, fraction)) = integer_name(name) {
            return self.integer_type(signed, bits, fraction);
        }
        if FLOATS.contains(&name) {
            return self.fail(not_supported(span, &format!("floats, such as `{name}`")));
        }
        if self.world.type_items.contains_key(name) {
            return self.world.declared_type(name, span);
        }

        let unknown = error(span, format!("cannot find the type `{name}`"), "not defined");
        if name.starts_with("int") || name.starts_with("uint") || name.ends_with("size") {
            return self
                .fail(unknown.hint("an integer type names its width: `i32`, `u7`, `uint<W>`"));
        }
        let declared = self.world.type_items.keys().chain(self.type_params.keys()).copied();
        let unknown = suggest(unknown, name, declared.chain(["bool", "u8", "u32", "i32"]));
        self.fail(unknown)
    }

    fn integer_type(&mut self, signed: bool, bits: Int, fraction: Int) -> Result<Ty> {
        if !fraction.is_zero() {
            return self.fail(not_supported(self.here(), "fixed point"));
        }
        if bits < Int::ONE {
            let label = format!("this has a width of {bits}");
            return self.fail_if_reachable(error(
                self.here(),
                "a type needs at least one bit",
                label,
            ));
        }
        let width = self.within(&DECLARED_WIDTH, bits, self.here())? as u32;
        Ok(Ty::scalar(DataType::Int(Type { signed, width })))
    }

    fn array_type(&mut self, element: &syntax::Type, dims: &[Dim]) -> Result<Ty> {
        let element = self.resolve_type(element);
        let mut dims = all(dims.iter().map(|dim| self.extent(dim)))?;
        let element = element?;
        dims.extend(element.dims);

        if element.is_stream && !is_fixed(&dims) {
            return self.not_constant(self.here(), "the size of an array of streams");
        }
        let limit = if element.is_stream { OPERATIONS } else { ARRAY_ELEMENTS };
        self.within(&limit, capacity(&dims), self.here())?;
        Ok(Ty { dims, ..element })
    }

    fn extent(&mut self, dim: &Dim) -> Result<Extent> {
        let (size, span) = match dim {
            Dim::Size(size) => (self.size(size)?, size.span),
            // The parameter has declared the size already.
            Dim::Bounded { name, .. } => match self.scope.get(&name.value) {
                Some(local) if local.role == Role::Size && local.span == name.span => {
                    let operand = local.value.clone()?.at(name.span);
                    (self.integer(&operand)?.expr, name.span)
                }
                _ => {
                    let message = "only an array parameter can declare a run-time size";
                    return self.fail(error(name.span, message, "declared here"));
                }
            },
        };

        let most = self.kernel.exprs.range(size).hi.clone();
        let max = self.positive_size(most, span)?;
        Ok(Extent { max, size: self.known(size).is_none().then_some(size) })
    }

    /// A constant, or an expression of run-time sizes.
    fn size(&mut self, expr: &Expr) -> Result<ExprId> {
        let operand = self.operand(expr)?;
        let size = self.integer(&operand)?;
        let vars = vars_read(&self.kernel.exprs, [size.expr]);
        if size.constant || (!vars.is_empty() && vars.iter().all(|&var| self.is_size(var))) {
            return Ok(size.expr);
        }
        self.fail(
            error(expr.span, "the size of an array must be a constant", "this is not a constant")
                .hint("a parameter declares a size known at run time as in `a: u8[n <= 4096]`"),
        )
    }

    pub fn positive_size(&mut self, size: Int, span: Span) -> Result<u64> {
        if size < Int::ONE {
            let label = format!("this size is {size}");
            return self.fail_if_reachable(error(
                span,
                "an array needs at least one element",
                label,
            ));
        }
        self.within(&ARRAY_ELEMENTS, size, span)
    }

    /// The type that a `var` without one takes from its first value.
    pub fn inferred_type(&mut self, name: &str, value: &Operand) -> Result<Ty> {
        let example = match value.value {
            Value::Random => "u32".to_owned(),
            _ => match self.common_type(&[value])? {
                common if common.sized => return Ok(common.ty),
                common => Ty { data: DataType::Int(Type::signed(32)), ..common.ty }.to_string(),
            },
        };
        self.fail(
            error(value.span, format!("`{name}` needs a type"), "this value is unsized")
                .hint(format!("give it one, as in `{name}: {example} = …`")),
        )
    }
}

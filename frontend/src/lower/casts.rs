//! `as`, in each of its modes.

use kerf_ir::{DataType, Op};

use super::builder::Builder;
use super::errors::{Result, counted, error};
use super::value::{Operand, Scalar, Ty, Value, is_fixed, name_of};
use crate::syntax::{self, CastMode, Expr};

impl Builder<'_, '_> {
    pub fn cast(&mut self, value: &Expr, mode: CastMode, ty: &syntax::Type) -> Result<Value> {
        let (value, target) = (self.operand(value), self.resolve_type(ty));
        let (value, target) = (value?, target?);
        if target.is_stream || !is_fixed(&target.dims) {
            let label = "a cast needs a scalar, or an array of a constant size";
            return self.fail(error(ty.span, format!("cannot cast to `{target}`"), label));
        }

        match mode {
            CastMode::Bits => self.reinterpret(&value, &target).map(Value::from),
            // Integers have no fraction to round.
            CastMode::Convert { saturate, round: _ } => self.cast_each(&value, &target, saturate),
        }
    }

    fn cast_each(&mut self, value: &Operand, target: &Ty, saturate: bool) -> Result<Value> {
        let Some((_, inner)) = target.dims.split_first() else {
            return self.cast_scalar(value, &target.data, saturate).map(Value::from);
        };
        self.check_shape(value, target)?;
        let inner = Ty { dims: inner.to_vec(), ..target.clone() };
        let items = self.items(value, target.dims[0].max)?;
        let cast = |item: &Operand| Ok(self.cast_each(item, &inner, saturate)?.at(item.span));
        items.iter().map(cast).collect::<Result<_>>().map(Value::List)
    }

    fn cast_scalar(&mut self, value: &Operand, data: &DataType, saturate: bool) -> Result<Scalar> {
        let is_number = |data: &DataType| matches!(data, DataType::Int(_) | DataType::Enum(_));
        let scalar = match &value.value {
            Value::Random => return Ok(Scalar::sized(self.random(data), data.clone())),
            Value::Scalar(scalar) if scalar.data.as_ref() == Some(data) => scalar,
            Value::Scalar(scalar) if is_number(data) && scalar.data.iter().all(is_number) => scalar,
            other => {
                let message = format!("cannot cast {} to `{}`", other.describe(), name_of(data));
                return self.fail(
                    error(self.here(), message, "")
                        .hint("`as bits` sees the same bits as another type of the same width"),
                );
            }
        };

        let (ty, mut expr) = (data.ty(), scalar.expr);
        let exprs = &mut self.kernel.exprs;
        if saturate && exprs.range(expr).lo < ty.least() {
            expr = exprs.with_const(Op::Max, expr, ty.least());
        }
        if saturate && exprs.range(expr).hi > ty.greatest() {
            expr = exprs.with_const(Op::Min, expr, ty.greatest());
        }
        Ok(Scalar { expr: exprs.wrap(expr, ty), data: Some(data.clone()), ..*scalar })
    }

    fn reinterpret(&mut self, value: &Operand, target: &Ty) -> Result<Scalar> {
        let data = self.packed_type(target, self.here())?;
        let Some(source) = self.type_of(value)? else {
            let label = "this has no width";
            return self.fail(
                error(value.span, "`as bits` needs a sized value", label)
                    .hint("cast it to the type that you mean first"),
            );
        };
        let source = self.packed_type(&source, value.span)?;

        let (from, to) = (source.ty().width, data.ty().width);
        if from != to {
            let (source, bits) = (name_of(&source), counted(from, "bit"));
            let label = format!("`{source}` has {bits}, and `{target}` has {to}");
            let message = "`as bits` needs two types of the same width";
            return self.fail_if_reachable(error(self.here(), message, label));
        }
        let bits = self.stored(value, &source)?;
        let expr = self.kernel.exprs.wrap(bits, data.ty());
        Ok(Scalar { expr, data: Some(data), constant: value.value.is_constant() })
    }
}

//! Array values that are not in memory yet, and what several values have in common.

use kerf_ir::{ArrayKind, DataType, ExprId, Int, Op, Type};

use super::arithmetic::{Sample, shared_data};
use super::builder::Builder;
use super::errors::{Reported, Result, error};
use super::limits::CONSTANT_ELEMENTS;
use super::packing::value_bits;
use super::scope::Role;
use super::value::{Operand, Scalar, Ty, Value, View, capacity, is_fixed};
use crate::syntax::{Expr, Name, Range};

/// A type that holds each of several values.
pub struct Common {
    pub ty: Ty,
    /// Whether they declare it. If not, it is merely wide enough.
    pub sized: bool,
}

/// Two elements at the same place in two arrays.
pub struct Pair<'p> {
    pub indices: &'p [ExprId],
    pub left: &'p Scalar,
    pub right: &'p Scalar,
    pub equal: ExprId,
}

impl Common {
    pub fn data(&self) -> Option<DataType> {
        self.sized.then(|| self.ty.data.clone())
    }
}

impl Builder<'_, '_> {
    pub fn text(&mut self, bytes: &[u8]) -> Result<Value> {
        self.within(&CONSTANT_ELEMENTS, bytes.len(), self.here())?;
        let byte = |&byte: &u8| {
            let data = Some(DataType::Int(Type::unsigned(8)));
            Value::from(Scalar { data, ..self.literal(byte) }).at(self.here())
        };
        let items = bytes.iter().map(byte).collect();
        self.list(items)
    }

    pub fn list(&mut self, items: Vec<Operand>) -> Result<Value> {
        let Some(first) = items.first() else {
            let empty = error(self.here(), "an array needs at least one element", "this has none");
            return self.fail_if_reachable(empty);
        };
        let shape = first.value.shape();
        for item in &items {
            if matches!(item.value, Value::Stream(_) | Value::Nothing) {
                return self.mismatch("a value", item);
            }
            if item.value.shape() != shape {
                return self.disagree(first, item, "the rows of an array must have one shape");
            }
        }
        Ok(Value::List(items))
    }

    pub fn comprehension(&mut self, index: &Name, range: &Range, element: &Expr) -> Result<Value> {
        let steps = self.constant_range(range, "the range of a comprehension");
        let Ok(steps) = steps else {
            return self.scoped(|this| {
                this.declare(index, Role::Index, Err(Reported));
                this.operand(element).and(Err(Reported))
            });
        };
        let count = self.within(&CONSTANT_ELEMENTS, &steps.count, range.span)?;
        self.spend_steps(count)?;

        let mut marked = Vec::new();
        for position in 0..count {
            let value = self.literal(steps.at(position));
            let item = self.scoped(|this| {
                this.declare(index, Role::Index, Ok(value.into()));
                this.operand(element)
            })?;
            if position == 0 {
                let total = Int::from(capacity(&item.value.shape())) * count;
                self.within(&CONSTANT_ELEMENTS, total, self.here())?;
            }
            self.check_operations()?;
            marked.push((item, self.mark()));
        }
        let items = self.preserve_all(marked);
        self.list(items)
    }

    /// The declared type of a value, unless it is unsized.
    pub fn type_of(&mut self, operand: &Operand) -> Result<Option<Ty>> {
        if let Value::Stream(streams) = &operand.value {
            return Ok(Some(streams.ty()));
        }
        let common = self.common_type(&[operand])?;
        Ok(common.sized.then_some(common.ty))
    }

    pub fn common_type(&mut self, operands: &[&Operand]) -> Result<Common> {
        let dims = operands[0].value.shape();
        let mut leaves = Vec::new();
        for operand in operands {
            if operand.value.shape() != dims {
                return self.disagree(operands[0], operand, "these values must have one shape");
            }
            self.gather_leaves(operand, &mut leaves)?;
        }

        let (samples, leaves): (Vec<Sample>, Vec<&Operand>) = leaves.into_iter().unzip();
        if let Some(data) = shared_data(&samples) {
            return Ok(Common { ty: Ty { dims, ..Ty::scalar(data) }, sized: true });
        }
        let is_integer = |sample: &Sample| matches!(sample.data, None | Some(DataType::Int(_)));
        let is_odd = |sample: &Sample| {
            sample.data != samples[0].data && !(is_integer(sample) && is_integer(&samples[0]))
        };
        if let Some(odd) = samples.iter().position(is_odd) {
            return self.disagree(leaves[0], leaves[odd], "these values must have one type");
        }
        let range = samples.iter().fold(samples[0].range.clone(), |all, s| all.union(&s.range));
        Ok(Common { ty: Ty { dims, ..Ty::scalar(DataType::Int(range.ty())) }, sized: false })
    }

    /// Describes the scalars of a value, each with the operand that holds it.
    fn gather_leaves<'o>(
        &mut self,
        operand: &'o Operand,
        leaves: &mut Vec<(Sample, &'o Operand)>,
    ) -> Result<()> {
        let any =
            |data: Option<DataType>, ty: Type| Sample { data, range: ty.range(), constant: false };
        let sample = match &operand.value {
            Value::Scalar(Scalar { data: Some(data @ DataType::Array(..)), .. }) => {
                let element = Ty::unpacked(data).data;
                any(Some(element.clone()), element.ty())
            }
            Value::Scalar(scalar) => self.sample(scalar),
            Value::Array(view) => any(view.data.clone(), self.kernel.arrays[view.array].element),
            Value::List(items) => {
                return items.iter().try_for_each(|item| self.gather_leaves(item, leaves));
            }
            _ => return self.mismatch("a value", operand),
        };
        leaves.push((sample, operand));
        Ok(())
    }

    fn disagree<T>(&mut self, first: &Operand, other: &Operand, message: &str) -> Result<T> {
        self.fail(
            error(other.span, message, format!("this is {}", other.value.describe()))
                .label(first.span, format!("this is {}", first.value.describe())),
        )
    }

    /// Puts a list in memory, where any index can reach it. Other values stay as they are.
    pub fn indexable(&mut self, operand: &Operand) -> Result<Operand> {
        if !matches!(operand.value, Value::List(_)) {
            return Ok(operand.clone());
        }
        let common = self.common_type(&[operand])?;
        let view = self.array_holding("list", operand.clone(), &common.ty)?;
        let constant = operand.value.is_constant();
        Ok(Value::Array(View { data: common.data(), constant, ..view }).at(operand.span))
    }

    /// An array that holds a value and will never be written: a ROM, if the value is a constant.
    pub fn array_holding(&mut self, name: &str, operand: Operand, ty: &Ty) -> Result<View> {
        if operand.value.is_array() && operand.value.is_constant() && is_fixed(&ty.dims) {
            let contents = self.contents(&operand, ty)?;
            return Ok(self.new_array(name, ty, ArrayKind::Constant(contents)));
        }
        self.array_starting_as(name, operand, ty)
    }

    /// A local array with a first value.
    pub fn array_starting_as(&mut self, name: &str, operand: Operand, ty: &Ty) -> Result<View> {
        if let Value::Array(view) = &operand.value
            && view.temporary
            && self.held_type(view) == *ty
        {
            self.kernel.arrays[view.array].name = name.to_owned();
            return Ok(View { data: Some(ty.data.clone()), temporary: false, ..view.clone() });
        }
        let view = self.new_array(name, ty, ArrayKind::Local);
        self.store(&view, operand)?;
        Ok(view)
    }

    /// Compares two values of one shape, element by element.
    pub fn compare_elements(
        &mut self,
        left: &Operand,
        right: &Operand,
        visit: &mut dyn FnMut(&mut Self, Pair),
    ) -> Result<()> {
        let dims = left.value.shape();
        if dims.len() != right.value.shape().len() {
            return self.incomparable(left, right);
        }
        let ty = self.common_type(&[left])?.ty;
        self.check_shape(right, &ty)?;

        let (left, right) = (self.indexable(left)?, self.indexable(right)?);
        self.sweep("compare", &dims, &mut |this, indices| {
            let (a, b) = (this.element_at(&left, indices), this.element_at(&right, indices));
            let (Value::Scalar(a), Value::Scalar(b)) = (&a.value, &b.value) else {
                return this.incomparable(&left, &right);
            };
            if a.data != b.data && !(a.is_integer() && b.is_integer()) {
                return this.incomparable(&left, &right);
            }
            let (x, y) = (this.without_padding(a), this.without_padding(b));
            let equal = this.op(Op::Eq, x, y);
            visit(this, Pair { indices, left: a, right: b, equal });
            Ok(())
        })
    }

    fn without_padding(&mut self, scalar: &Scalar) -> ExprId {
        match &scalar.data {
            Some(data @ DataType::Struct(_)) if value_bits(data) != data.ty().greatest() => {
                self.kernel.exprs.with_const(Op::And, scalar.expr, value_bits(data))
            }
            _ => scalar.expr,
        }
    }
}

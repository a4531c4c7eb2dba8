//! How the bits of a value look from outside: in data files, in messages and on ports.

use std::fmt;
use std::sync::Arc;

use crate::float::Format;
use crate::{Fixed, Int, Type};

/// The source-level type of one stored value. Inside a kernel it is just an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    Int(Type),
    /// It has at least one fraction bit.
    Fixed(Fixed),
    Float(Format),
    /// An exact sum of floats, which shows as the float that it rounds to.
    Accum(Format),
    /// Packed, with element 0 in the lowest bits.
    Array(Box<DataType>, u32),
    Struct(Arc<StructType>),
    Enum(Arc<EnumType>),
}

/// Packed, with the first field in the lowest bits.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: DataType,
    /// Its lowest bit, after any padding that alignment asks for.
    pub offset: u32,
    /// The offset is a multiple of this, which is 1 unless the field asks for more.
    pub align: u32,
    pub side_channel: Option<SideChannel>,
}

/// A side channel of AXI4-Stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SideChannel {
    Last,
    Keep,
    User,
    Dest,
    Id,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct EnumType {
    pub name: String,
    pub ty: Type,
    pub members: Vec<(String, Int)>,
}

impl From<Fixed> for DataType {
    fn from(fixed: Fixed) -> DataType {
        if fixed.fraction == 0 { DataType::Int(fixed.ty) } else { DataType::Fixed(fixed) }
    }
}

impl DataType {
    /// A complex number is a struct with the fields `re` and `im`.
    pub fn complex(part: DataType) -> DataType {
        let field = |name: &str, offset| Field {
            name: name.into(),
            ty: part.clone(),
            offset,
            align: 1,
            side_channel: None,
        };
        let fields = vec![field("re", 0), field("im", part.ty().width)];
        DataType::Struct(Arc::new(StructType { name: format!("complex<{part}>"), fields }))
    }

    /// The type of the parts, if it is a complex number.
    pub fn complex_part(&self) -> Option<&DataType> {
        let DataType::Struct(layout) = self else { return None };
        layout.name.starts_with("complex<").then(|| &layout.fields[0].ty)
    }

    /// The type, if it is an integer or fixed point.
    pub fn as_fixed(&self) -> Option<Fixed> {
        match *self {
            DataType::Int(ty) => Some(Fixed { ty, fraction: 0 }),
            DataType::Fixed(fixed) => Some(fixed),
            _ => None,
        }
    }

    /// Whether it, or any field or element in it, passes a test.
    pub fn holds(&self, test: fn(&DataType) -> bool) -> bool {
        match self {
            _ if test(self) => true,
            DataType::Array(element, _) => element.holds(test),
            DataType::Struct(layout) => layout.fields.iter().any(|field| field.ty.holds(test)),
            _ => false,
        }
    }

    /// The integer type that holds the bits.
    pub fn ty(&self) -> Type {
        match self {
            DataType::Int(ty) => *ty,
            DataType::Fixed(fixed) => fixed.ty,
            DataType::Float(format) => format.ty(),
            DataType::Accum(format) => format.accum_ty(),
            DataType::Array(element, length) => Type::unsigned(element.ty().width * length),
            DataType::Struct(layout) => {
                let ends = layout.fields.iter().map(|field| field.offset + field.ty.ty().width);
                Type::unsigned(ends.max().unwrap_or(1))
            }
            DataType::Enum(layout) => layout.ty,
        }
    }
}

/// The type as the source writes it.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DataType::Int(Type::BOOL) => f.write_str("bool"),
            DataType::Int(ty) => ty.fmt(f),
            DataType::Fixed(fixed) => fixed.fmt(f),
            DataType::Float(format) => format.fmt(f),
            DataType::Accum(format) => write!(f, "accum<{format}>"),
            DataType::Array(..) => {
                let (mut element, mut dims) = (self, String::new());
                while let DataType::Array(inner, length) = element {
                    dims += &format!("[{length}]");
                    element = inner;
                }
                write!(f, "{element}{dims}")
            }
            DataType::Struct(layout) => f.write_str(&layout.name),
            DataType::Enum(layout) => f.write_str(&layout.name),
        }
    }
}

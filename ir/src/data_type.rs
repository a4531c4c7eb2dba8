//! How the bits of a value look from outside: in data files, in messages and on ports.

use std::sync::Arc;

use crate::{Int, Type};

/// The source-level type of one stored value. Inside a kernel it is just an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    Int(Type),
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

impl DataType {
    /// The integer type that holds the bits.
    pub fn ty(&self) -> Type {
        match self {
            DataType::Int(ty) => *ty,
            DataType::Array(element, length) => Type::unsigned(element.ty().width * length),
            DataType::Struct(layout) => {
                let ends = layout.fields.iter().map(|field| field.offset + field.ty.ty().width);
                Type::unsigned(ends.max().unwrap_or(1))
            }
            DataType::Enum(layout) => layout.ty,
        }
    }
}

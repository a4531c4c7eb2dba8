//! The passes that trade costly operators for ones that the target builds well.

mod counters;
mod divide_by_constants;
mod expand_division;
mod multiply_by_constants;
mod split_operators;

pub use counters::make_counters;
pub use divide_by_constants::divide_by_constants;
pub use expand_division::expand_division;
pub use multiply_by_constants::multiply_by_constants;
pub use split_operators::split_operators;

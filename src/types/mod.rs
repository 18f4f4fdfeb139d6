//! Types as 32-bit codes, the tables behind them, and their layout in memory. Knows nothing of expressions.

mod arithmetic;
mod classes;
mod code;
mod decl;
mod foreign;
pub mod layout;
mod names;
mod reach;
mod records;
mod representation;
mod show;
mod table;

pub use classes::ClassNumbers;
pub use code::{FloatKind, IntKind, Type};
pub use decl::{ClassDecl, Constructor, Decl, DeclId, DeclKind, Field, ForeignStruct, Module, ModuleId, RecordDecl};
pub use foreign::CArray;
pub use reach::{Contents, Excess, Reach};
pub use records::Cycle;
pub use representation::{Part, Representation};
pub use table::{Signature, TypeKind, Types};

//! Names, inference and the checks on control flow: syntax trees in, one typed tree out.

pub mod tree;

//! What lowering calls or supplies in the standard library.

//! Finds the function that serves a trait at some types.

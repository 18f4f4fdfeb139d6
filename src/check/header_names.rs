//! What the checker is told of an imported header, beside the module that was made from it.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A header's module declares only what the program uses. This is what is known of the rest.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HeaderNames {
    /// Every name that the header offers, a line for each.
    pub offered: String,
    /// Why each name, or `struct.field`, that the program may want has been left out.
    pub left_out: BTreeMap<String, Unusable>,
    /// The functions that can take more arguments than they are declared with.
    pub variadic: Vec<String>,
    /// The macros that give a value which lies in no variable.
    pub without_address: Vec<String>,
    /// The value of each integer constant.
    pub integers: BTreeMap<String, i128>,
    /// The C file that has each name, and the line there, counted from 1.
    pub places: BTreeMap<String, (PathBuf, u32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unusable {
    pub reason: String,
    pub help: String,
}

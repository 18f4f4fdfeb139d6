//! Orders the definitions of structs. C must know a record before any struct that holds one in place, though the record
//! may point back at that struct. So the records come first, the innermost before the others.

use crate::types::{Type, Types};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct StructDefinitions {
    /// Each with its `depth`.
    records: Vec<(usize, String)>,
    others: String,
    depths: FxHashMap<Type, usize>,
}

impl StructDefinitions {
    /// `ty` is the Lam type that has this struct, if there is one.
    pub fn add(&mut self, types: &Types, ty: Option<Type>, text: String) {
        match ty.map_or(0, |ty| self.depth(types, ty)) {
            0 => self.others += &text,
            depth => self.records.push((depth, text)),
        }
    }

    /// How many records lie one inside another in a value.
    fn depth(&mut self, types: &Types, ty: Type) -> usize {
        if !types.is_record(ty) {
            return 0;
        }
        if let Some(&known) = self.depths.get(&ty) {
            return known;
        }
        let depth = 1 + types.field_types(ty, 0).into_iter().map(|field| self.depth(types, field)).max().unwrap_or(0);
        self.depths.insert(ty, depth);
        depth
    }

    pub fn text(mut self) -> String {
        self.records.sort_by_key(|&(depth, _)| depth);
        self.records.into_iter().map(|(_, text)| text).chain([self.others]).collect()
    }
}

//! Finds the declared fields of each struct among the header's members, and so how the struct is laid out.

use super::c_type::{Answers, CKind, CMember, CType};
use super::probe::Probe;
use crate::options::{FieldPlace, HeaderFacts, HeaderLayout, WordContents};
use crate::types::layout::WORD;
use crate::types::{DeclId, Field, Types};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// No target passes a larger struct in registers.
const LARGEST_IN_REGISTERS: u64 = 32;

/// What the header has for one declared struct.
pub struct FoundStruct<'a> {
    pub ty: &'a CType,
    /// Absent unless it is complete, and declared with fields.
    pub align: Option<u32>,
    /// The member for each declared field, if there is one.
    pub members: Vec<Option<CMember>>,
}

pub type FoundStructs<'a> = BTreeMap<DeclId, FoundStruct<'a>>;

pub fn find_structs<'a>(probe: &Probe, answers: &'a Answers) -> FoundStructs<'a> {
    let mut found = BTreeMap::new();
    for (&decl, asked) in &probe.structs {
        let Some(ty) = answers.types.get(&asked.whole) else { continue };
        let mut by_name: FxHashMap<_, _> =
            answers.named_members(ty).into_iter().map(|member| (member.name.clone(), member)).collect();
        let mut members = Vec::new();
        for (field, asked) in probe.program.types.decls[decl].fields().iter().zip(&asked.fields) {
            let through_macro =
                answers.types.get(&asked.ty).zip(answers.types.get(&asked.offset)).map(|(ty, offset)| {
                    let place = FieldPlace { bit_offset: (offset.size - 1) * 8, bit_width: None };
                    CMember { name: field.name.to_string(), place, ty: ty.clone() }
                });
            members.push(by_name.remove(field.name.as_str()).or(through_macro));
        }
        let align = answers.types.get(&asked.alignment).map(|array| array.size as u32);
        found.insert(decl, FoundStruct { ty, align, members });
    }
    found
}

impl FoundStruct<'_> {
    /// A struct with padding is laid out by its own fields, which must then agree with the header.
    pub fn has_padding(&self, fields: &[Field]) -> bool {
        fields.iter().zip(&self.members).any(|(field, member)| member.is_none() && field.name.starts_with('_'))
    }

    fn layout(&self, answers: &Answers) -> Option<HeaderLayout> {
        answers.members(self.ty)?;
        let fields = self.members.iter().map(|member| Some(member.as_ref()?.place)).collect::<Option<_>>()?;
        let mut words = Vec::new();
        if self.ty.size <= LARGEST_IN_REGISTERS {
            words = vec![WordContents::Floats; self.ty.size.div_ceil(WORD.into()) as usize];
            note_contents(answers, self.ty, 0, &mut words);
        }
        Some(HeaderLayout { size: u32::try_from(self.ty.size).ok()?, align: self.align?, fields, words })
    }
}

/// Notes what a value at `offset` puts in each word.
fn note_contents(answers: &Answers, ty: &CType, offset: u64, words: &mut [WordContents]) {
    let contents = match &ty.kind {
        CKind::Record { .. } => {
            for member in answers.members(ty).unwrap_or_default() {
                note_contents(answers, &member.ty, offset + member.place.bit_offset / 8, words);
            }
            return;
        }
        CKind::Array(element, length) => {
            for index in 0..LARGEST_IN_REGISTERS.min(*length) {
                note_contents(answers, element, offset + index * element.size, words);
            }
            return;
        }
        CKind::Float if ty.size == 4 => WordContents::Floats,
        CKind::Float if ty.size == 8 => WordContents::Double,
        CKind::Float | CKind::Other => WordContents::Unknown,
        _ => WordContents::Other,
    };
    let count = ty.size.div_ceil(WORD.into()) as usize;
    for word in words.iter_mut().skip((offset / u64::from(WORD)) as usize).take(count) {
        *word = contents.max(*word);
    }
}

/// Puts in `facts` the layouts that do not follow from the declared fields, and has the program's types adopt them.
pub fn settle_layouts(probe: &Probe, answers: &Answers, found: &FoundStructs, facts: &mut HeaderFacts) {
    let types = &probe.program.types;
    facts.layouts = found.iter().filter_map(|(decl, it)| Some((decl.index(), it.layout(answers)?))).collect();
    // A struct's size may rest on that of another inside it.
    types.adopt_layouts(facts);
    facts.layouts.retain(|&index, layout| {
        let decl = DeclId::new(index);
        !is_row_of_fields(types, decl, layout, answers.members(found[&decl].ty).unwrap_or_default())
    });
    types.adopt_layouts(facts);
}

/// Whether the declared fields, one after another, are the whole of the header's struct.
fn is_row_of_fields(types: &Types, decl: DeclId, layout: &HeaderLayout, members: &[CMember]) -> bool {
    let row = types.lay_out_as_c(types.field_types(types.named(decl, &[]), 0));
    let places = row.fields.iter().map(|it| FieldPlace { bit_offset: u64::from(it.offset) * 8, bit_width: None });
    let has_same_shape =
        places.eq(layout.fields.iter().copied()) && (row.whole.size, row.whole.align) == (layout.size, layout.align);
    // A member that is left out may lie where a row has only padding.
    let field_sizes = row.fields.iter().map(|field| u64::from(types.c_layout(field.ty).size));
    let has_every_member = !members.is_empty() && field_sizes.eq(members.iter().map(|member| member.ty.size));
    has_same_shape && has_every_member && members.iter().all(|member| !member.name.is_empty())
}

/// Conditions in C that hold wherever the structs are as large as they are here.
pub fn size_assumptions(probe: &Probe, found: &FoundStructs) -> Vec<String> {
    complete_structs(probe, found).map(|(name, found)| format!("sizeof({name}) == {}", found.ty.size)).collect()
}

/// The same for the places of their fields.
pub fn offset_assumptions(probe: &Probe, found: &FoundStructs) -> Vec<String> {
    let mut assumptions = Vec::new();
    for (name, found) in complete_structs(probe, found) {
        for member in found.members.iter().flatten().filter(|member| member.place.bit_width.is_none()) {
            assumptions.push(format!("offsetof({name}, {}) == {}", member.name, member.place.bit_offset / 8));
        }
    }
    assumptions
}

/// Each with its name in C.
fn complete_structs<'a>(probe: &Probe, found: &'a FoundStructs) -> impl Iterator<Item = (String, &'a FoundStruct<'a>)> {
    let complete = found.iter().filter(|(_, found)| found.align.is_some());
    complete.filter_map(|(&decl, found)| Some((probe.struct_name(decl)?, found)))
}

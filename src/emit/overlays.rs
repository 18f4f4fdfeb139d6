//! The struct that stands for a header's, where that is more than a row of the declared fields.
//!
//! Most of the generated C does not see the headers, so each field is put at the offset that the header gave it. Fields
//! that overlap go in different *rows*, which a union lays over one another. Gaps cover the members that are not
//! declared, so that copies keep them.
//!
//! ```c
//! struct main_shape {
//!     _Alignas(8) union {
//!         struct { uint32_t kind; uint8_t lam_gap_0[4]; double radius; uint8_t lam_gap_1[24]; };
//!         struct { uint8_t lam_gap_2[8]; struct array_32_char text; };
//!     };
//! };
//! ```

use super::c;
use super::unit::Unit;
use crate::options::{FieldPlace, HeaderLayout, WordContents};
use crate::types::Type;
use crate::types::layout::WORD;

const PACKED: &str = "__attribute__((packed))";

struct Member {
    declaration: String,
    /// In bits, as are all positions here.
    start: u64,
    end: u64,
}

#[derive(Default)]
struct Row {
    declarations: Vec<String>,
    end: u64,
}

impl Unit<'_> {
    /// The one member of such a struct.
    pub fn overlaid_members(&mut self, ty: Type, layout: &HeaderLayout) -> String {
        let align = self.types.layout(ty).align;
        let mut members: Vec<_> =
            (0..).zip(&layout.fields).map(|(index, &place)| self.placed_member(ty, index, place, align)).collect();
        members.sort_by_key(|member| member.start);

        let mut gaps = Gaps { words: &layout.words, count: 0 };
        let mut rows = vec![Row::default()];
        for member in members {
            let free = rows.iter().position(|row| row.end <= member.start).unwrap_or_else(|| {
                rows.push(Row::default());
                rows.len() - 1
            });
            gaps.fill(&mut rows[free], member.start);
            rows[free].declarations.push(member.declaration);
            rows[free].end = member.end;
        }
        // Clearing a union clears its first member, so that row covers it all.
        gaps.fill(&mut rows[0], u64::from(layout.size) * 8);
        let rows: String = rows.iter().map(Row::text).collect();
        format!("_Alignas({align}) union {{\n{rows}    }}")
    }

    fn placed_member(&mut self, owner: Type, index: u32, place: FieldPlace, owner_align: u32) -> Member {
        let (ty, start) = (self.types.field_type(owner, 0, index), place.bit_offset);
        let plain = c::declaration(&self.foreign_type(ty), &self.field_name(owner, index));
        let layout = self.types.c_layout(ty);
        let is_aligned = layout.align <= owner_align && start.is_multiple_of(u64::from(layout.align) * 8);
        let (declaration, width) = match place.bit_width {
            Some(width) => (format!("{plain} : {width} {PACKED}"), u64::from(width)),
            None if is_aligned => (plain, u64::from(layout.size) * 8),
            None => (format!("{plain} {PACKED}"), u64::from(layout.size) * 8),
        };
        Member { declaration, start, end: start + width }
    }
}

impl Row {
    fn text(&self) -> String {
        let members: String = self.declarations.iter().map(|member| format!("            {member};\n")).collect();
        format!("        struct {{\n{members}        }};\n")
    }
}

/// Makes the gaps of one struct. C passes a small struct in registers that suit its members, so a gap is of the same
/// kind as what lies there.
struct Gaps<'a> {
    words: &'a [WordContents],
    count: u32,
}

impl Gaps<'_> {
    fn fill(&mut self, row: &mut Row, end: u64) {
        while row.end < end {
            let (declaration, width) = self.piece(&format!("lam_gap_{}", self.count), row.end, end - row.end);
            self.count += 1;
            row.declarations.push(declaration);
            row.end += width;
        }
    }

    /// The first member of a gap, and its width.
    fn piece(&self, name: &str, start: u64, room: u64) -> (String, u64) {
        const WORD_BITS: u64 = WORD as u64 * 8;
        let fits = |width: u64| start.is_multiple_of(width) && room >= width;
        match self.words.get((start / WORD_BITS) as usize) {
            _ if !fits(8) => {
                let width = room.min(8 - start % 8);
                (format!("uint8_t {name} : {width}"), width)
            }
            Some(WordContents::Double) if fits(64) => (format!("double {name} {PACKED}"), 64),
            Some(WordContents::Double | WordContents::Floats) if fits(32) => (format!("float {name} {PACKED}"), 32),
            word => {
                let bytes = if word.is_some() { room.min(WORD_BITS - start % WORD_BITS) / 8 } else { room / 8 };
                (format!("uint8_t {name}[{bytes}]"), bytes * 8)
            }
        }
    }
}

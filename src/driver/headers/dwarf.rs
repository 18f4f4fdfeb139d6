//! Reads the types of a probe's variables out of its object file.

use super::c_type::{Answers, CKind, CMember, CSignature, CType, IntegerKind};
use crate::options::FieldPlace;
use gimli::{AttributeValue, DebuggingInformationEntry, EndianSlice, RelocateReader, RunTimeEndian, UnitRef};
use gimli::{Reader as _, constants as dw};
use object::{Object, ObjectSection, RelocationMap};
use std::borrow::Cow;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Reader<'a> = RelocateReader<EndianSlice<'a, RunTimeEndian>, &'a Section<'a>>;
type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// In an object that has not been linked, offsets into other sections are still relocations.
#[derive(Debug, Default)]
struct Section<'a> {
    bytes: Cow<'a, [u8]>,
    relocations: RelocationMap,
}

impl gimli::Relocate for &Section<'_> {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.relocations.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        Ok(self.relocations.relocate(offset as u64, value as u64) as usize)
    }
}

/// Each answer is the type that a variable points to, whose name is `prefix` and the question's number.
pub fn read(object: &[u8], prefix: &str) -> Result<Answers> {
    let file = object::File::parse(object)?;
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let sections = gimli::DwarfSections::load(|id| load_section(&file, id.name()))?;
    let dwarf = sections.borrow(|section| RelocateReader::new(EndianSlice::new(&section.bytes, endian), section));
    let unit = dwarf.unit(dwarf.units().next()?.ok_or("no debugging information")?)?;
    let types = TypeReader(unit.unit_ref(&dwarf));

    let mut answers = Answers::default();
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        match entry.tag() {
            dw::DW_TAG_variable => types.add_answer(entry, prefix, &mut answers)?,
            dw::DW_TAG_structure_type | dw::DW_TAG_union_type => types.add_aggregate(entry, &mut answers)?,
            dw::DW_TAG_enumeration_type => types.add_enumerators(entry, &mut answers)?,
            dw::DW_TAG_typedef
                if let CType { kind: CKind::Record { identity }, constant: false, .. } = types.type_of(entry)? =>
            {
                answers.aggregates.entry(identity).or_default().typedefs.push(types.name(entry)?);
            }
            _ => {}
        }
    }
    Ok(answers)
}

/// A section that the file lacks is empty.
fn load_section<'a>(file: &object::File<'a>, name: &str) -> Result<Section<'a>> {
    let Some(section) = file.section_by_name(name) else { return Ok(Section::default()) };
    let mut relocations = RelocationMap::default();
    for (offset, relocation) in section.relocations() {
        // The kinds that are refused locate code and thread-local data, not types.
        let _ = relocations.add(file, offset, relocation);
    }
    Ok(Section { bytes: section.uncompressed_data()?, relocations })
}

struct TypeReader<'a, 'unit>(UnitRef<'unit, Reader<'a>>);

impl<'a> TypeReader<'a, '_> {
    fn add_answer(&self, variable: &Entry<'a>, prefix: &str, answers: &mut Answers) -> Result<()> {
        if let Some(number) = self.name(variable)?.strip_prefix(prefix)
            && let CKind::Pointer(target) = self.type_of(variable)?.kind
        {
            answers.types.insert(number.parse()?, *target);
        }
        Ok(())
    }

    fn add_aggregate(&self, entry: &Entry<'a>, answers: &mut Answers) -> Result<()> {
        let aggregate = answers.aggregates.entry(entry.offset().0).or_default();
        aggregate.is_union = entry.tag() == dw::DW_TAG_union_type;
        aggregate.tag = Some(self.name(entry)?).filter(|tag| !tag.is_empty());
        if !entry.has_attr(dw::DW_AT_declaration) {
            aggregate.members = Some(self.members(entry)?);
        }
        Ok(())
    }

    fn add_enumerators(&self, entry: &Entry<'a>, answers: &mut Answers) -> Result<()> {
        let ty = self.described_by(entry)?;
        for enumerator in self.children(entry)? {
            answers.enumerators.insert(self.name(&enumerator)?, ty.clone());
        }
        Ok(())
    }

    fn name(&self, entry: &Entry<'a>) -> Result<String> {
        let Some(name) = entry.attr_value(dw::DW_AT_name) else { return Ok(String::new()) };
        Ok(self.0.attr_string(name)?.to_string_lossy()?.into_owned())
    }

    fn children(&self, entry: &Entry<'a>) -> Result<Vec<Entry<'a>>> {
        let mut tree = self.0.entries_tree(Some(entry.offset()))?;
        let mut nodes = tree.root()?.children();
        let mut children = Vec::new();
        while let Some(node) = nodes.next()? {
            children.push(node.entry().clone());
        }
        Ok(children)
    }

    /// The type that an entry refers to. A record's fields are not followed, so this cannot go round in a circle.
    fn type_of(&self, entry: &Entry<'a>) -> Result<CType> {
        match entry.attr_value(dw::DW_AT_type) {
            None => Ok(CType::new(CKind::Void, 0, "void".to_owned())),
            Some(AttributeValue::UnitRef(offset)) => self.described_by(&self.0.entry(offset)?),
            Some(_) => Err("a type is described in another unit".into()),
        }
    }

    fn described_by(&self, entry: &Entry<'a>) -> Result<CType> {
        let record = CKind::Record { identity: entry.offset().0 };
        let (name, size) = (self.name(entry)?, number(entry, dw::DW_AT_byte_size).unwrap_or(0));
        let tagged = |keyword| format!("{keyword} {}", if name.is_empty() { "{...}" } else { &name });
        Ok(match entry.tag() {
            // Every target is little-endian, so only `scalar_storage_order` makes gcc state an order.
            dw::DW_TAG_base_type if entry.has_attr(dw::DW_AT_endianity) => {
                CType::new(CKind::Other, size, format!("big-endian {name}"))
            }
            dw::DW_TAG_base_type => CType::new(base_kind(entry, &name), size, name),
            dw::DW_TAG_enumeration_type => match self.type_of(entry)?.kind {
                underlying @ CKind::Integer(_) => CType::new(underlying, size, tagged("enum")),
                _ => CType::new(CKind::Integer(IntegerKind::Unsigned), size, tagged("enum")),
            },
            // The compiler's own struct, which C code cannot name.
            dw::DW_TAG_structure_type if name.contains("__va_list") => CType::new(CKind::Other, size, "va_list".into()),
            dw::DW_TAG_structure_type => CType::new(record, size, tagged("struct")),
            dw::DW_TAG_union_type => CType::new(record, size, tagged("union")),
            dw::DW_TAG_typedef => CType { spelling: name, ..self.type_of(entry)? },
            dw::DW_TAG_volatile_type | dw::DW_TAG_restrict_type | dw::DW_TAG_atomic_type => self.type_of(entry)?,
            dw::DW_TAG_const_type => self.type_of(entry)?.into_const(),
            dw::DW_TAG_pointer_type => CType::pointer_to(self.type_of(entry)?),
            dw::DW_TAG_array_type if !entry.has_attr(dw::DW_AT_GNU_vector) => {
                self.children(entry)?.iter().map(element_count).rfold(self.type_of(entry)?, CType::array_of)
            }
            dw::DW_TAG_subroutine_type => CType::function(self.signature(entry)?),
            _ => CType::new(CKind::Other, size, "a vector".to_owned()),
        })
    }

    fn members(&self, c_struct: &Entry<'a>) -> Result<Vec<CMember>> {
        let member = |entry: &Entry<'a>| {
            let ty = self.type_of(entry)?;
            Ok(CMember { name: self.name(entry)?, place: member_place(entry, ty.size), ty })
        };
        self.children(c_struct)?.iter().filter(|child| child.tag() == dw::DW_TAG_member).map(member).collect()
    }

    fn signature(&self, function: &Entry<'a>) -> Result<CSignature> {
        let (params, others): (Vec<_>, Vec<_>) =
            self.children(function)?.into_iter().partition(|child| child.tag() == dw::DW_TAG_formal_parameter);
        Ok(CSignature {
            params: params.iter().map(|param| self.type_of(param)).collect::<Result<_>>()?,
            variadic: others.iter().any(|child| child.tag() == dw::DW_TAG_unspecified_parameters),
            result: Box::new(self.type_of(function)?),
        })
    }
}

fn number(entry: &Entry, attribute: gimli::DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

/// A bit-field's place is either counted from the start of its struct, or down from the top of a whole integer that
/// it lies in. Every target is little-endian.
fn member_place(member: &Entry, type_size: u64) -> FieldPlace {
    let start = number(member, dw::DW_AT_data_member_location).unwrap_or(0) * 8;
    let bit_width = number(member, dw::DW_AT_bit_size);
    // This is negative where a packed field sticks out of its integer.
    let from_top = member.attr_value(dw::DW_AT_bit_offset).and_then(|value| match value {
        AttributeValue::Sdata(signed) => Some(signed as u64),
        _ => value.udata_value(),
    });
    let bit_offset = match (bit_width, from_top) {
        (Some(width), Some(from_top)) => {
            let top = start + number(member, dw::DW_AT_byte_size).unwrap_or(type_size) * 8;
            top.wrapping_sub(from_top).wrapping_sub(width)
        }
        _ => number(member, dw::DW_AT_data_bit_offset).unwrap_or(start),
    };
    FieldPlace { bit_offset, bit_width: bit_width.map(|width| width as u32) }
}

/// clang gives a dimension's count, and gcc its last index.
fn element_count(dimension: &Entry) -> u64 {
    let from_last = || number(dimension, dw::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
    number(dimension, dw::DW_AT_count).or_else(from_last).unwrap_or(0)
}

fn base_kind(entry: &Entry, name: &str) -> CKind {
    let Some(AttributeValue::Encoding(encoding)) = entry.attr_value(dw::DW_AT_encoding) else { return CKind::Other };
    CKind::Integer(match encoding {
        _ if name == "char" => IntegerKind::Char,
        dw::DW_ATE_boolean => IntegerKind::Bool,
        dw::DW_ATE_signed | dw::DW_ATE_signed_char => IntegerKind::Signed,
        dw::DW_ATE_unsigned | dw::DW_ATE_unsigned_char | dw::DW_ATE_UTF => IntegerKind::Unsigned,
        dw::DW_ATE_float => return CKind::Float,
        _ => return CKind::Other,
    })
}

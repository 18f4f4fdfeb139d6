//! Constants, and the formats of inserted values.

use super::super::tree::{Format, Literal};

pub fn escape(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".into(),
        b'\\' | b'"' | b'\'' | b'$' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    bytes.iter().map(escape).collect()
}

fn is_written_raw(bytes: &[u8]) -> bool {
    bytes.len() == 3 && bytes.iter().all(u8::is_ascii_graphic)
}

pub fn format_text(format: &Format) -> String {
    let marks = [format.fill, format.alignment, format.plus.then_some('+'), format.zeros.then_some('0')];
    let sizes = [format.width.map(|width| width.to_string()), format.digits.map(|digits| format!(".{digits}"))];
    let marks: String = marks.into_iter().flatten().collect();
    [marks].into_iter().chain(sizes.into_iter().flatten()).chain(format.notation.map(String::from)).collect()
}

pub fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Int(value) if *value > 255 && value % 2 == 1 => format!("{value:#x}"),
        Literal::Int(value) => value.to_string(),
        Literal::Float(value) => format!("{value:?}"),
        Literal::Bool(value) => value.to_string(),
        Literal::Char(byte) => format!("'{}'", escape(&[*byte])),
        Literal::String(bytes) if is_written_raw(bytes) => format!("`{}`", String::from_utf8_lossy(bytes)),
        Literal::String(bytes) => format!("\"{}\"", escape(bytes)),
    }
}

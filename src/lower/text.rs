//! Interpolation and `+` on strings. A string is allocated once, however many parts it has.
//!
//! *The text* is the runtime's one scratch buffer. Parts are appended to it, and then it is printed or made a string.

use super::Lowerer;
use crate::check::tree::library::StandardFunction;
use crate::check::tree::{self, Alignment, BinaryOp, ExprKind, Format, Notation};
use crate::ir::{Atom, Data, Expr, RuntimeFunction};
use crate::source::Span;
use crate::types::{IntKind, Type};

/// The digits after the point for `e`, where the format gives none.
const DEFAULT_DIGITS: u32 = 6;

/// An evaluated part of an interpolation.
#[derive(Clone, Copy)]
struct Piece<'t> {
    value: Atom,
    format: Option<&'t Format>,
}

/// Whether evaluating an expression plainly changes nothing.
fn is_inert(expr: &tree::Expr) -> bool {
    match &expr.kind {
        ExprKind::Formatted(value, _) => is_inert(value),
        kind => matches!(kind, ExprKind::String(_) | ExprKind::Local(_) | ExprKind::Global(_)),
    }
}

impl<'t> Lowerer<'t> {
    /// Evaluates the parts. All must be evaluated before any is written, since each may use the runtime's one text.
    fn interpolated_values(&mut self, parts: &'t [tree::Expr]) -> Vec<Piece<'t>> {
        let last_effect = parts.iter().rposition(|part| !is_inert(part)).unwrap_or(0);
        let mut values = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let mut value = self.value(part);
            let ty = self.type_of(value);
            // A later part might change what this one refers to, so it becomes a string at once.
            if index < last_effect && ty != Type::STRING && self.types.layout(ty).holds_pointers {
                self.write_bare(value);
                value = self.call_standard(StandardFunction::FinishText, [], part.span);
            }
            let format = if let ExprKind::Formatted(_, format) = &part.kind { Some(&**format) } else { None };
            values.push(Piece { value, format });
        }
        values
    }

    pub(super) fn interpolation(&mut self, parts: &'t [tree::Expr], span: Span) -> Atom {
        let values = self.interpolated_values(parts);
        if values.iter().all(|piece| piece.format.is_none() && self.type_of(piece.value) == Type::STRING) {
            return self.join_strings(&Vec::from_iter(values.iter().map(|piece| piece.value)), span);
        }
        for piece in values {
            self.write_piece(piece);
        }
        self.call_standard(StandardFunction::FinishText, [], span)
    }

    /// `println("... ${x}")` needs no string. The parts go into the text, and `println("")` then prints that.
    pub(super) fn print_interpolation(
        &mut self,
        callee: tree::FunctionId,
        args: &'t [tree::Expr],
        span: Span,
    ) -> Option<Expr> {
        let [tree::Expr { kind: ExprKind::Interpolation(parts), .. }] = args else { return None };
        let printers = [StandardFunction::Print, StandardFunction::Println, StandardFunction::Eprintln];
        let printer = printers.into_iter().find(|&printer| self.library.function(printer) == Some(callee))?;
        for piece in self.interpolated_values(parts) {
            self.write_piece(piece);
        }
        let print = self.standard_function(printer, &[Type::STRING]);
        let nothing = self.program.string("");
        Some(self.call_at(print, [nothing], span))
    }

    /// A whole chain `a + b + c` at once.
    pub(super) fn concatenation(&mut self, expr: &'t tree::Expr) -> Atom {
        let (mut parts, mut pending) = (Vec::new(), vec![expr]);
        while let Some(part) = pending.pop() {
            match &part.kind {
                ExprKind::Binary(BinaryOp::Add, left, right) => pending.extend([&**right, left]),
                _ => parts.push(self.value(part)),
            }
        }
        self.join_strings(&parts, expr.span)
    }

    pub(super) fn join_strings(&mut self, parts: &[Atom], span: Span) -> Atom {
        let mut total = Atom::int(0);
        for (index, &part) in parts.iter().enumerate() {
            let length = self.length(part);
            total = if index == 0 { length } else { self.binary(BinaryOp::Add, total, length) };
        }
        let whole = self.call_standard(StandardFunction::NewString, [total], span);
        let mut offset = Atom::int(0);
        for &part in parts {
            offset = self.runtime(RuntimeFunction::StringPut, [whole, offset, part]);
        }
        whole
    }

    /// Appends a value to the text, and then gives it its sign and its width where it lies.
    fn write_piece(&mut self, Piece { value, format }: Piece<'t>) {
        let Some(format) = format else {
            self.write_bare(value);
            return;
        };
        let needs_start = format.shows_plus || format.width > 0;
        let start = needs_start.then(|| self.runtime(RuntimeFunction::TextLength, []));
        self.write_in_notation(value, format);
        let Some(start) = start else { return };
        if format.shows_plus {
            self.runtime(RuntimeFunction::TextPlus, [start]);
        }
        if format.width > 0 {
            self.pad(start, format, self.type_of(value));
        }
    }

    fn write_in_notation(&mut self, value: Atom, format: &Format) -> Atom {
        let int = |number: u32| Atom::int(number.into());
        if let Some((digit_bits, kind)) = format.notation.digit_bits().zip(self.type_of(value).as_int()) {
            let bits = self.convert(value, Type::int(IntKind::U64));
            return self.runtime(RuntimeFunction::TextBits, [bits, int(kind.bits()), int(digit_bits)]);
        }
        match (format.notation, format.digits) {
            (Notation::Scientific, digits) => {
                self.runtime(RuntimeFunction::TextScientific, [value, int(digits.unwrap_or(DEFAULT_DIGITS))])
            }
            (_, Some(digits)) => self.runtime(RuntimeFunction::TextFixed, [value, int(digits)]),
            _ => self.write_bare(value),
        }
    }

    fn pad(&mut self, start: Atom, format: &Format, ty: Type) -> Atom {
        let width = Atom::int(format.width.into());
        if format.pads_with_zeros {
            return self.runtime(RuntimeFunction::TextPadWithZeros, [start, width]);
        }
        let halves_before = match format.alignment {
            Some(Alignment::Left) => 0,
            Some(Alignment::Centre) => 1,
            Some(Alignment::Right) => 2,
            None if ty.is_number() => 2,
            None => 0,
        };
        let fill = self.program.add_static(self.program.site_type(), Data::CString(format.fill.to_string().into()));
        self.runtime(RuntimeFunction::TextPad, [start, width, fill, Atom::int(halves_before)])
    }

    /// Appends a value to the text as `print` writes it.
    pub(super) fn write_bare(&mut self, value: Atom) -> Atom {
        match (self.type_of(value), self.program.static_data(value)) {
            (_, Some(Data::String(bytes))) => self.write_bytes(bytes.clone()),
            (Type::STRING, _) => self.runtime(RuntimeFunction::TextString, [value]),
            (Type::CHAR, _) => self.runtime(RuntimeFunction::TextChar, [value]),
            _ => self.show(value),
        }
    }

    pub(super) fn write_literal(&mut self, text: &str) {
        self.write_bytes(text.into());
    }

    fn write_bytes(&mut self, bytes: Vec<u8>) -> Atom {
        match bytes[..] {
            [] => Atom::VOID,
            [byte] => self.runtime(RuntimeFunction::TextChar, [Atom::number(Type::CHAR, byte.into())]),
            _ => {
                let literal = self.program.add_static(self.program.site_type(), Data::CString(bytes));
                self.runtime(RuntimeFunction::TextLiteral, [literal])
            }
        }
    }
}

//! Lets C's names be written even where they are keywords of Lam, as in `C::raise` and `packet.class`.

use super::token::{Kind, Token};

/// Makes a name of each such keyword that is joined to a `::`, `.` or `->`, or that an `extern` block declares.
pub fn unmark_keywords(tokens: &mut [Token]) {
    let mut extern_block = ExternBlock::Outside;
    for at in 1..tokens.len().saturating_sub(1) {
        let [before, token, after] = [tokens[at - 1], tokens[at], tokens[at + 1]];
        extern_block = extern_block.after(before.kind, token.kind);
        if !is_name_in_c(token.kind) {
            continue;
        }
        let is_member = before.end == token.start && matches!(before.kind, Kind::DoubleColon | Kind::Dot | Kind::Arrow);
        if is_member || matches!(extern_block, ExternBlock::Inside { .. }) && follows_declared_name(after.kind) {
            tokens[at].kind = Kind::Name;
        }
    }
}

#[derive(Clone, Copy)]
enum ExternBlock {
    Outside,
    Heading,
    Inside { depth: u32 },
}

impl ExternBlock {
    fn after(self, previous: Kind, token: Kind) -> Self {
        match (self, token) {
            (Self::Outside, Kind::String) if previous == Kind::Extern => Self::Heading,
            (Self::Heading, Kind::OpenBrace) => Self::Inside { depth: 1 },
            (Self::Heading, Kind::Semicolon) | (Self::Inside { depth: 1 }, Kind::CloseBrace) => Self::Outside,
            (Self::Inside { depth }, Kind::OpenBrace) => Self::Inside { depth: depth + 1 },
            (Self::Inside { depth }, Kind::CloseBrace) => Self::Inside { depth: depth - 1 },
            _ => self,
        }
    }
}

/// Whether it is a keyword that C lacks.
fn is_name_in_c(kind: Kind) -> bool {
    use Kind::*;
    let of_definitions = [Class, Exception, Export, Import, OptStruct, Override, Pub, Virtual];
    let of_bodies = [As, False, Finally, Fun, In, Let, New, Null, Raise, Super, This, True, Try, With];
    kind.is_keyword() && (of_definitions.contains(&kind) || of_bodies.contains(&kind))
}

fn follows_declared_name(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Semicolon | Comma | OpenParen | CloseParen | OpenBracket | Assign)
}

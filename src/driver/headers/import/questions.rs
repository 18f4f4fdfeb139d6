//! Asks the C compiler what each name is. Every question that could apply is asked, and those that it rejects are
//! dropped. For `Z_OK`:
//!
//! ```c
//! void lam_question_1(void) { __typeof__(Z_OK *) lam_answer_1; }       // rejected, so it is no type
//! void lam_question_2(void) { __typeof__((Z_OK)) *lam_answer_2; }      // an `int`
//! void lam_question_3(void) { __typeof__(&(Z_OK)) *lam_answer_3; }     // rejected, so it is no variable
//! LAM_CONSTANT(lam_constant_4, (Z_OK));                                // the object holds its value
//! ```

use super::Headers;
use super::catalogue::{Entries, Macro};
use crate::driver::Result;
use crate::driver::headers::c_type::{Answers, CType};
use crate::driver::headers::messages::{line_directive, rejections};
use crate::driver::headers::probe_text::ANSWER;
use crate::driver::headers::transparent::see_through_unions;
use crate::driver::headers::{read_answers, read_output, unreadable};
use crate::driver::inputs::Inputs;
use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::BTreeMap;

const CONSTANT: &str = "lam_constant_";

/// Defines three words and some text: 1 for an integer or 2 for a string, the integer, the text's size, and the text.
/// The classes of type from 1 to 4 are integers, characters, enums and booleans.
const CONSTANT_MACROS: &str = r#"
#line 1 "lam-macros"
#define LAM_IS_INTEGER(x) (__builtin_classify_type(x) - 1u < 4 && __builtin_constant_p(x))
#define LAM_IS_TEXT(x) (__builtin_types_compatible_p(__typeof__(x), char[]) && __builtin_constant_p(x))
#define LAM_TEXT(x) __builtin_choose_expr(LAM_IS_TEXT(x), x, "")
#define LAM_CONSTANT(name, x) const struct { unsigned long long lam_words[3]; char lam_text[sizeof LAM_TEXT(x)]; } \
    name = {{LAM_IS_INTEGER(x) + 2 * LAM_IS_TEXT(x), __builtin_choose_expr(LAM_IS_INTEGER(x), x, 0), \
             sizeof LAM_TEXT(x)}, LAM_TEXT(x)}
"#;

/// What the compiler has said of one name.
#[derive(Default)]
pub struct Meaning {
    /// A typedef, or else a tag.
    pub as_type: Option<CType>,
    pub as_value: Option<CType>,
    pub has_address: bool,
    pub constant: Option<Constant>,
}

pub enum Constant {
    /// Extended to 64 bits as its type is.
    Integer(u64),
    Text(Vec<u8>),
}

pub type Meanings<'e> = BTreeMap<&'e str, Meaning>;

#[derive(Clone, Copy)]
enum Question<'e> {
    /// With its keyword.
    Tag(&'e str),
    Type,
    Value,
    Address,
    Constant,
}

impl Question<'_> {
    fn text(self, name: &str, number: usize) -> String {
        let pointer = match self {
            Self::Tag(keyword) => format!("{keyword} {name} *"),
            Self::Type => format!("__typeof__({name} *)"),
            Self::Value => format!("__typeof__(({name})) *"),
            Self::Address => format!("__typeof__(&({name})) *"),
            Self::Constant => {
                return format!("{}LAM_CONSTANT({CONSTANT}{number}, ({name}));\n", line_directive(number));
            }
        };
        format!("{}void lam_question_{number}(void) {{ {pointer} {ANSWER}{number}; }}\n", line_directive(number))
    }
}

/// By number. A typedef comes after the tag of its name, and so replaces it.
fn questions(entries: &Entries, first_number: usize) -> BTreeMap<usize, (&str, Question<'_>)> {
    let mut questions = Vec::new();
    for (name, entry) in entries {
        questions.extend(entry.tag_keyword.as_deref().map(|keyword| (name.as_str(), Question::Tag(keyword))));
        if entry.is_declared || entry.as_macro == Some(Macro::Plain) {
            let all = [Question::Type, Question::Value, Question::Address, Question::Constant];
            questions.extend(all.map(|question| (name.as_str(), question)));
        }
    }
    (first_number..).zip(questions).collect()
}

impl Headers<'_> {
    pub(super) fn ask<'e>(&self, entries: &'e Entries) -> Result<(Meanings<'e>, Answers)> {
        let control = self.paths.len();
        let mut questions = questions(entries, control + 1);
        let object = self.compile_questions(&mut questions, control)?;
        let (mut answers, mut constants) = (read_answers(&object, control)?, read_constants(&object));
        see_through_unions(&mut answers, || {
            self.preprocess(&self.includes(""), &mut Inputs::default())?.map_err(unreadable)
        })?;
        let mut meanings = Meanings::new();
        for (number, (name, question)) in questions {
            let meaning = meanings.entry(name).or_default();
            match question {
                Question::Tag(_) | Question::Type => meaning.as_type = answers.types.remove(&number),
                Question::Value => meaning.as_value = answers.types.remove(&number),
                Question::Address => meaning.has_address = true,
                Question::Constant => meaning.constant = constants.remove(&number),
            }
        }
        Ok((meanings, answers))
    }

    /// Drops questions until the compiler accepts the rest, and gives the object.
    fn compile_questions(&self, questions: &mut BTreeMap<usize, (&str, Question)>, control: usize) -> Result<Vec<u8>> {
        // An enumerator is an `int` in C, so its enum would not be described otherwise.
        let flags = [&self.flags[..], &["-fno-eliminate-unused-debug-types".into()]].concat();
        let start = format!("{}{CONSTANT_MACROS}char *{ANSWER}{control};\n", self.includes(""));
        let scratch = self.toolchain.cache.scratch()?;
        loop {
            let asked: String =
                questions.iter().map(|(&number, (name, question))| question.text(name, number)).collect();
            let source = self.toolchain.place_source(&format!("{start}{asked}"))?;
            let messages = match self.toolchain.compile_to(&scratch.path().join("questions.o"), &source, &flags)? {
                Ok(object) => return read_output(&object),
                Err(messages) => messages,
            };
            let (rejected, count) = (rejections(&messages), questions.len());
            questions.retain(|number, _| !rejected.contains_key(number));
            if questions.len() == count {
                return Err(unreadable(messages));
            }
        }
    }
}

/// By the number of the question.
fn read_constants(object: &[u8]) -> BTreeMap<usize, Constant> {
    let Ok(file) = object::File::parse(object) else { return BTreeMap::new() };
    let read = |symbol: object::Symbol| {
        let number = symbol.name().ok()?.split_once(CONSTANT)?.1.parse().ok()?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let bytes = section.data().ok()?.get((symbol.address() - section.address()) as usize..)?;
        Some((number, read_constant(bytes)?))
    };
    file.symbols().filter_map(read).collect()
}

fn read_constant(bytes: &[u8]) -> Option<Constant> {
    let (words, text) = bytes.split_at_checked(3 * size_of::<u64>())?;
    match words.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect::<Vec<_>>()[..] {
        [1, integer, _] => Some(Constant::Integer(integer)),
        [2, _, size] => Some(Constant::Text(text.get(..size as usize - 1)?.to_vec())),
        _ => None,
    }
}

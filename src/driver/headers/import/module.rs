//! Writes the Lam source of each import's module:
//!
//! ```lam
//! pub const i32 Z_OK = 0;
//! pub extern "" {
//!     /// `int (z_streamp, int)` in C.
//!     i32 deflate(<z_stream>ptr a, i32 b);
//!     struct z_stream = "struct z_stream_s" { ... }
//! }
//! ```

use super::catalogue::{Catalogue, Entries, Entry, Macro};
use super::questions::{Constant, Meaning, Meanings};
use super::types::{TypeWriter, Written, is_name_in_lam};
use crate::check::{HeaderNames, Unusable};
use crate::driver::headers::c_type::{Answers, CKind, CSignature, CType, IntegerKind};
use crate::driver::headers::jumps::refusal_of_import;
use crate::load::{HeaderModule, HeaderRequest};

/// `wanted` has the names for each of the request's imports.
pub fn write_modules(
    request: &HeaderRequest,
    wanted: &[Vec<&str>],
    entries: &Entries,
    meanings: &Meanings,
    answers: &Answers,
    catalogue: &Catalogue,
) -> Vec<HeaderModule> {
    let mut types = TypeWriter::new(answers, &catalogue.member_macros);
    let unknown = Meaning::default();
    let mut modules = Vec::new();
    for (import, names) in request.imports.iter().zip(wanted) {
        let meaning = |name: &str| meanings.get(name).unwrap_or(&unknown);
        types
            .start_module(import.alias, names.iter().filter_map(|&name| Some((name, meaning(name).as_type.as_ref()?))));
        let header = &request.bindings[import.binding].0.header.value;
        let mut writer = ModuleWriter {
            types: &mut types,
            answers,
            header,
            constants: String::new(),
            items: String::new(),
            names: HeaderNames::default(),
        };
        for &name in names {
            writer.add(name, &entries[name], meaning(name));
        }
        modules.push(writer.finish());
    }
    modules
}

struct ModuleWriter<'w, 'a> {
    types: &'w mut TypeWriter<'a>,
    answers: &'a Answers,
    header: &'w str,
    /// The text before the `extern` block, and that inside it.
    constants: String,
    items: String,
    names: HeaderNames,
}

impl ModuleWriter<'_, '_> {
    fn add(&mut self, name: &str, entry: &Entry, meaning: &Meaning) {
        self.names.places.insert(name.to_owned(), entry.place.clone());
        let as_type = meaning.as_type.as_ref().map(|ty| self.add_type(name, ty));
        let as_value = match &meaning.as_value {
            _ if entry.jumps => Some(Err(refusal_of_import())),
            Some(ty) => Some(self.add_value(name, ty, meaning)),
            None => entry.as_macro.filter(|_| as_type.is_none()).map(|kind| Err(self.unusable_macro(name, kind))),
        };
        if let Some(Err(why)) = [as_value, as_type].into_iter().flatten().find(Result::is_err) {
            self.names.left_out.insert(name.to_owned(), why);
        }
    }

    fn unusable_macro(&self, name: &str, kind: Macro) -> Unusable {
        let (reason, help) = match kind {
            Macro::TakesArguments => (
                "it is a macro, and C does not give the types of its arguments",
                format!(
                    "declare it as a function: `extern \"{}\" {{ i32 {name}(i32 a); }}`, with its types",
                    self.header
                ),
            ),
            Macro::Plain | Macro::Unbalanced => (
                "it is a macro that stands for neither a value nor a type",
                "use it in a C function of your own".to_owned(),
            ),
        };
        Unusable { reason: reason.to_owned(), help }
    }

    fn add_type(&mut self, name: &str, ty: &CType) -> Result<(), Unusable> {
        let declaration = self.types.declaration(name, ty, name)?;
        let is_the_structs_own_name =
            matches!(ty.kind, CKind::Record { .. }) && declaration == format!("{name} {name}");
        if !is_the_structs_own_name {
            self.items += &format!("    typedef {declaration};\n");
        }
        Ok(())
    }

    fn add_value(&mut self, name: &str, ty: &CType, meaning: &Meaning) -> Result<(), Unusable> {
        let declaration = match (&ty.kind, meaning.constant.as_ref().filter(|_| is_name_in_lam(name))) {
            (_, Some(Constant::Text(bytes))) => {
                self.add_constant("string", name, &string_literal(bytes));
                return Ok(());
            }
            (CKind::Integer(IntegerKind::Signed | IntegerKind::Unsigned), Some(&Constant::Integer(bits))) => {
                return self.add_integer(name, self.answers.enumerators.get(name).unwrap_or(ty), bits);
            }
            (CKind::Function(signature), _) => self.function(name, signature)?,
            (CKind::Void, _) => return Err(self.unusable_macro(name, Macro::Plain)),
            _ => self.variable(name, ty, meaning.has_address)?,
        };
        self.items += &format!("    /// `{}` in C.\n    {declaration};\n", ty.spelling);
        Ok(())
    }

    fn function(&mut self, name: &str, signature: &CSignature) -> Written {
        let (params, result) = self.types.signature(signature)?;
        self.names.variadic.extend(signature.variadic.then(|| name.to_owned()));
        let params: Vec<_> = params.iter().zip(1..).map(|(ty, place)| format!("{ty} a{place}")).collect();
        Ok(format!("{result} {name}({})", params.join(", ")))
    }

    /// An array of an unknown length, or of what Lam has no type for, is a constant pointer.
    fn variable(&mut self, name: &str, ty: &CType, has_address: bool) -> Written {
        self.names.without_address.extend((!has_address).then(|| name.to_owned()));
        let qualifier = if has_address && !ty.is_read_only() { "" } else { "const " };
        match ty.kind {
            CKind::Array(_, 1..) if has_address && let Ok(array) = self.types.declaration(name, ty, name) => {
                Ok(format!("{qualifier}{array}"))
            }
            CKind::Array(..) => Ok(format!("const {} {name}", self.types.value(&ty.decayed(), Some(name))?)),
            _ => Ok(format!("{qualifier}{} {name}", self.types.value(ty, Some(name))?)),
        }
    }

    fn add_integer(&mut self, name: &str, ty: &CType, bits: u64) -> Result<(), Unusable> {
        let is_signed = matches!(ty.kind, CKind::Integer(IntegerKind::Signed));
        let value = if is_signed { i128::from(bits as i64) } else { i128::from(bits) };
        let written = self.types.value(ty, None)?;
        self.add_constant(&written, name, &value.to_string());
        self.names.integers.insert(name.to_owned(), value);
        Ok(())
    }

    fn add_constant(&mut self, ty: &str, name: &str, value: &str) {
        self.constants += &format!("/// Its value is `{value}`.\npub const {ty} {name} = {value};\n");
    }

    /// The loader gives the block its heading.
    fn finish(mut self) -> HeaderModule {
        let structs = self.types.declare_structs();
        self.names.left_out.extend(structs.left_out);
        let imports: String = self.types.mentioned.iter().map(|module| format!("import {module};\n")).collect();
        let text = format!("{imports}{}pub extern \"\" {{\n{}{}}}\n", self.constants, self.items, structs.text);
        HeaderModule { text, names: self.names }
    }
}

fn string_literal(bytes: &[u8]) -> String {
    let is_plain = |byte: u8| (byte == b' ' || byte.is_ascii_graphic()) && !b"\"\\$`".contains(&byte);
    let escape = |&byte: &u8| if is_plain(byte) { char::from(byte).to_string() } else { format!("\\x{byte:02x}") };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

//! Types as source would write them.

use super::{Signature, Type, TypeKind, Types};
use crate::source::Name;
use std::fmt::Write;

impl Types {
    /// A type as source would write it; `param_names` name `Type::param(0)` and up. Whatever inference has
    /// not yet decided is `_`.
    pub fn show(&self, ty: Type, param_names: &[Name]) -> String {
        self.show_within(ty, param_names, usize::MAX)
    }

    /// Like `show`, but parts that would start after `room` bytes are written as `...`.
    pub fn show_within(&self, ty: Type, param_names: &[Name], room: usize) -> String {
        let mut writer = TypeWriter { types: self, param_names, room, text: String::new() };
        writer.write(ty);
        writer.text
    }
}

struct TypeWriter<'a> {
    types: &'a Types,
    param_names: &'a [Name],
    room: usize,
    text: String,
}

impl TypeWriter<'_> {
    fn write(&mut self, ty: Type) {
        match self.types.kind(ty) {
            _ if self.types.as_c_array(ty).is_some() => self.c_array(ty),
            TypeKind::List(element) => self.container("<", element, ">", "list"),
            TypeKind::Array(element) => self.container("<", element, ">", "array"),
            TypeKind::BoundedArray { element, low, high } => {
                self.container("<", element, &format!(", {low}..{high}>"), "array");
            }
            TypeKind::Pointer { target, constant } => {
                self.container(if constant { "<const " } else { "<" }, target, ">", "ptr");
            }
            TypeKind::Tuple(parts) => self.enclose("*[", &parts, "]"),
            TypeKind::Function(signature) => self.signature("*(", &signature),
            TypeKind::CFunction(signature) => self.signature("extern *(", &signature),
            TypeKind::Named(decl, args) => {
                if !args.is_empty() {
                    self.enclose("<", &args, ">");
                }
                self.text += &self.types.name_of(decl);
            }
            TypeKind::Param(index) => {
                let _ = match self.param_names.get(index as usize) {
                    Some(name) => write!(self.text, "'{name}"),
                    None => write!(self.text, "'t{index}"),
                };
            }
            _ => self.text += &self.types.built_in_name(ty.basic_name().unwrap_or("_")),
        }
    }

    /// As C writes one: `f32[2][3]`.
    fn c_array(&mut self, mut ty: Type) {
        let mut lengths = String::new();
        while let Some(array) = self.types.as_c_array(ty) {
            lengths += &if array.length == 0 { "[]".to_owned() } else { format!("[{}]", array.length) };
            ty = array.element;
        }
        self.enclose("", &[ty], &lengths);
    }

    fn container(&mut self, open: &str, element: Type, close: &str, name: &str) {
        self.enclose(open, &[element], close);
        self.text += &self.types.built_in_name(name);
    }

    fn signature(&mut self, open: &str, signature: &Signature) {
        self.enclose(open, &signature.params, ") -> ");
        self.enclose("", &[signature.result], "");
    }

    fn enclose(&mut self, open: &str, parts: &[Type], close: &str) {
        self.text += open;
        for (index, &part) in parts.iter().enumerate() {
            if index > 0 {
                self.text += ", ";
            }
            if self.text.len() > self.room {
                self.text += "...";
                break;
            }
            self.write(part);
        }
        self.text += close;
    }
}

//! `show`, derived for each type: functions that append a value to the runtime's text.

use super::{Job, Lowerer};
use crate::check::tree::TraitId;
use crate::check::tree::library::{Form, StandardFunction};
use crate::ir::{Atom, Case, Expr, FunctionId, Op, RuntimeFunction, Stmt};
use crate::types::{Type, TypeKind};

impl Lowerer<'_> {
    pub(super) fn show(&mut self, value: Atom) -> Atom {
        let ty = self.type_of(value);
        let function = match self.types.kind(ty) {
            TypeKind::Int(kind) if kind.is_signed() => RuntimeFunction::TextInt,
            TypeKind::Int(_) => RuntimeFunction::TextUnsigned,
            TypeKind::Float(_) if ty == Type::F32 => RuntimeFunction::TextF32,
            TypeKind::Float(_) => RuntimeFunction::TextFloat,
            TypeKind::Char => RuntimeFunction::TextQuotedChar,
            TypeKind::String => RuntimeFunction::TextQuotedString,
            _ => {
                let function = self.require(Job::Show(ty));
                return self.apply(Op::Call(function), [value]);
            }
        };
        self.runtime(function, [value])
    }

    pub(super) fn show_body(&mut self, ty: Type) {
        let value = self.param("value", ty);
        let kind = self.types.kind(ty);
        if self.types.is_nullable_struct(ty) || matches!(kind, TypeKind::Pointer { .. } | TypeKind::CFunction(_)) {
            let is_null = self.is_zero(value);
            self.finish_with_if(is_null, "null");
        }
        // A cycle must pass through something mutable.
        let may_close_cycle =
            self.has_identity(ty) && (self.program.class_of(ty).is_some() || self.reach.contents(ty).is_recursive);
        if !may_close_cycle {
            return self.show_contents(value);
        }
        // The runtime remembers which values are being shown. One that is met again inside itself is written as `...`.
        let address = self.retype(value, self.program.pointer_to(Type::VOID));
        let is_new = self.runtime(RuntimeFunction::TextEnter, [address]);
        let is_inside_itself = self.not(is_new);
        self.finish_with_if(is_inside_itself, "...");
        let leave = Expr::new(Op::Runtime(RuntimeFunction::TextLeave), [address]);
        if self.checked.traits.users_print {
            // The program's own code may raise.
            return self.with_cleanup(leave, |this| this.show_contents(value));
        }
        self.show_contents(value);
        self.bind(leave);
    }

    fn show_contents(&mut self, value: Atom) {
        let ty = self.type_of(value);
        match self.types.kind(ty) {
            _ if self.program.class_of(ty).is_some() => self.show_object(value),
            _ if let Some(write) = self.writer(ty) => _ = self.apply(Op::Call(write), [value]),
            TypeKind::Bool => {
                self.finish_with_if(value, "true");
                self.write_literal("false");
            }
            TypeKind::Function(_) | TypeKind::CFunction(_) => self.write_literal("<fun>"),
            TypeKind::Pointer { .. } => _ = self.runtime(RuntimeFunction::TextPointer, [value]),
            TypeKind::List(_) => self.show_items(value, "#[", "]"),
            TypeKind::Array(_) | TypeKind::BoundedArray { .. } => self.show_items(value, "[|", "|]"),
            _ if self.types.as_c_array(ty).is_some() => {
                let copy = self.copy_of_c_array(value);
                self.show_items(copy, "[|", "|]");
            }
            TypeKind::Tuple(_) => self.show_parts(value, 0, ""),
            _ if self.types.is_union(ty) => self.show_union(value),
            TypeKind::Named(..) => self.show_fields(value),
            _ => self.write_literal("void"),
        }
    }

    /// The function that appends a value to the text, if an instance says how.
    fn writer(&mut self, ty: Type) -> Option<FunctionId> {
        if self.has_instance(TraitId::PRINTABLE, ty) {
            return Some(self.standard_function(StandardFunction::WritePrintable, &[ty]));
        }
        self.form(Form::Write, ty)
    }

    /// If the condition holds, writes the text and returns.
    fn finish_with_if(&mut self, condition: Atom, text: &str) {
        self.when(condition, |this| {
            this.write_literal(text);
            this.push(Stmt::Return(Atom::VOID.into()));
        });
    }

    fn show_items(&mut self, container: Atom, open: &str, close: &str) {
        self.write_literal(open);
        let has_begun = self.frame.builder.declare_blank(Type::BOOL);
        self.each(container, |this, _, item| {
            this.when(has_begun.into(), |this| this.write_literal(", "));
            this.push(Stmt::Assign(has_begun, Atom::TRUE.into()));
            this.show(item);
        });
        self.write_literal(close);
    }

    fn show_parts(&mut self, value: Atom, variant: u32, name: &str) {
        let fields = self.types.field_types(self.type_of(value), variant);
        if fields.is_empty() {
            return self.write_literal(name);
        }
        self.write_literal(&format!("{name}["));
        for index in 0..fields.len() as u32 {
            self.write_literal(if index == 0 { "" } else { ", " });
            let part = self.apply(Op::Field(variant, index), [value]);
            self.show(part);
        }
        self.write_literal("]");
    }

    fn show_union(&mut self, value: Atom) {
        let ty = self.type_of(value);
        // An exception is one of those that the program makes, unless C may have made it.
        let selectors = if ty == Type::EXN && !self.program.exposed.contains(&ty) {
            self.made_exceptions.iter().copied().collect()
        } else {
            (0..self.types.variant_count(ty)).collect()
        };
        self.by_variant(value, selectors, |this, selector| {
            this.show_parts(value, selector, &this.types.constructors(ty)[selector as usize].name);
        });
    }

    /// A switch on a union's selector, which is one of `selectors`.
    pub(super) fn by_variant(&mut self, value: Atom, selectors: Vec<u32>, mut arm: impl FnMut(&mut Self, u32)) {
        let tag = self.apply(Op::Tag, [value]);
        let case = |selector: u32| Case {
            values: vec![Atom::int(selector.into())],
            body: self.block(|this| arm(this, selector)),
        };
        let cases = selectors.into_iter().map(case).collect();
        self.push(Stmt::exhaustive_switch(tag, cases));
    }

    fn show_object(&mut self, object: Atom) {
        let tag = self.apply(Op::Tag, [object]);
        let classes: Vec<_> = self.program.possible_classes(self.type_of(object)).map(|(class, _)| class).collect();
        let mut cases = Vec::new();
        for class in classes {
            let number = Atom::int(*self.program.class_numbers[&class].start());
            let ty = self.types.named(class, &[]);
            let body = self.block(|this| {
                let function = this.writer(ty).unwrap_or_else(|| this.require(Job::ShowObject(ty)));
                let object = this.retype(object, ty);
                this.push(Stmt::Do(Expr::new(Op::Call(function), [object])));
            });
            cases.push(Case { values: vec![number], body });
        }
        self.push(Stmt::exhaustive_switch(tag, cases));
    }

    pub(super) fn show_fields_body(&mut self, class: Type) {
        let object = self.param("object", class);
        self.write_literal(&format!("{} ", self.types.decl_of(class).expect("it is a class").name));
        self.show_fields(object);
    }

    fn show_fields(&mut self, value: Atom) {
        let fields = self.types.decl_of(self.type_of(value)).map_or(&[][..], |decl| decl.fields());
        for (index, field) in (0..).zip(fields) {
            self.write_literal(&format!("{}{} = ", if index == 0 { "{" } else { ", " }, field.name));
            let content = self.apply(Op::Field(0, index), [value]);
            self.show(content);
        }
        self.write_literal(if fields.is_empty() { "{}" } else { "}" });
    }
}

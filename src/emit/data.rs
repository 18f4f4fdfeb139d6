//! Literals and constant data.

use super::c::{self, word};
use super::names::variant_words;
use super::types::struct_text;
use super::unit::{Item, Unit};
use super::{numbers, print};
use crate::ir::{Atom, Data, Expr, Op, StaticId};
use crate::types::{DeclId, Type, TypeKind};

fn braces(items: impl IntoIterator<Item = c::Expr>) -> c::Expr {
    c::Expr::Braces(None, items.into_iter().collect())
}

impl Unit<'_> {
    pub fn constant(&mut self, atom: Atom) -> c::Expr {
        match atom {
            Atom::Static(id) => self.static_data(id),
            Atom::Bits(ty, _) if self.types.is_c_struct(ty) => c::Expr::Braces(Some(self.c_type(ty)), vec![word(0)]),
            Atom::Bits(ty, _) if self.is_pointer(ty) => self.typed(word("NULL"), ty),
            Atom::Bits(ty, _) => numbers::literal(atom, ty),
            Atom::Local(_) => unreachable!("constant data holds no locals"),
        }
    }

    pub fn define_data(&mut self, declaration: String, value: c::Expr) {
        self.sections.data += &print::statement(&c::Stmt::Declare(declaration, Some(value)));
    }

    fn static_data(&mut self, id: StaticId) -> c::Expr {
        let (ty, item) = (self.program.statics[id.index()].ty, Item::Constant(id));
        match &self.program.statics[id.index()].data {
            Data::CString(bytes) => word(c::string_literal(bytes)).cast("void *"),
            Data::Site(site) if self.context.is_split => unreachable!("{site} is named by the function that uses it"),
            Data::Site(site) => word(c::string_literal(site.as_bytes())),
            Data::String(bytes) => {
                let hint = bytes
                    .split(|byte| !byte.is_ascii_alphanumeric())
                    .filter(|word| (1..16).contains(&word.len()))
                    .take(2);
                let wish =
                    |_: &Self| hint.fold("text".to_owned(), |name, word| format!("{name}_{}", word.escape_ascii()));
                let name = self.item(item, wish, |unit, name| {
                    unit.define_data(
                        format!("static struct string {name}"),
                        braces([word(bytes.len()), word(c::string_literal(bytes))]),
                    );
                });
                word(name).prefix("&")
            }
            Data::EmptyArray => self.typed(word("lam_empty_array").prefix("&").cast("void *"), ty),
            Data::Cell(Expr { op: Op::Closure(_, function), .. }) => {
                let wish = |unit: &Self| format!("{}_value", unit.unprefixed(*function));
                let name = self.item(item, wish, |unit, name| {
                    let closure = braces([unit.function(*function).cast("void *"), word("NULL")]);
                    unit.define_data(format!("static struct lambda_exp {name}"), closure);
                });
                word(name).prefix("&")
            }
            Data::Cell(_) if let Some(name) = self.context.singleton_names.get(&id) => {
                if self.singletons_used.insert(id) {
                    self.sections.data += &format!("LAM_SHARED struct union_exp {name};\n");
                }
                word(name).prefix("&")
            }
            Data::Cell(Expr { op: Op::Construct(_, variant), args }) => self.constant_cell(item, ty, *variant, args),
            Data::Cell(other) => unreachable!("{other:?} makes no constant"),
        }
    }

    fn constant_cell(&mut self, item: Item, ty: Type, variant: u32, fields: &[Atom]) -> c::Expr {
        let is_bare = !self.types.has_slots(ty) || fields.is_empty();
        let name = self.item(
            item,
            |unit| variant_words(unit.types, ty, variant),
            |unit, name| {
                let (c_type, value) = match fields {
                    _ if !unit.types.has_slots(ty) => {
                        let values: Vec<_> = fields.iter().map(|&field| unit.constant(field).implicit()).collect();
                        (unit.struct_type(ty), braces(if values.is_empty() { vec![word(0)] } else { values }))
                    }
                    [] => ("struct union_exp".into(), braces([word(variant), word("NULL")])),
                    _ => (unit.constant_struct(ty, variant), unit.constant_slots(name, ty, variant, fields)),
                };
                unit.define_data(format!("static {c_type} {name}"), value);
            },
        );
        match self.types.kind(ty) {
            _ if is_bare => word(name).prefix("&"),
            TypeKind::Tuple(_) => word(name).dot("parts"),
            _ => word(name).dot("head").prefix("&"),
        }
    }

    /// A struct with the layout of a cell of slots, its boxes included.
    fn constant_struct(&mut self, ty: Type, variant: u32) -> String {
        let define = |unit: &mut Self, tag: &str| {
            let fields = unit.types.field_types(ty, variant);
            let parts = format!("void *parts[{}]", fields.len());
            let mut members = match unit.types.kind(ty) {
                TypeKind::Tuple(_) => vec![parts],
                TypeKind::List(_) => vec!["struct lam_list head".into()],
                _ => ["struct union_exp head".into()].into_iter().chain((fields.len() > 1).then_some(parts)).collect(),
            };
            for (index, &field) in fields.iter().enumerate().filter(|(_, field)| field.is_float()) {
                members.push(format!("_Alignas(8) {} box_{index}", unit.c_type(field)));
            }
            members
                .extend(unit.program.cells_with_ownership.contains(&(ty, variant)).then(|| "ptroff ownership".into()));
            unit.sections.types += &struct_text(tag, members);
        };
        let wish = |unit: &Self| format!("constant_{}", variant_words(unit.types, ty, variant));
        format!("struct {}", self.item(Item::ConstantStruct(ty, variant), wish, define))
    }

    fn constant_slots(&mut self, name: &str, ty: Type, variant: u32, fields: &[Atom]) -> c::Expr {
        let mut boxes = Vec::new();
        let slot = |(index, &field): (usize, &Atom)| match (self.constant(field), self.program.atom_type(&[], field)) {
            (value, ty) if ty.is_float() => {
                boxes.push(value);
                word(name).dot(&format!("box_{index}")).prefix("&")
            }
            (value, ty) => self.slot_of(value, ty),
        };
        let slots: Vec<_> = fields.iter().enumerate().map(slot).collect();
        let members = match &slots[..] {
            _ if !self.types.is_union(ty) => vec![braces(slots)],
            [only] => vec![braces([word(variant), only.clone()])],
            _ => vec![braces([word(variant), word(name).dot("parts")]), braces(slots)],
        };
        let ownership = self.program.cells_with_ownership.contains(&(ty, variant)).then(|| word(0));
        braces(members.into_iter().chain(boxes).chain(ownership))
    }

    pub fn define_singleton(&mut self, id: StaticId) {
        if let Data::Cell(Expr { op: Op::Construct(_, selector), .. }) = self.program.statics[id.index()].data {
            self.define_data(
                format!("struct union_exp {}", self.context.singleton_names[&id]),
                braces([word(selector), word("NULL")]),
            );
        }
    }

    fn method_table_type(&mut self, class: DeclId) -> String {
        let define = |unit: &mut Self, tag: &str| {
            let slots = format!("lam_function methods[{}]", unit.program.method_tables[&class].len().max(1));
            unit.sections.types += &struct_text(tag, ["ptroff number".into(), slots]);
        };
        format!(
            "const struct {}",
            self.item(Item::MethodTable(class), |unit| format!("table_of_{}", unit.types.decls[class].name), define)
        )
    }

    pub fn method_table(&mut self, class: DeclId) -> c::Expr {
        let name = &self.context.table_names[&class];
        if self.tables_used.insert(class) {
            let declaration = format!("{}{} {name};\n", self.shared(), self.method_table_type(class));
            self.sections.data += &declaration;
        }
        word(name).dot("methods")
    }

    pub fn define_method_table(&mut self, class: DeclId) {
        self.method_table(class);
        let methods =
            self.program.method_tables[&class].iter().map(|&method| self.function(method).cast("lam_function"));
        let methods: Vec<_> = methods.collect();
        let value = braces([
            word(self.program.class_numbers[&class].start()),
            braces(if methods.is_empty() { vec![word(0)] } else { methods }),
        ]);
        let used = if self.context.is_split { "" } else { "__attribute__((unused)) " };
        let declaration =
            format!("{used}{}{} {}", self.owned(), self.method_table_type(class), self.context.table_names[&class]);
        self.define_data(declaration, value);
    }
}

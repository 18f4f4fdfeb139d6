//! Literals and constant data.

use super::c::{self, braces, word};
use super::names::{cell_words, variant_words};
use super::unit::{Item, Unit};
use super::{numbers, print, strings};
use crate::ir::{Atom, Data, Expr, FunctionId, Op, StaticId, Storage};
use crate::types::{DeclId, Type, TypeKind};

fn without_literal_types(constant: c::Expr) -> c::Expr {
    match constant {
        c::Expr::Braces(_, members) => braces(members.into_iter().map(without_literal_types)),
        other => other,
    }
}

impl Unit<'_> {
    pub fn constant(&mut self, atom: Atom) -> c::Expr {
        match atom {
            Atom::Static(id) => self.static_data(id),
            Atom::Bits(ty, _) if self.types.is_record(ty) => self.zero_struct(ty, Storage::Standard),
            Atom::Bits(ty, _) if self.is_pointer(ty) => self.typed(word("NULL"), ty),
            Atom::Bits(ty, _) => numbers::literal(atom, ty),
            Atom::Local(_) => unreachable!("constant data holds no locals"),
        }
    }

    /// A constant inside constant data, where C allows no compound literal.
    pub fn initialiser(&mut self, atom: Atom) -> c::Expr {
        without_literal_types(self.constant(atom))
    }

    /// What initialises a record, given its fields' values. If it represents a union, the `first` is the selector.
    pub fn record_members(&mut self, ty: Type, first: Option<Atom>, mut values: Vec<c::Expr>) -> Vec<c::Expr> {
        if let Some(variant) = first.and_then(|first| self.variant_of(ty, first)) {
            values[0] = self.selector(ty, variant);
        }
        let mut fillers = self.fillers(ty).into_iter();
        let with_fillers = |value| [vec![value], vec![word(0); fillers.next().map_or(0, |it| it.len())]].concat();
        c::or_zero(values.into_iter().flat_map(with_fillers).collect())
    }

    /// All zero bits, for a record or a flat value.
    ///
    /// Inside another initialiser, gcc warns of `{0}` if the first member is itself a struct. So the first scalar is
    /// named then, as in `{.at.x = 0}`. Where members overlap, only `{}` clears them all.
    pub fn zero_struct(&mut self, ty: Type, storage: Storage) -> c::Expr {
        if !self.types.is_row_of_fields(ty) {
            return c::literal_of(self.c_type(ty), []);
        }
        let mut first = match storage {
            Storage::Flat if self.types.is_union(ty) => None,
            Storage::Flat => Some((self.flat_member_names(ty).remove(0), self.types.simple_parts(ty)[0])),
            _ => Some(self.first_member(ty)),
        };
        let mut names = Vec::new();
        while let Some((name, member)) = first {
            if !self.types.is_row_of_fields(member) {
                return c::literal_of(self.stored_type(ty, storage), []);
            }
            names.push(name);
            first = self.types.is_record(member).then(|| self.first_member(member));
        }
        let zero = if names.len() > 1 { word(format!(".{} = 0", names.join("."))) } else { word(0) };
        c::literal_of(self.stored_type(ty, storage), [zero])
    }

    pub fn define_data(&mut self, declaration: String, value: c::Expr) {
        self.sections.data += &print::statement(&c::Stmt::Declare(declaration, Some(value)));
    }

    fn static_data(&mut self, id: StaticId) -> c::Expr {
        let constant = &self.program.statics[id.index()];
        match &constant.data {
            Data::String(text) => self.named_string(id, text),
            Data::CString(text) => word(c::string_literal(text)).cast("void *"),
            Data::Site(site) if self.context.is_split => unreachable!("{site} is named by the function that uses it"),
            Data::Site(site) => word(c::string_literal(site.as_bytes())),
            Data::EmptyArray => self.typed(word("lam_empty_array").prefix("&").cast("void *"), constant.ty),
            Data::Cell(_) if let Some(name) = self.context.singleton_names.get(&id) => {
                if self.singletons_used.insert(id) {
                    self.sections.data += &format!("LAM_SHARED struct union_exp {name};\n");
                }
                word(name).prefix("&")
            }
            Data::Cell(Expr { op: Op::Closure(_, function), .. }) => self.constant_closure(id, *function),
            Data::Cell(Expr { op: Op::Retype(ty), args }) => {
                let value = self.constant(args[0]);
                self.retyped(value, args[0], [self.program.atom_type(&[], args[0]), *ty])
            }
            Data::Cell(Expr { op: Op::Construct(ty, _), args }) if self.types.is_record(*ty) => {
                let values = args.iter().map(|&field| self.constant(field).implicit()).collect();
                c::literal_of(self.c_type(*ty), self.record_members(*ty, args.first().copied(), values))
            }
            Data::Cell(Expr { op: Op::Construct(ty, variant), args }) => self.constant_cell(id, *ty, *variant, args),
            Data::Cell(other) => unreachable!("{other:?} makes no constant"),
        }
    }

    fn constant_closure(&mut self, id: StaticId, function: FunctionId) -> c::Expr {
        let wish = |unit: &Self| format!("{}_value", unit.unprefixed(function));
        let name = self.item(Item::Constant(id), wish, |unit, name| {
            let closure = braces([unit.function(function).cast("void *"), word("NULL")]);
            unit.define_data(format!("static struct lambda_exp {name}"), closure);
        });
        word(name).prefix("&")
    }

    fn constant_cell(&mut self, id: StaticId, ty: Type, variant: u32, fields: &[Atom]) -> c::Expr {
        let wish = |unit: &Self| unit.constant_words(ty, variant, fields);
        let cell = word(self.item(Item::Constant(id), wish, |unit, name| unit.define_cell(name, ty, variant, fields)));
        match self.types.kind(ty) {
            _ if !self.types.has_slots(ty) || fields.is_empty() => cell.prefix("&"),
            TypeKind::Tuple(_) => cell.dot("parts"),
            _ => cell.dot("head").prefix("&"),
        }
    }

    /// Constants of one constructor are told apart by their first field, where that has a word.
    fn constant_words(&self, ty: Type, variant: u32, fields: &[Atom]) -> String {
        let constructor = variant_words(self.types, ty, variant);
        match fields.first().map(|&first| (first, self.program.static_data(first))) {
            Some((Atom::TRUE, _)) => constructor + "_true",
            Some((Atom::FALSE, _)) => constructor + "_false",
            Some((_, Some(Data::String(text)))) if strings::has_words(text) => strings::with_words(constructor, text),
            _ => cell_words(self.types, ty, variant),
        }
    }

    fn define_cell(&mut self, name: &str, ty: Type, variant: u32, fields: &[Atom]) {
        let (c_type, value) = if !self.types.has_slots(ty) {
            let values = fields.iter().map(|&field| self.initialiser(field).implicit()).collect();
            (self.struct_type(ty), braces(c::or_zero(values)))
        } else if fields.is_empty() {
            ("struct union_exp".into(), self.without_payload(ty, variant))
        } else {
            (self.constant_struct(ty, variant), self.constant_slots(name, ty, variant, fields))
        };
        self.define_data(format!("static {c_type} {name}"), value);
    }

    fn without_payload(&mut self, union: Type, variant: u32) -> c::Expr {
        braces([self.selector(union, variant), word("NULL")])
    }

    /// A struct with the layout of a cell of slots, its boxes included.
    fn constant_struct(&mut self, ty: Type, variant: u32) -> String {
        let wish = |unit: &Self| format!("constant_{}", variant_words(unit.types, ty, variant));
        self.struct_item(Item::ConstantStruct(ty, variant), wish, |unit| unit.constant_members(ty, variant))
    }

    fn constant_members(&mut self, ty: Type, variant: u32) -> Vec<String> {
        let fields = self.types.field_types(ty, variant);
        let parts = format!("void *parts[{}]", fields.len());
        let mut members = match self.types.kind(ty) {
            TypeKind::Tuple(_) => vec![parts],
            TypeKind::List(_) => vec!["struct lam_list head".into()],
            _ if fields.len() == 1 => vec!["struct union_exp head".into()],
            _ => vec!["struct union_exp head".into(), parts],
        };
        let types = self.types;
        for (index, &field) in fields.iter().enumerate().filter(|&(_, &field)| types.is_boxed_in_slots(field)) {
            members.push(format!("_Alignas(8) {} box_{index}", self.c_type(field)));
        }
        if self.program.cells_with_ownership.contains(&(ty, variant)) {
            members.push("ptroff ownership".into());
        }
        members
    }

    /// The initialiser of such a struct, which is called `name`.
    fn constant_slots(&mut self, name: &str, ty: Type, variant: u32, fields: &[Atom]) -> c::Expr {
        let (mut slots, mut boxes) = (Vec::new(), Vec::new());
        for (index, &field) in fields.iter().enumerate() {
            let (value, field_type) = (self.initialiser(field), self.program.atom_type(&[], field));
            if self.types.is_boxed_in_slots(field_type) {
                boxes.push(value);
                slots.push(word(name).dot(&format!("box_{index}")).prefix("&"));
            } else {
                slots.push(self.slot_of(value, field_type));
            }
        }
        let mut members = match &slots[..] {
            _ if !self.types.is_union(ty) => vec![braces(slots)],
            [only] => vec![braces([self.selector(ty, variant), only.clone()])],
            _ => vec![braces([self.selector(ty, variant), word(name).dot("parts")]), braces(slots)],
        };
        members.extend(boxes);
        if self.program.cells_with_ownership.contains(&(ty, variant)) {
            members.push(word(0));
        }
        braces(members)
    }

    pub fn define_singleton(&mut self, id: StaticId) {
        if let Data::Cell(Expr { op: Op::Construct(union, variant), .. }) = self.program.statics[id.index()].data {
            let value = self.without_payload(union, variant);
            self.define_data(format!("struct union_exp {}", self.context.singleton_names[&id]), value);
        }
    }

    /// The type and name of a class's method table.
    fn method_table_declaration(&mut self, class: DeclId) -> String {
        let wish = |unit: &Self| format!("table_of_{}", unit.types.decls[class].name);
        let length = self.program.method_tables[&class].len().max(1);
        let members = |_: &mut Self| vec!["ptroff number".into(), format!("lam_function methods[{length}]")];
        let c_type = self.struct_item(Item::MethodTable(class), wish, members);
        format!("const {c_type} {}", self.context.table_names[&class])
    }

    pub fn method_table(&mut self, class: DeclId) -> c::Expr {
        if self.tables_used.insert(class) {
            let declaration = self.method_table_declaration(class);
            self.sections.data += &format!("{}{declaration};\n", self.shared());
        }
        word(&self.context.table_names[&class]).dot("methods")
    }

    pub fn define_method_table(&mut self, class: DeclId) {
        self.method_table(class);
        let methods = &self.program.method_tables[&class];
        let methods = methods.iter().map(|&method| self.function(method).cast("lam_function")).collect();
        let value = braces([word(self.program.class_numbers[&class].start()), braces(c::or_zero(methods))]);
        let attribute = if self.context.is_split { "" } else { "__attribute__((unused)) " };
        let declaration = format!("{attribute}{}{}", self.owned(), self.method_table_declaration(class));
        self.define_data(declaration, value);
    }
}

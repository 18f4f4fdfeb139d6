//! The IR as text, for snapshots and for debugging passes.

use super::{
    Atom, Block, Data, Expr, Function, FunctionId, LocalId, Op, Program, RaiseOperands, Raising, Stmt, Storage,
};
use crate::types::Type;
use std::fmt::Write;

impl Program<'_> {
    pub fn function_name(&self, id: FunctionId) -> String {
        let origin = &self.functions[id].origin;
        let words: Vec<&str> = origin.path.iter().map(|name| name.as_str()).chain(origin.variant).collect();
        words.join(".")
    }

    pub fn print_function(&self, id: FunctionId) -> String {
        let function = &self.functions[id];
        let mut printer = Printer { program: self, function, text: String::new(), depth: 0 };
        let params: Vec<_> = function.params.iter().map(|&param| printer.declaration(param)).collect();
        let result = printer.ty(function.result, function.result_storage);
        printer.nested(format!("{result} {}({})", self.function_name(id), params.join(", ")), &function.body);
        printer.text
    }
}

struct Printer<'p> {
    program: &'p Program<'p>,
    function: &'p Function,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        let _ = writeln!(self.text, "{}{}", "  ".repeat(self.depth), line.as_ref());
    }

    fn nested(&mut self, heading: impl AsRef<str>, block: &Block) {
        self.line(format!("{}:", heading.as_ref()));
        self.depth += 1;
        block.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn nested_unless_empty(&mut self, heading: &str, block: &Block) {
        if !block.is_empty() {
            self.nested(heading, block);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Let(local, expr) => self.line(format!("{} = {}", self.declaration(*local), self.expr(expr))),
            Stmt::Assign(local, expr) => self.line(format!("{} := {}", self.local(*local), self.expr(expr))),
            Stmt::Do(expr) => self.line(self.expr(expr)),
            Stmt::Return(expr) => self.line(format!("return {}", self.expr(expr))),
            Stmt::If(condition, then, otherwise) => {
                self.nested(format!("if {}", self.atom(*condition)), then);
                self.nested_unless_empty("else", otherwise);
            }
            Stmt::Switch(subject, cases, default) => {
                self.line(format!("switch {}", self.atom(*subject)));
                cases.iter().for_each(|case| self.nested(format!("case {}", self.atoms(&case.values)), &case.body));
                self.nested_unless_empty("default", default);
            }
            Stmt::Labeled(label, body) => self.nested(format!("block L{}", label.0), body),
            Stmt::Loop { label, body, step } => {
                self.nested(format!("loop L{}", label.0), body);
                self.nested_unless_empty("step", step);
            }
            Stmt::For { label, counter, bounds: [from, to], inclusive, body } => {
                let range = format!("{}..{}{}", self.atom(*from), if *inclusive { "" } else { "<" }, self.atom(*to));
                self.nested(format!("for L{} {} in {range}", label.0, self.local(*counter)), body);
            }
            Stmt::Break(label) => self.line(format!("break L{}", label.0)),
            Stmt::Continue(label) => self.line(format!("continue L{}", label.0)),
            Stmt::Raise(raising, atoms) => self.line(self.raise(*raising, RaiseOperands::of(atoms))),
            Stmt::Try { catches, body, exception, handler } => {
                self.nested("try", body);
                let verb = if catches.any() { "catch" } else { "cleanup" };
                self.nested(format!("{verb} {}", self.local(*exception)), handler);
            }
            Stmt::Unreachable => self.line("unreachable"),
            Stmt::Line(_) => {}
        }
    }

    fn raise(&self, raising: Raising, operands: RaiseOperands<'_>) -> String {
        let verb = if raising == Raising::Again { "reraise" } else { "raise" };
        let mut text = format!("{verb} {}", self.atom(operands.exception));
        if !operands.numbers.is_empty() {
            text += &format!(" ({})", self.atoms(operands.numbers));
        }
        text += &format!(" at {}", self.atom(operands.site));
        if operands.condition != Atom::TRUE {
            text += &format!(" if {}", self.atom(operands.condition));
        }
        text
    }

    fn ty(&self, ty: Type, storage: Storage) -> String {
        let prefix = match storage {
            Storage::Standard => "",
            Storage::Flat => "flat ",
            Storage::Stack => "stack ",
        };
        format!("{prefix}{}", self.program.types.show(ty, &[]))
    }

    fn declaration(&self, id: LocalId) -> String {
        let local = self.function.locals[id];
        format!("{}{} {}", if local.mutable { "var " } else { "" }, self.ty(local.ty, local.storage), self.local(id))
    }

    fn local(&self, id: LocalId) -> String {
        format!("{}%{}", self.function.locals[id].name.unwrap_or_default(), id.0)
    }

    fn atoms(&self, atoms: &[Atom]) -> String {
        atoms.iter().map(|&atom| self.atom(atom)).collect::<Vec<_>>().join(", ")
    }

    fn atom(&self, atom: Atom) -> String {
        match atom {
            Atom::Local(local) => self.local(local),
            Atom::Static(id) => self.data(&self.program.statics[id.index()].data),
            Atom::Bits(..) if let Some(integer) = atom.as_integer() => integer.to_string(),
            Atom::Bits(..) if let Some(float) = atom.as_float() => format!("{float:?}"),
            Atom::Bits(..) => "nil".into(),
        }
    }

    fn data(&self, data: &Data) -> String {
        match data {
            Data::String(bytes) | Data::CString(bytes) => format!("\"{}\"", bytes.escape_ascii()),
            Data::Site(site) => site.clone(),
            Data::EmptyArray => "[||]".into(),
            Data::Cell(expr) => format!("&{}", self.expr(expr)),
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let program = self.program;
        let shown = |ty| self.ty(ty, Storage::Standard);
        let variant = |ty, variant: u32| {
            let constructor = program.types.constructors(ty).get(variant as usize);
            constructor.filter(|_| program.types.is_union(ty)).map_or_else(|| shown(ty), |it| it.name.to_string())
        };
        let head = match expr.op {
            Op::Copy => return self.atoms(&expr.args),
            Op::Binary(op) => {
                return format!("{} {} {}", self.atom(expr.args[0]), op.symbol(), self.atom(expr.args[1]));
            }
            Op::Unary(op) => op.symbol().into(),
            Op::Convert(ty) | Op::Retype(ty) => format!("as {}", shown(ty)),
            Op::Construct(ty, index) => format!("new {}", variant(ty, index)),
            Op::NewArray(_) => "NewArray".into(),
            Op::ArrayOf(_) => "ArrayOf".into(),
            Op::ElementAddress(_) => "ElementAddress".into(),
            Op::Field(_, index) => format!("Field.{index}"),
            Op::Global(global) => format!("get {}", program.globals[global].name),
            Op::SetGlobal(global) => format!("set {}", program.globals[global].name),
            Op::Call(function) | Op::CallAt(function, _) => program.function_name(function),
            Op::Closure(_, function) => format!("closure {}", program.function_name(function)),
            Op::IsClosureOf(function) => format!("is closure {}", program.function_name(function)),
            Op::Capture(_, place) => format!("Capture.{place}"),
            Op::FunctionAddress(_, function) => format!("address {}", program.function_name(function)),
            Op::Extern(id) => program.externs[id.index()].c_name.to_string(),
            Op::Runtime(function) => function.signature().c_name.into(),
            other => format!("{other:?}"),
        };
        format!("{head}({})", self.atoms(&expr.args))
    }
}

//! Types, and the definitions of types, traits, instances, variables and functions.

use super::super::tree::{Body, Expr, Function, Instance, Trait, Variable};
use super::super::types::{Declaration, Form, RESULT, Type};
use super::{Context, Printer, braces, commas};

impl Printer<'_> {
    pub fn ty(&self, ty: &Type) -> String {
        let all = |types: &[Type]| commas(types.iter().map(|ty| self.ty(ty)));
        match ty {
            Type::Void | Type::Never | Type::Bool | Type::Char | Type::String => format!("{ty:?}").to_lowercase(),
            Type::Number(number) => format!("{number:?}").to_lowercase(),
            Type::Tuple(parts) => format!("*[{}]", all(parts)),
            Type::List(element) => format!("<{}>list", self.ty(element)),
            Type::Array(element) => format!("<{}>array", self.ty(element)),
            Type::Bounded(element, low, high) => format!("<{}, {low}..{high}>array", self.ty(element)),
            Type::Function(params, result) => format!("*({}) -> {}", all(params), self.ty(result)),
            Type::Container(kind, parts) if parts.is_empty() => format!("{kind:?}::t"),
            Type::Container(kind, parts) => format!("<{}>{kind:?}::t", all(parts)),
            Type::Sequence(_) => "_".into(),
            Type::Named(RESULT, Some(value)) => format!("<{}, string>result", self.ty(value)),
            Type::Named(index, None) => self.0.0[*index].name.clone(),
            Type::Named(index, Some(argument)) => format!("<{}>{}", self.ty(argument), self.0.0[*index].name),
            Type::Variable(index, _) => ["'a", "'b"][*index].into(),
        }
    }

    pub fn declaration(&self, declaration: &Declaration) -> String {
        let name = format!("{}{}", if declaration.generic { "<'a>" } else { "" }, declaration.name);
        let head = match declaration.form {
            Form::Union => format!("union {name}"),
            Form::Record => format!("record {name}"),
            Form::Struct => format!("struct {name}"),
            Form::OptStruct => format!("opt_struct {name}"),
            Form::Class { parent: None } => format!("class {name}"),
            Form::Class { parent: Some(parent) } => format!("class {name} : {}", self.0.0[parent].name),
        };
        let members = declaration.members.iter().map(|member| {
            let constant = if member.constant { "const " } else { "" };
            format!("{constant}{}", self.binding(&member.ty, &member.name, &member.default))
        });
        let methods = declaration.methods.iter().map(|(word, method)| format!("{word}{}", self.function(method, "_ ")));
        format!("{head} {}", braces(members.chain(methods)))
    }

    pub fn trait_definition(&self, declared: &Trait) -> String {
        let signature = |function: &Expr| {
            let Type::Function(params, result) = &function.ty else { unreachable!("a trait holds functions") };
            let params = params.iter().enumerate().map(|(at, ty)| format!("{} param{at}", self.ty(ty)));
            format!("{} {}({});", self.ty(result), function.as_name(), commas(params))
        };
        let defaults = declared.defaults.iter().map(|function| self.function(function, ""));
        let functions = braces(declared.required.iter().map(signature).chain(defaults));
        format!("trait <{}>{} {functions}", commas(declared.types.iter().map(|ty| self.ty(ty))), declared.name)
    }

    pub fn instance(&self, instance: &Instance) -> String {
        let function = |function: &Function| {
            let head = format!("{}({})", function.name, self.params(function, false));
            match &function.body {
                _ if !function.terse => self.function(function, ""),
                Body::Expr(body) => format!("{head} => {};", self.expr(body, Context::Declared)),
                Body::Block(body) => format!("{head} {}", self.block(body)),
            }
        };
        let types = commas(instance.types.iter().map(|ty| self.ty(ty)));
        format!("instance <{types}>{} {}", instance.of, braces(instance.functions.iter().map(function)))
    }

    /// A `return` is written for a declared type, so its function must declare one.
    fn returns_early(&self, body: &Expr) -> bool {
        self.expr(body, Context::Declared).contains("return")
    }

    pub fn binding(&self, ty: &Type, name: &str, value: &Option<Expr>) -> String {
        let value = value.as_ref().map_or(String::new(), |value| format!(" = {}", self.expr(value, Context::Declared)));
        format!("{} {name}{value};", self.ty(ty))
    }

    pub fn variable(&self, variable: &Variable) -> String {
        let constant = if variable.constant { "const " } else { "" };
        format!("{constant}{}", self.binding(&variable.ty, &variable.name, &variable.value))
    }

    fn params(&self, function: &Function, annotated: bool) -> String {
        commas(function.params.iter().map(|(ty, pattern)| {
            if annotated { format!("{} {}", self.ty(ty), self.pattern(pattern)) } else { self.pattern(pattern) }
        }))
    }

    /// `hole` stands for a result type that is left to the compiler.
    pub fn function(&self, function: &Function, hole: &str) -> String {
        let head = format!("{}({})", function.name, self.params(function, true));
        let result = self.ty(&function.result);
        match &function.body {
            Body::Expr(body) if function.terse && !self.returns_early(body) => {
                format!("{hole}{head} => {};", self.expr(body, Context::Open))
            }
            Body::Expr(body) => format!("{result} {head} => {};", self.expr(body, Context::Declared)),
            Body::Block(body) => format!("{result} {head} {}", self.block(body)),
        }
    }

    pub fn lambda(&self, function: &Function, params_known: bool, result: Context) -> String {
        let params = self.params(function, !(function.terse && params_known));
        match &function.body {
            Body::Expr(body) if self.returns_early(body) => {
                format!("fun ({params}) -> {} => {}", self.ty(&function.result), self.expr(body, Context::Declared))
            }
            Body::Expr(body) => format!("fun ({params}) => {}", self.expr(body, result)),
            Body::Block(body) => format!("fun ({params}) -> {} {}", self.ty(&function.result), self.block(body)),
        }
    }
}

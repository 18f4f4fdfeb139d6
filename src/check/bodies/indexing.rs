//! `container[index]`, and the functions through which the library's containers take part in the language.

use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::generalise::needs::{Need, Reason};
use crate::check::names::table::Value;
use crate::check::tree::{Expr, ExprKind, FunctionId, Literal};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast;
use crate::types::{DeclId, Signature, Type, TypeKind};

impl Checker<'_> {
    /// `head[args]`, which constructs or indexes.
    pub fn brackets(&mut self, head: &ast::Expr, args: &[ast::Expr], expected: Option<Type>, span: Span) -> Expr {
        let container = match head.kind {
            ast::ExprKind::Path(path) => match self.value(path, expected) {
                Some(Value::Constructor(tag)) => return self.construct(tag, Some(args), expected, span),
                value => self.named_value(value, None, head.span),
            },
            _ => self.infer(head),
        };
        let (Some((key, element)), [index]) = (self.element_types(&container, args.len(), span), args) else {
            self.check_for_errors(args);
            return failed(span);
        };
        let checked = self.check(index, key, Site::Index);
        if let TypeKind::BoundedArray { low, high, .. } = self.kind(container.ty)
            && let Some(Literal::Int(value)) = self.evaluate(index, Type::INT)
            && !(low.into()..=high.into()).contains(&value)
        {
            self.report(Diagnostic::error(
                index.span,
                format!("the index {value} is outside the bounds {low}..{high}"),
            ));
        }
        Expr { kind: ExprKind::Index(Box::new(container), Box::new(checked)), ty: element, span }
    }

    /// The types of a container's indices and elements. Reports why it cannot be indexed.
    fn element_types(&mut self, container: &Expr, indices: usize, span: Span) -> Option<(Type, Type)> {
        if self.unifier.shallow(container.ty) == Type::ERROR {
            return None;
        }
        let error = match self.index_and_element(container.ty, span) {
            Some(types) if indices == 1 => return Some(types),
            Some(_) => Diagnostic::error(span, format!("indexing takes one index, not {indices}"))
                .help("for an array of arrays, write `a[i][j]`"),
            None => self.not_indexable(container),
        };
        self.report(error);
        None
    }

    fn index_and_element(&mut self, container: Type, span: Span) -> Option<(Type, Type)> {
        match self.kind(container) {
            TypeKind::String => Some((Type::INT, Type::CHAR)),
            TypeKind::Array(element) | TypeKind::BoundedArray { element, .. } => Some((Type::INT, element)),
            TypeKind::Pointer { target, .. } => {
                self.require(target, Need::Size, Reason::Other("indexing"), span);
                Some((Type::INT, target))
            }
            _ => {
                let Signature { params, result } = self.container_operation(container, "index_get", span)?;
                let [_, index] = params[..] else { return None };
                Some((index, result))
            }
        }
    }

    fn not_indexable(&self, container: &Expr) -> Diagnostic {
        if self.unifier.is_unknown(container.ty) {
            return self.type_needed("indexing", container.ty, container.span);
        }
        let error = Diagnostic::error(container.span, format!("{} cannot be indexed", self.show(container.ty)));
        match self.kind(container.ty) {
            TypeKind::List(_) => error.help("match it against `#[first, ..rest]`, or use an array or a `Vec`"),
            TypeKind::Tuple(_) => error.help("take a tuple apart with a pattern: `let [a, b] = ...;`"),
            TypeKind::Function(_) => error.help("call a function with parentheses"),
            _ => error,
        }
    }

    pub fn type_needed(&self, what: &str, ty: Type, span: Span) -> Diagnostic {
        self.unifier.give_up_on(ty);
        Diagnostic::error(span, format!("{what} needs a known type"))
            .label("the type of this is not known here")
            .help("write its type where it is declared")
    }

    /// The function through which a standard container takes part in the language.
    pub fn container_function(&self, container: DeclId, name: &str) -> Option<FunctionId> {
        let decl = &self.types().decls[container];
        if !self.types().modules[decl.module].standard || decl.name != "t" {
            return None;
        }
        match self.names.declared_in(decl.module).get(&Name::from(name))?.first()?.item {
            Value::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Instantiates such a function for one container.
    pub fn container_operation(&mut self, container: Type, name: &str, span: Span) -> Option<Signature> {
        let TypeKind::Named(decl, _) = self.kind(container) else { return None };
        let (ty, _) = self.instantiate(self.container_function(decl, name)?, span);
        let signature = self.unifier.function_signature(ty);
        self.unifier.unify(*signature.params.first()?, container).ok()?;
        Some(signature)
    }
}

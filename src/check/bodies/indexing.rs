//! `container[index]`.

use super::expr::failed;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::names::table::Value;
use crate::check::tree::{Expr, ExprKind, Literal, Reason, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    /// `head[args]`, which constructs or indexes.
    pub fn brackets(&mut self, head: &ast::Expr, args: &[ast::Expr], expected: Option<Type>, span: Span) -> Expr {
        self.brackets_through(TraitId::INDEXABLE, head, args, expected, span)
    }

    /// `access` is `indexable`, or `assignable` where the element is only written.
    pub fn brackets_through(
        &mut self,
        access: TraitId,
        head: &ast::Expr,
        args: &[ast::Expr],
        expected: Option<Type>,
        span: Span,
    ) -> Expr {
        let container = match head.kind {
            ast::ExprKind::Path(path) => match self.value(path, expected) {
                Some(Value::Constructor(tag)) => return self.construct(tag, Some(args), expected, span),
                value => self.named_value(value, None, head.span),
            },
            _ => self.infer(head),
        };
        let (Some((key, element)), [index]) = (self.element_types(access, &container, args.len(), span), args) else {
            self.check_for_errors(args);
            return failed(span);
        };
        let checked = self.check(index, key, Site::Index);
        if self.as_c_array(container.ty).is_some() {
            self.mark_addressed(&container);
        }
        if let Some((low, high)) = self.known_bounds(container.ty)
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

    fn known_bounds(&self, container: Type) -> Option<(i64, i64)> {
        match (self.kind(container), self.as_c_array(container)) {
            (TypeKind::BoundedArray { low, high, .. }, _) => Some((low, high)),
            (_, Some(array)) if array.length > 0 => Some((0, i64::from(array.length) - 1)),
            _ => None,
        }
    }

    /// The types of a container's indices and elements. Reports why it cannot be indexed.
    fn element_types(&mut self, access: TraitId, container: &Expr, indices: usize, span: Span) -> Option<(Type, Type)> {
        if self.unifier.shallow(container.ty) == Type::ERROR {
            return None;
        }
        let error = match self.index_and_element(access, container.ty, span) {
            Some(types) if indices == 1 => return Some(types),
            Some(_) => Diagnostic::error(span, format!("indexing takes one index, not {indices}"))
                .help("for an array of arrays, write `a[i][j]`"),
            None => self.not_indexable(container),
        };
        self.report(error);
        None
    }

    fn index_and_element(&mut self, access: TraitId, container: Type, span: Span) -> Option<(Type, Type)> {
        match self.kind(container) {
            TypeKind::String => Some((Type::INT, Type::CHAR)),
            TypeKind::Array(element) | TypeKind::BoundedArray { element, .. } => Some((Type::INT, element)),
            _ if let Some(array) = self.as_c_array(container) => Some((Type::INT, array.element)),
            TypeKind::Pointer { target, .. } => {
                self.require(target, TraitId::SIZED, Reason::Other("indexing"), span);
                Some((Type::INT, target))
            }
            _ => {
                // What can only be read gets a better message once it is known to be a target.
                let of = [access, TraitId::INDEXABLE].into_iter().find(|&of| self.may_have_instance(of, container))?;
                let types = self.require_instance(of, container, Reason::Other("indexing"), span);
                Some((types[1], types[2]))
            }
        }
    }

    fn not_indexable(&self, container: &Expr) -> Diagnostic {
        let error = Diagnostic::error(container.span, format!("{} cannot be indexed", self.show(container.ty)));
        match self.kind(container.ty) {
            TypeKind::List(_) => error.help("match it against `#[first, ..rest]`, or use an array or a `Vec`"),
            TypeKind::Tuple(_) => error.help("take a tuple apart with a pattern: `let [a, b] = ...;`"),
            TypeKind::Function(_) => error.help("call a function with parentheses"),
            _ => Diagnostic { help: self.how_to_write_instance(TraitId::INDEXABLE, container.ty), ..error },
        }
    }

    pub fn type_needed(&self, what: &str, ty: Type, span: Span) -> Diagnostic {
        self.unifier.give_up_on(ty);
        Diagnostic::error(span, format!("{what} needs a known type"))
            .label("the type of this is not known here")
            .help("write its type where it is declared")
    }
}

//! Loops, and which loop each `break` or `continue` goes to.

use super::body::Enclosing;
use super::mismatch::Site;
use crate::check::Checker;
use crate::check::report::index::Candidate;
use crate::check::tree::{Expr, LoopHeader, LoopId, Reason, StmtKind, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, Ident};
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    pub fn loop_statement(&mut self, label: Option<Ident>, header: &ast::LoopHeader, body: &ast::Stmt) -> StmtKind {
        let id = LoopId(self.body.loops);
        self.body.loops += 1;
        let check_body =
            |checker: &mut Self| checker.inside(Enclosing::Loop(id, label), |inner| inner.substatement(body));
        // Types are worked out in the order of the text.
        if let ast::LoopHeader::DoWhile(_) = header {
            let body = check_body(self);
            return StmtKind::Loop { id, header: Box::new(self.loop_header(header)), body };
        }
        let header = Box::new(self.loop_header(header));
        StmtKind::Loop { id, header, body: check_body(self) }
    }

    fn loop_condition(&mut self, condition: &ast::Expr) -> Expr {
        self.inside(Enclosing::LoopHeader, |checker| checker.check(condition, Type::BOOL, Site::Condition))
    }

    fn loop_header(&mut self, header: &ast::LoopHeader) -> LoopHeader {
        match header {
            ast::LoopHeader::While(condition) => {
                LoopHeader::While(self.inside(Enclosing::LoopHeader, |checker| checker.condition(condition)))
            }
            ast::LoopHeader::DoWhile(condition) => LoopHeader::DoWhile(self.loop_condition(condition)),
            ast::LoopHeader::For { init, condition, step } => LoopHeader::For {
                init: self.statements(init),
                condition: condition.as_ref().map(|condition| self.loop_condition(condition)),
                step: self.inside(Enclosing::LoopHeader, |checker| checker.scoped(|inner| inner.statements(step))),
            },
            ast::LoopHeader::Range { pattern, low, high, inclusive } => {
                let ([low, high], mut ty) = self.pair([low, high], None, Site::RangeEnd);
                if !self.unifier.restrict(ty, TraitId::DISCRETE) {
                    let message = format!("a range runs over integers or characters, not {}", self.show(ty));
                    self.report(Diagnostic::error(low.span.to(high.span), message));
                    ty = Type::ERROR;
                }
                LoopHeader::Range { pattern: self.pattern(pattern, ty), low, high, inclusive: *inclusive }
            }
            ast::LoopHeader::Each { pattern, source } => {
                let source = self.infer(source);
                let source = self.copy_if_c_array(source);
                let item = self.item_type(&source);
                LoopHeader::Each { pattern: self.pattern(pattern, item), source }
            }
        }
    }

    fn item_type(&mut self, source: &Expr) -> Type {
        match self.kind(source.ty) {
            TypeKind::List(element) | TypeKind::Array(element) | TypeKind::BoundedArray { element, .. } => element,
            TypeKind::String => Type::CHAR,
            TypeKind::Error => Type::ERROR,
            _ if self.may_have_instance(TraitId::ITERABLE, source.ty) => {
                self.require_instance(TraitId::ITERABLE, source.ty, Reason::Other("`for ... in`"), source.span)[2]
            }
            _ => {
                self.report(self.not_iterable(source));
                Type::ERROR
            }
        }
    }

    fn not_iterable(&self, source: &Expr) -> Diagnostic {
        const KINDS: &str =
            "it takes a range such as `0..<n`, an array, a list, a string, a `Seq`, or any container but a `Heap`";
        Diagnostic::error(source.span, format!("`for ... in` cannot run over {}", self.show(source.ty)))
            .help(self.how_to_write_instance(TraitId::ITERABLE, source.ty).unwrap_or_else(|| KINDS.to_owned()))
    }

    pub fn jump_target(&mut self, keyword: &str, label: Option<Ident>, span: Span) -> Option<LoopId> {
        let is_plain_break = keyword == "break" && label.is_none();
        let is_wanted = |own: Option<Ident>| label.is_none_or(|label| own.is_some_and(|own| own.name == label.name));
        let stops = |enclosing: &Enclosing| match *enclosing {
            Enclosing::Loop(_, own) => is_wanted(own),
            Enclosing::LoopHeader => label.is_none(),
            Enclosing::Switch | Enclosing::With => is_plain_break,
            Enclosing::Finally => true,
        };
        let error = match (self.body.frame.enclosing.iter().copied().rfind(stops), label) {
            (Some(Enclosing::Loop(id, own)), _) => {
                if let (Some(label), Some(own)) = (label, own) {
                    self.reporter.mention(label.span, own.span);
                }
                return Some(id);
            }
            (Some(Enclosing::Finally), _) => leaves_finally(keyword, span),
            (Some(Enclosing::LoopHeader), _) => {
                Diagnostic::error(span, format!("a `{keyword}` in the header of a loop needs a label"))
                    .help("move it into the loop's body, or name an outer loop's label")
            }
            (Some(arms), _) => {
                let construct = if matches!(arms, Enclosing::Switch) { "switch" } else { "with" };
                Diagnostic::error(span, format!("a `break` inside a `{construct}` needs a label"))
                    .label("in C this would end the arm, but here an arm never falls through")
                    .help("remove it, or to leave a loop, label it: `outer: while (...) { ... break outer; }`")
            }
            (None, None) => Diagnostic::error(span, format!("`{keyword}` is not inside a loop of this function")),
            (None, Some(label)) => {
                let error = Diagnostic::error(label.span, format!("no loop around this is labelled `{}`", label.name));
                self.suggest(error, label, Self::label_candidates)
            }
        };
        self.report(error);
        None
    }

    fn label_candidates(&self) -> Vec<Candidate> {
        let label = |enclosing: &Enclosing| match enclosing {
            Enclosing::Loop(_, Some(label)) => Some(Candidate::defined_at(label.name, label.span)),
            _ => None,
        };
        self.body.frame.enclosing.iter().filter_map(label).collect()
    }
}

pub fn leaves_finally(keyword: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("`{keyword}` cannot leave a `finally`"))
        .label("it would lose the exception or result that is on its way")
}

//! The order in which bodies are checked, and how their types become generic.
//!
//! A use of a function whose type or constraints come from its body checks that body on the spot. This depth-first
//! search is Tarjan's algorithm: functions that depend on each other form a group, and are generalised together.
//! A global whose initialiser leaves its type open joins a last group with all that use it, so that a use can close it.

use super::needs::{Instance, Need};
use crate::check::Checker;
use crate::check::bodies::body::Body;
use crate::check::bodies::mismatch::Site;
use crate::check::bodies::pattern::binding;
use crate::check::declare::annotation::NewVariables;
use crate::check::tree::{FunctionId, GlobalId, Lambda, Role};
use crate::check::unify::Open;
use crate::check::unify::shapes::Shapes;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident};
use crate::types::{Type, Types};
use rustc_hash::FxHashSet;

/// Earlier than any body, so that the group which reaches it is complete only when all have been checked.
const LAST_GROUP: u32 = 0;

/// What the checker knows of a function beyond what the typed tree holds.
pub struct Definition<'a> {
    source: Source<'a>,
    /// Without `this`. Until the body is checked, whatever was left out is a variable.
    pub ty: Type,
    pub progress: Progress,
    /// The variables that stand for the type parameters in the body.
    pub variables: Vec<Type>,
    /// For each type parameter.
    shapes: Vec<Shapes>,
    pub needs: Vec<Vec<Need>>,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Function(&'a ast::Function),
    Test(&'a ast::Block),
    Value(&'a ast::Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Waiting,
    /// Its group is incomplete. `ty` is its type as its own body sees it.
    Active {
        earliest: u32,
        ty: Type,
    },
    Done,
}

/// A body whose types may still hold variables.
pub struct Checked {
    pub id: FunctionId,
    pub ty: Type,
    pub lambda: Lambda,
    pub body: Body,
}

impl<'a> Definition<'a> {
    pub fn new(source: Source<'a>) -> Self {
        let (variables, shapes, needs) = Default::default();
        Self { source, ty: Type::ERROR, progress: Progress::Waiting, variables, shapes, needs }
    }
}

impl Checker<'_> {
    pub fn check_bodies(&mut self) {
        (0..self.definitions.len()).for_each(|index| self.check_if_waiting(FunctionId::new(index)));
        let last_group = std::mem::take(&mut self.pending);
        self.complete_group(last_group);
    }

    /// Makes as much known about a function as can be before the current body goes on.
    fn depend_on(&mut self, id: FunctionId) {
        let definition = &self.definitions[id.index()];
        if self.types.has_vars(definition.ty) || !self.program.functions[id].type_params.is_empty() {
            self.check_if_waiting(id);
            if let Progress::Active { earliest, .. } = self.definitions[id.index()].progress {
                self.body.earliest = self.body.earliest.min(earliest);
            }
        }
    }

    pub fn global_type(&mut self, global: GlobalId) -> Type {
        if let Some(initialiser) = self.program.globals[global].initialiser {
            self.depend_on(initialiser);
        }
        self.program.globals[global].ty
    }

    /// The type of one use of a function, and its type arguments. Within its group, a function whose type is still
    /// being inferred has just one type, and `finish` supplies the arguments.
    pub fn instantiate(&mut self, function: FunctionId, span: Span) -> (Type, Vec<Type>) {
        self.depend_on(function);
        let definition = &self.definitions[function.index()];
        let (ty, args) = match definition.progress {
            Progress::Active { ty, .. } if self.types.has_vars(definition.ty) => (ty, Vec::new()),
            _ if definition.shapes.is_empty() => return (definition.ty, Vec::new()),
            _ => {
                let args: Vec<Type> = definition.shapes.iter().map(|&shapes| self.fresh_of(shapes)).collect();
                (self.types.substitute(definition.ty, &args), args)
            }
        };
        if definition.progress != Progress::Done || definition.needs.iter().any(|needs| !needs.is_empty()) {
            self.body.instances.push(Instance { function, args: args.clone(), span });
        }
        (ty, args)
    }

    fn check_if_waiting(&mut self, id: FunctionId) {
        if self.definitions[id.index()].progress != Progress::Waiting {
            return;
        }
        self.bodies_begun += 1;
        let (order, first_of_group) = (self.bodies_begun, self.pending.len());
        let checked = self.at_top_of(self.program.functions[id].module, |checker| {
            checker.body.earliest = order;
            checker.check_body(id)
        });
        let is_open_global = matches!(self.program.functions[id].role, Role::Initialiser(_))
            && self.open_variables(&[checked.ty]).into_iter().any(|var| self.has_no_default(var));
        let earliest = if is_open_global { LAST_GROUP } else { checked.body.earliest };
        self.definitions[id.index()].progress = Progress::Active { earliest, ty: checked.ty };
        self.pending.push(checked);
        if earliest == order {
            let group = self.pending.split_off(first_of_group);
            self.complete_group(group);
        }
    }

    fn check_body(&mut self, id: FunctionId) -> Checked {
        let ty = self.begin_body(id);
        let signature = self.function_signature(ty);
        let span = self.program.functions[id].span;
        let this = self.body.class.map(|class| {
            let (span, ty) = (Span { end: span.start, ..span }, self.types.named(class, &[]));
            let local = self.body.declare(Ident { name: "this".into(), span }, ty);
            binding(local, ty, span)
        });
        let mut lambda = match self.definitions[id.index()].source {
            Source::Function(function) => self.named_function(function, &signature),
            Source::Test(block) => self.function_body(&[], &signature, block.span, |checker| checker.block(block)).0,
            Source::Value(value) => {
                let site = Site::Variable(self.program.functions[id].name);
                self.function_body(&[], &signature, value.span, |checker| checker.returning(value, site)).0
            }
        };
        lambda.params.splice(0..0, this);
        let empty = Body::new(self.body.module);
        Checked { id, ty, lambda, body: std::mem::replace(&mut self.body, empty) }
    }

    /// Gives each type parameter a variable, and the function's type in terms of those.
    fn begin_body(&mut self, id: FunctionId) -> Type {
        let function = &self.program.functions[id];
        self.body.function = Some(id);
        self.body.new_variables = match function.role {
            Role::Method(class) => {
                self.body.class = Some(class);
                NewVariables::Refused("a method")
            }
            Role::Initialiser(_) => NewVariables::Refused("a global"),
            Role::FieldDefault(_) => NewVariables::Unlisted,
            _ => NewVariables::Named,
        };
        let (mut variables, mut shapes, mut needs) = (Vec::new(), Vec::new(), Vec::new());
        for &name in &function.type_params {
            let (shape, need) =
                if function.role == Role::Intrinsic { constraint_named(name) } else { (Shapes::ANY, None) };
            let variable = self.new_variable(Open { shapes: shape, named: Some((name, id)) });
            self.body.type_variables.insert(name, variable);
            variables.push(variable);
            shapes.push(shape);
            needs.push(Vec::from_iter(need));
        }
        let definition = &mut self.definitions[id.index()];
        let ty = self.types.substitute(definition.ty, &variables);
        let progress = Progress::Active { earliest: self.body.earliest, ty };
        *definition = Definition { progress, variables, shapes, needs, ..*definition };
        ty
    }

    fn complete_group(&mut self, mut group: Vec<Checked>) {
        self.share_shapes(&mut group);
        let generic = self.generic_variables(&group);
        for checked in &group {
            self.generalise(checked, &generic);
        }
        let duties: Vec<_> = group.into_iter().map(|checked| self.finish(checked)).collect();
        self.check_needs(&duties);
        for duties in duties {
            self.definitions[duties.function.index()].progress = Progress::Done;
        }
    }

    /// Applies to the calls within a group what the callees' bodies have since demanded of their type parameters.
    fn share_shapes(&mut self, group: &mut [Checked]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for instance in group.iter_mut().flat_map(|checked| &mut checked.body.instances) {
                let definition = &self.definitions[instance.function.index()];
                if definition.progress == Progress::Done {
                    continue;
                }
                for (arg, &variable) in instance.args.iter_mut().zip(&definition.variables) {
                    let (shapes, before) = (self.shapes_of(variable), self.shapes_of(*arg));
                    if self.restrict(*arg, shapes) {
                        changed |= self.shapes_of(*arg) != before;
                    } else {
                        let name = self.program.functions[instance.function].name;
                        let message = format!("`{name}` needs {}, not {}", shapes.describe(), self.show(*arg));
                        self.diagnostics.push(Diagnostic::error(instance.span, message));
                        *arg = Type::ERROR;
                    }
                }
            }
        }
    }

    fn shapes_of(&self, ty: Type) -> Shapes {
        self.open(ty).map_or(Shapes::ANY, |open| open.shapes)
    }

    /// Whether an open variable is more than the type of a literal.
    fn has_no_default(&self, var: Type) -> bool {
        self.is_unknown(var) || !self.is_undecided(var)
    }

    /// The open variables that become type parameters. A literal's type does only if a parameter has it.
    fn generic_variables(&mut self, group: &[Checked]) -> FxHashSet<Type> {
        let mut generic = FxHashSet::default();
        let inferred = || group.iter().filter(|checked| self.types.has_vars(checked.ty));
        for signature in inferred().map(|checked| self.function_signature(checked.ty)) {
            generic.extend(self.open_variables(&signature.params));
            let in_result = self.open_variables(&[signature.result]).into_iter();
            generic.extend(in_result.filter(|&var| self.has_no_default(var)));
        }
        for checked in group {
            let role = &self.program.functions[checked.id].role;
            if matches!(role, Role::Initialiser(_)) || self.program.main == Some(checked.id) {
                let variables = self.open_variables(&[checked.ty]).into_iter();
                let open = variables.filter(|&var| generic.remove(&var) && self.has_no_default(var)).count();
                if let (&Role::Initialiser(global), 1..) = (role, open) {
                    self.report_open_global(global, self.program.globals[global].ty);
                    self.give_up_on(checked.ty);
                }
            }
        }
        generic
    }

    /// Settles a function's type parameters: those that its signature names, and then those left open.
    fn generalise(&mut self, checked: &Checked, generic: &FxHashSet<Type>) {
        let id = checked.id;
        let mut variables: Vec<Type> =
            self.definitions[id.index()].variables.iter().map(|&var| self.shallow(var)).collect();
        let named = &checked.body.type_variables;
        let mut seen = FxHashSet::default();
        if !named.values().all(|&var| seen.insert(self.shallow(var))) {
            let function = &self.program.functions[id];
            self.diagnostics.push(
                Diagnostic::error(
                    function.span,
                    format!("recursion makes two type variables of `{}` the same", function.name),
                )
                .help("write every parameter and result type of the functions that call each other"),
            );
        }
        let mut unused_names = (0..).map(type_variable_name).filter(|name| !named.contains_key(name));
        let declared = variables.len();
        for var in self.open_variables(&[checked.ty]) {
            if generic.contains(&var) && !variables[..declared].contains(&var) {
                let given = named.iter().find(|(_, other)| self.shallow(**other) == var).map(|(name, _)| *name);
                self.program.functions[id].type_params.extend(given.or_else(|| unused_names.next()));
                variables.push(var);
            }
        }
        let shapes = variables.iter().map(|&var| self.shapes_of(var)).collect();
        let definition = &mut self.definitions[id.index()];
        definition.needs.resize(variables.len(), Vec::new());
        (definition.variables, definition.shapes) = (variables, shapes);
    }

    pub fn check_main(&mut self) {
        let Some(main) = self.program.main else { return };
        let function = &self.program.functions[main];
        let signature = self.function_signature(self.definitions[main.index()].ty);
        let error = if !signature.params.is_empty() {
            Diagnostic::error(function.span, "`main` takes no parameters").help("`Sys::args()` gives the command line")
        } else if ![Type::VOID, Type::INT, Type::ERROR].contains(&signature.result) {
            let found = self.show_resolved(signature.result, &function.type_params);
            Diagnostic::error(function.span, format!("`main` must return `void` or `int`, not {found}"))
        } else {
            return;
        };
        self.report(error);
    }

    pub fn report_too_large(&mut self, span: Span) {
        if !std::mem::replace(&mut self.body.reported_too_large, true) {
            self.report(
                Diagnostic::error(span, format!("this type is too large: it has over {} parts", Types::SIZE_LIMIT))
                    .help("a struct or union counts as one part, however much it holds"),
            );
        }
    }
}

/// A function without a body states its constraints by the names of its type variables.
fn constraint_named(name: Name) -> (Shapes, Option<Need>) {
    match name.as_str() {
        "equality" => (Shapes::ANY, Some(Need::Equality)),
        "ordered" => (Shapes::ANY, Some(Need::Order)),
        "sized" => (Shapes::ANY, Some(Need::Size)),
        "number" => (Shapes::NUMBER, None),
        "pointer" | "other_pointer" => (Shapes::POINTER, None),
        "sized_pointer" => (Shapes::POINTER, Some(Need::SizedTarget)),
        _ => (Shapes::ANY, None),
    }
}

/// `a` to `z`, then `t26` and up.
fn type_variable_name(index: u32) -> Name {
    match char::from_digit(index + 10, 36) {
        Some(letter) => letter.to_string().into(),
        None => format!("t{index}").into(),
    }
}

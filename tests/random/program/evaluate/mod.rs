//! The reference evaluator: a direct walk of the tree, written from the language's definition alone. It gives up on a
//! program that runs too long, or whose output the definition leaves open.

mod calls;
mod containers;
mod foreign;
mod formats;
mod instances;
mod iteration;
mod library;
mod memory;
mod operators;
mod patterns;
mod places;
mod sequences;
mod statements;
mod text;
mod value;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::tree::{Expr, Kind, Literal, Program};
use super::types::{Form, Type};
use memory::Memory;
use places::{Place, low_bound};
pub use value::Unusable;
use value::{Flow, ILL_TYPED, Scope, Stop, Value, raise};

const FUEL: usize = 12_000;
const DEEPEST_CALL: usize = 40;
/// Unoptimised, one call of the program takes some tens of kilobytes of ours.
const STACK_PER_CALL: usize = 1 << 20;

pub struct Outcome {
    pub output: Vec<u8>,
    pub uncaught: Option<Uncaught>,
    /// How many of the program's expressions were evaluated.
    pub reached: usize,
    /// The bytes of ballast that may be alive at each space check, in the order in which they run.
    pub live_at_checks: Vec<usize>,
}

pub struct Uncaught {
    pub name: String,
    pub text: Vec<u8>,
    /// Which statement of `main` it came out of.
    pub statement: usize,
}

pub fn evaluate(program: &Program) -> Result<Outcome, Unusable> {
    let mut machine = Machine {
        program,
        reached: FxHashSet::default(),
        top_level: Scope::default(),
        output: vec![],
        fuel: FUEL,
        depth: 0,
        field_stores: 0,
        in_try: false,
        memory: Memory::default(),
    };
    match stacker::grow(DEEPEST_CALL * STACK_PER_CALL, || machine.run()) {
        Ok(uncaught) => Ok(Outcome {
            output: machine.output,
            uncaught,
            reached: machine.reached.len(),
            live_at_checks: machine.memory.live_at_checks,
        }),
        Err(Stop::Unusable(reason)) => Err(reason),
        Err(_) => Err(Unusable("an initialiser raises, or a jump has no target")),
    }
}

struct Machine<'p> {
    program: &'p Program,
    top_level: Scope<'p>,
    output: Vec<u8>,
    reached: FxHashSet<*const Expr>,
    fuel: usize,
    depth: usize,
    field_stores: usize,
    /// Whether the running function is inside a `try`, where no call is a tail call.
    in_try: bool,
    memory: Memory<'p>,
}

impl<'p> Machine<'p> {
    fn run(&mut self) -> Flow<'p, Option<Uncaught>> {
        let mut scope = Scope::default();
        for function in &self.program.functions {
            self.top_level.bind(&function.name, Value::Closure(function, Scope::default()));
        }
        for global in &self.program.globals {
            let value = self.first_value(global, &scope)?;
            self.top_level.bind(&global.name, value);
        }
        self.memory.temporaries.clear();
        if !self.output.is_empty() {
            return Unusable("an initialiser prints, and would be heard by every program in the executable").into();
        }
        for (position, statement) in self.program.main.iter().enumerate() {
            match self.statement(statement, &mut scope) {
                Err(Stop::Raise(exception @ Value::Variant(_, name, _))) => {
                    return Ok(Some(Uncaught {
                        name: name.into(),
                        text: self.silently(|this| this.shown(&exception))?,
                        statement: position,
                    }));
                }
                outcome => outcome?,
            }
        }
        Ok(None)
    }

    fn spend(&mut self, fuel: usize) -> Flow<'p, ()> {
        let Some(left) = self.fuel.checked_sub(fuel) else { return Unusable("it runs too long").into() };
        self.fuel = left;
        Ok(())
    }

    fn option(&self, payload: Option<Value<'p>>) -> Flow<'p> {
        payload.map_or_else(|| self.variant("None", Value::Void), |payload| self.variant("Some", payload))
    }

    fn variant(&self, name: &'p str, payload: Value<'p>) -> Flow<'p> {
        let mut declarations = self.program.declarations.0.iter();
        let place = declarations.find_map(|union| union.members.iter().position(|member| member.name == name));
        place.map_or(ILL_TYPED.into(), |place| Ok(Value::Variant(place, name, Rc::new(payload))))
    }

    fn method(&self, class: usize, name: &str, object: Value<'p>) -> Flow<'p> {
        let declarations = &self.program.declarations;
        let mut methods = declarations.lineage(class).flat_map(|class| &declarations.0[class].methods);
        let Some((_, method)) = methods.find(|(_, method)| method.name == name) else { return ILL_TYPED.into() };
        let mut scope = Scope::default();
        scope.bind("this", object);
        Ok(Value::Closure(method, scope))
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'p Expr>, scope: &Scope<'p>) -> Flow<'p, Vec<Value<'p>>> {
        exprs.into_iter().map(|expr| self.expr(expr, scope)).collect()
    }

    fn fields_literal(
        &mut self,
        index: usize,
        base: Option<&'p Expr>,
        fields: &'p [(String, Expr)],
        scope: &Scope<'p>,
    ) -> Flow<'p> {
        let base = base.map(|base| self.expr(base, scope)).transpose()?;
        let values = self.all(fields.iter().map(|(_, value)| value), scope)?;
        let mut cells = match base {
            Some(Value::Struct(_, cells)) => cells.borrow().clone(),
            Some(Value::Record(_, fields)) => fields.to_vec(),
            Some(_) => return raise("Null_access"),
            None => {
                let members = self.program.declarations.declared_members(index).into_iter();
                let defaults =
                    members.map(|field| field.default.as_ref().map_or(Ok(Value::Void), |it| self.expr(it, scope)));
                defaults.collect::<Flow<_>>()?
            }
        };
        for ((name, _), value) in fields.iter().zip(values) {
            cells[self.field_position(index, name)?] = value;
        }
        let is_record = self.program.declarations.0[index].form == Form::Record;
        Ok(if is_record { Value::Record(index, cells.into()) } else { Value::new_struct(index, cells) })
    }

    fn note_reached(&mut self, expr: &'p Expr) -> Flow<'p, ()> {
        self.reached.insert(expr);
        self.spend(1)
    }

    fn expr(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Flow<'p> {
        self.note_reached(expr)?;
        let value = self.compute(expr, scope)?;
        self.memory.temporaries.push(value.clone());
        Ok(value)
    }

    fn compute(&mut self, expr: &'p Expr, scope: &Scope<'p>) -> Flow<'p> {
        Ok(match &expr.kind {
            Kind::Literal(Literal::Int(value)) => operators::convert(&Value::int(*value), &expr.ty)?,
            Kind::Literal(Literal::Float(value)) => {
                operators::convert(&operators::real(super::types::Number::Float, *value), &expr.ty)?
            }
            Kind::Literal(Literal::Bool(truth)) => Value::Bool(*truth),
            Kind::Literal(Literal::Char(byte)) => Value::Char(*byte),
            Kind::Literal(Literal::String(bytes)) => Value::String(bytes[..].into()),
            Kind::Interpolation(parts) => {
                let mut text = vec![];
                for part in parts {
                    let value = self.expr(part, scope)?;
                    text.extend(self.printed(&value)?);
                }
                Value::String(text.into())
            }
            Kind::Null => Value::Null,
            Kind::Name(name) => match scope.find(name).or(self.top_level.find(name)) {
                Some(binding) => binding.value.borrow().clone(),
                None if name.contains(|letter: char| letter.is_ascii_digit()) => return ILL_TYPED.into(),
                None => Value::Library(name),
            },
            Kind::Tuple(parts) => Value::Tuple(self.all(parts, scope)?.into()),
            Kind::List(items, rest) => {
                let mut items = self.all(items, scope)?;
                if let Some(rest) = rest {
                    items.extend(self.expr(rest, scope)?.items());
                }
                self.spend(items.len())?;
                Value::List(items.into())
            }
            Kind::Array(items) => Value::array(self.all(items, scope)?),
            Kind::Fields(base, fields) => {
                let Type::Named(index, _) = expr.ty else { return ILL_TYPED.into() };
                self.fields_literal(index, base.as_deref(), fields, scope)?
            }
            Kind::Construct(name, None) if matches!(expr.ty, Type::Function(..)) => Value::Constructor(name),
            Kind::Construct(name, payload) => {
                let payload = payload.as_ref().map_or(Ok(Value::Void), |payload| self.expr(payload, scope))?;
                self.variant(name, payload)?
            }
            Kind::Field(owner, name) => match (self.expr(owner, scope)?, name.as_str()) {
                (_, "low") => Value::int(low_bound(&owner.ty)),
                (array, "high") => Value::int(low_bound(&owner.ty) + array.length() as i128 - 1),
                (own, "length") if let Some(length) = self.instance_function(&own, "length") => {
                    self.call(&length, vec![own])?
                }
                (sequence, "length") => Value::int(sequence.length() as i128),
                (record, _) => self.load(&Place::Field(record, name))?,
            },
            Kind::Index(..) => {
                let place = self.place(expr, scope)?;
                self.load(&place)?
            }
            Kind::Method(object, name) => match self.expr(object, scope)? {
                object @ Value::Struct(class, _) => self.method(class, name, object)?,
                _ => return ILL_TYPED.into(),
            },
            Kind::Super(parent, name) => match scope.find("this") {
                Some(this) => self.method(*parent, name, this.value.borrow().clone())?,
                None => return ILL_TYPED.into(),
            },
            Kind::Call { callee, arguments, .. } => {
                let callee = match self.named_callee(expr, scope) {
                    Some((function, types)) => self.note_reached(callee).map(|()| Value::Closure(function, types))?,
                    None => self.expr(callee, scope)?,
                };
                let arguments = self.all(arguments, scope)?;
                self.call(&callee, arguments)?
            }
            Kind::Unary(operator, operand) => match self.expr(operand, scope)? {
                own if let Some(negate) = self.instance_function(&own, "negate") => self.call(&negate, vec![own])?,
                operand => operators::unary(operator, &operand)?,
            },
            Kind::Binary(operator @ ("&&" | "||"), left, right) => match self.expr(left, scope)?.truth()? {
                decided if decided == (*operator == "||") => Value::Bool(decided),
                _ => self.expr(right, scope)?,
            },
            Kind::Binary(operator, left, right) => {
                let (left, right) = (self.expr(left, scope)?, self.expr(right, scope)?);
                self.binary(operator, &left, &right)?
            }
            Kind::Convert(operand) => operators::convert(&self.expr(operand, scope)?, &expr.ty)?,
            Kind::Widen(operand) => self.expr(operand, scope)?,
            Kind::Conditional(condition, then, otherwise) => {
                let branch = if self.expr(condition, scope)?.truth()? { then } else { otherwise };
                self.expr(branch, scope)?
            }
            Kind::Lambda(function) => Value::Closure(function, scope.clone()),
            Kind::Switch(subject, arms) => {
                let (body, inner) = self.switch(subject, arms, scope)?;
                self.expr(body, &inner)?
            }
            Kind::Let(pattern, value, body) => {
                let value = self.expr(value, scope)?;
                let mut inner = scope.clone();
                self.matches(pattern, &value, &mut inner);
                self.expr(body, &inner)?
            }
            Kind::Raise(exception) => return Err(Stop::Raise(self.expr(exception, scope)?)),
            Kind::Do(block, value) => {
                let mut inner = scope.clone();
                block.iter().try_for_each(|statement| self.statement(statement, &mut inner))?;
                self.expr(value, &inner)?
            }
            Kind::Jump(jump) => return self.statement(jump, &mut scope.clone()).and(ILL_TYPED.into()),
            Kind::Try(operand) => match self.expr(operand, scope)? {
                Value::Variant(_, "Ok" | "Some", payload) => (*payload).clone(),
                failure => return Err(Stop::Return(failure)),
            },
            Kind::Formatted(value, format) => {
                let value = self.expr(value, scope)?;
                Value::String(self.formatted(&value, format)?.into())
            }
        })
    }
}

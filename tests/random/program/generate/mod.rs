//! The generator. `main` grows one scenario at a time, and the evaluator vets each: so every program ends, has one
//! right output, and is not cut short by its first exception. Functions are made when a call wants one, so little is
//! dead.

mod calls;
mod cargo;
mod collections;
mod containers;
mod declarations;
mod exits;
mod expressions;
mod finalizers;
mod flat_values;
mod foreign;
mod formats;
mod helpers;
mod instances;
mod kernels;
mod literals;
mod offsets;
mod patterns;
mod pipelines;
mod places;
mod random;
mod records;
mod recursion;
mod reshaping;
mod scenarios;
mod sequences;
mod sharing;
mod small_values;
mod space;
mod statements;
mod traits;

use super::evaluate::{Outcome, Uncaught, evaluate};
use super::tree::{Arm, Block, Expr, Pattern, Program, Stmt, Variable};
use super::types::{Declarations, EXN, INT, Type};
pub use random::Random;
use recursion::Recursion;

/// Roughly how many expressions and statements a scenario may have.
const ALLOWANCE: isize = 35;
/// A global that holds 0, which no compiler can know.
const ZERO: &str = "zero0";

/// A program of about a hundred lines.
pub fn generate(seed: u64) -> Program {
    generate_sized(seed, 6)
}

pub fn generate_sized(seed: u64, scenarios: usize) -> Program {
    let mut generator = Generator {
        random: Random(Random(seed).bits()),
        program: Program {
            declarations: Declarations::predeclared(),
            traits: vec![],
            globals: vec![],
            functions: vec![],
            main: vec![],
        },
        palette: vec![],
        signatures: calls::library(),
        methods: vec![],
        demanding: vec![],
        in_instance: false,
        scope: Scope::default(),
        focus: String::new(),
        names: 0,
        budget: ALLOWANCE / 2,
        reached: 0,
    };
    generator.declarations();
    generator.main(scenarios);
    generator.program
}

#[derive(Clone)]
struct Generator {
    random: Random,
    program: Program,
    /// The few types that this program favours, so that its variables and functions fit one another.
    palette: Vec<Type>,
    /// The finished top-level functions, the library's first.
    signatures: Vec<Expr>,
    /// The finished methods: class, name and type.
    methods: Vec<(usize, String, Type)>,
    /// The generic functions that demand an instance of a trait, with the trait's position.
    demanding: Vec<(usize, Expr)>,
    /// Whether an instance or a default is being written. It may demand no new instance, or there might be no end.
    in_instance: bool,
    scope: Scope,
    /// The variable last used. It is likely to be used again, which brings reads and writes close together.
    focus: String,
    names: usize,
    budget: isize,
    /// How many expressions ran, the last time that `main` grew.
    reached: usize,
}

/// What may be written at the current place.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Known>,
    /// What `return` takes, where it is allowed.
    result: Option<Type>,
    /// The labels of the loops that may be left, outermost first.
    loops: Vec<Option<String>>,
    /// Whether a switch or `with` stands between here and the nearest loop.
    in_arm: bool,
    /// The enclosing function's `'a`. Some variable in sight has this very type.
    generic: Option<Type>,
    /// The position of the trait whose functions may be called at that `'a`.
    demand: Option<usize>,
    recursions: Vec<Recursion>,
}

#[derive(Clone)]
struct Known {
    name: String,
    ty: Type,
    assignable: bool,
}

impl Generator {
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn bind(&mut self, name: &str, ty: &Type, assignable: bool) -> Expr {
        self.scope.variables.retain(|known| known.name != name);
        self.scope.variables.push(Known { name: name.into(), ty: ty.clone(), assignable });
        self.focus = name.into();
        Expr::name(name, ty)
    }

    /// A new variable, for the caller to declare.
    fn variable_in_sight(&mut self, ty: &Type) -> Expr {
        let name = self.fresh("v");
        self.bind(&name, ty, true)
    }

    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let made = make(self);
        self.scope = outer;
        made
    }

    /// Forgets all but the globals, for a function at the top level.
    fn leave_locals(&mut self) {
        let globals = self.program.globals.iter();
        let known = |it: &Variable| Known { name: it.name.clone(), ty: it.ty.clone(), assignable: !it.constant };
        self.scope = Scope { variables: globals.map(known).collect(), ..Scope::default() };
    }

    /// Makes a change, and undoes it unless `change` says that it went well.
    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.clone();
        let kept = change(self);
        if !kept {
            *self = Self { random: self.random.clone(), ..before };
        }
        kept
    }

    fn main(&mut self, scenarios: usize) {
        self.leave_locals();
        self.extend_main(|this| (0..scenarios.min(2)).map(|_| this.declaration(1)).collect());
        for _ in 0..scenarios {
            // A kind of scenario gets several tries, or those that are hard to get right would be rare.
            let scenario = self.scenario();
            for _ in 0..8 {
                let grown = self.extend_main(|this| {
                    let mut block = vec![];
                    scenario(this, &mut block);
                    block
                });
                if grown {
                    break;
                }
            }
        }
        let mut variables = self.scope.variables[1..].to_vec();
        self.random.shuffle(&mut variables);
        // Some go unseen, since a value that is used again at the end can never be rebuilt in place.
        for known in variables.iter().filter(|known| !matches!(known.ty, Type::Function(..))).take(scenarios.min(4) + 1)
        {
            self.extend_main(|_| vec![Stmt::print(Expr::name(&known.name, &known.ty))]);
        }
        if self.random.chance(10) {
            self.attempt(|this| {
                this.budget = 20;
                let ending = this.raising(2);
                this.program.main.extend(ending);
                evaluate(&this.program).is_ok()
            });
        }
    }

    fn extend_main(&mut self, make: impl FnOnce(&mut Self) -> Block) -> bool {
        self.budget = ALLOWANCE;
        self.attempt(|this| {
            let statements = make(this);
            let spent = usize::try_from(ALLOWANCE - this.budget).unwrap_or(0);
            this.program.main.extend(statements);
            for _ in 0..3 {
                match evaluate(&this.program) {
                    // Code that is compiled and never run costs time, and shows little.
                    Ok(Outcome { uncaught: None, reached, .. }) => {
                        let gained = reached.saturating_sub(std::mem::replace(&mut this.reached, reached));
                        return gained >= spent.max(1) && this.budget > -25;
                    }
                    Ok(Outcome { uncaught: Some(uncaught), .. }) if this.random.chance(70) => this.catch(&uncaught),
                    _ => break,
                }
            }
            false
        })
    }

    /// Puts a `try` round the statement of `main` that raised, unless later ones need what it declares.
    fn catch(&mut self, uncaught: &Uncaught) {
        let members = self.program.declarations.members(&EXN);
        let has_payload = members.iter().any(|member| member.name == uncaught.name && member.ty != Type::Void);
        let named = Pattern::Construct(uncaught.name.clone(), has_payload.then(|| Box::new(Pattern::Wildcard)));
        let name = self.fresh("e");
        let arm = match self.random.below(10) {
            0 => (Pattern::Bind(name.clone()), Expr::name(&name, &EXN)),
            1..=3 => (Pattern::As(Box::new(named), name.clone()), Expr::name(&name, &EXN)),
            _ => (named, Expr::text(&name)),
        };
        let arms = vec![Arm { pattern: arm.0, guard: None, body: vec![Stmt::print(arm.1)] }];
        let guarded = |statement| Stmt::Try { body: vec![statement], arms, finally: None };
        match &mut self.program.main[uncaught.statement] {
            Stmt::Let { .. } | Stmt::Declare(Variable { constant: true, .. }) => {}
            Stmt::Declare(variable) => {
                let Some(plain) = Expr::simplest(&variable.ty, &self.program.declarations) else { return };
                let value = variable.value.replace(plain).unwrap_or(Expr::name(ZERO, &INT));
                let assignment = Stmt::assign(Expr::name(&variable.name, &variable.ty), value);
                self.program.main.insert(uncaught.statement + 1, guarded(assignment));
            }
            other => *other = guarded(other.clone()),
        }
    }
}

// Twin of compiler.lam: a compiler for a small functional language, and a stack machine that runs its code.
// Rust's library has no persistent map, so an environment is an immutable AVL tree.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write};
use std::rc::Rc;
use Expr::*;
use Operator::*;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Number(i64),
    Name(&'a str),
    Symbol(u8),
    Fn,
    Let,
    In,
    If,
    Then,
    Else,
    End,
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    And,
    Less,
}

type Name = Rc<str>;

#[derive(Clone)]
enum Expr {
    Constant(i64),
    Variable(Name),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Bind(Name, Box<Expr>, Box<Expr>),
    Choice(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Name, Vec<Expr>),
}

#[derive(Clone)]
struct Function {
    name: Name,
    parameters: Vec<Name>,
    body: Expr,
}

#[derive(Clone, Copy)]
enum Instruction {
    Push(i64),
    Load(usize),
    Apply(Operator),
    Slide,
    Jump(usize),
    JumpIfZero(usize),
    Invoke(usize, u32),
    Return,
}

const INLINE_LIMIT: usize = 12;

/// The language's integers have 24 bits, and wrap.
fn apply(op: Operator, a: i64, b: i64) -> i64 {
    match op {
        Add => (a + b) & 0xffffff,
        Subtract => (a - b) & 0xffffff,
        Multiply => (a * b) & 0xffffff,
        And => a & b,
        Less => i64::from(a < b),
    }
}

// Environments

#[derive(Clone)]
struct Env<V>(Option<Rc<Node<V>>>);

struct Node<V> {
    left: Env<V>,
    right: Env<V>,
    key: Name,
    value: V,
    height: u32,
}

impl<V: Clone> Node<V> {
    fn between(&self, left: Env<V>, right: Env<V>) -> Env<V> {
        Env::join(left, self.key.clone(), self.value.clone(), right)
    }

    fn balanced(&self, left: Env<V>, right: Env<V>) -> Env<V> {
        match (&left.0, &right.0) {
            (Some(l), _) if l.height > right.height() + 1 => match &l.right.0 {
                Some(m) if m.height > l.left.height() => {
                    m.between(l.between(l.left.clone(), m.left.clone()), self.between(m.right.clone(), right))
                }
                _ => l.between(l.left.clone(), self.between(l.right.clone(), right)),
            },
            (_, Some(r)) if r.height > left.height() + 1 => match &r.left.0 {
                Some(m) if m.height > r.right.height() => {
                    m.between(self.between(left, m.left.clone()), r.between(m.right.clone(), r.right.clone()))
                }
                _ => r.between(self.between(left, r.left.clone()), r.right.clone()),
            },
            _ => self.between(left, right),
        }
    }
}

impl<V: Clone> Env<V> {
    const EMPTY: Self = Env(None);

    fn height(&self) -> u32 {
        self.0.as_ref().map_or(0, |node| node.height)
    }

    fn join(left: Self, key: Name, value: V, right: Self) -> Self {
        let height = left.height().max(right.height()) + 1;
        Env(Some(Rc::new(Node { left, right, key, value, height })))
    }

    fn with(&self, key: &Name, value: V) -> Self {
        let Some(node) = &self.0 else { return Self::join(Self::EMPTY, key.clone(), value, Self::EMPTY) };
        match key.cmp(&node.key) {
            Ordering::Less => node.balanced(node.left.with(key, value), node.right.clone()),
            Ordering::Greater => node.balanced(node.left.clone(), node.right.with(key, value)),
            Ordering::Equal => Self::join(node.left.clone(), key.clone(), value, node.right.clone()),
        }
    }

    fn get(&self, key: &str) -> Option<&V> {
        let node = self.0.as_ref()?;
        match key.cmp(&node.key) {
            Ordering::Less => node.left.get(key),
            Ordering::Greater => node.right.get(key),
            Ordering::Equal => Some(&node.value),
        }
    }
}

// Source text

struct Random {
    seed: usize,
}

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed * 48271 % 2147483647;
        self.seed % bound
    }
}

fn arity(number: usize) -> usize {
    1 + number % 3
}

/// A function is in the layer `number % 4`, and calls only the layer below, so every call ends soon.
fn write_expr(out: &mut String, random: &mut Random, number: usize, variables: usize, depth: usize) -> fmt::Result {
    let mut part = |random: &mut Random, before: &str, variables| {
        out.push_str(before);
        write_expr(out, random, number, variables, depth - 1)
    };
    match random.below(if depth == 0 { 15 } else { 100 }) {
        0..=4 => return write!(out, "{}", random.below(10)),
        5..=14 => return write!(out, "v{}", random.below(variables)),
        15..=39 => {
            part(random, &format!("(let v{variables} = "), variables)?;
            part(random, " in\n  ", variables + 1)?;
        }
        40..=47 => {
            for before in ["(if ", " < ", " then ", " else "] {
                part(random, before, variables)?;
            }
        }
        48..=57 if number % 4 > 0 => {
            let callee = random.below(number / 4 + 1) * 4 + number % 4 - 1;
            part(random, &format!("f{callee}("), variables)?;
            for _ in 1..arity(callee) {
                part(random, ", ", variables)?;
            }
        }
        _ => {
            part(random, "(", variables)?;
            for _ in 0..=random.below(2) {
                let symbol = char::from(b"++-*&"[random.below(5)]);
                part(random, &format!(" {symbol} "), variables)?;
            }
        }
    }
    out.write_char(')')
}

fn generate(functions: usize, random: &mut Random) -> Result<String, fmt::Error> {
    let mut out = String::new();
    for number in 0..functions {
        let parameters: Vec<String> = (0..arity(number)).map(|i| format!("v{i}")).collect();
        write!(out, "fn f{number}({}) = ", parameters.join(", "))?;
        write_expr(&mut out, random, number, arity(number), 2 + number % 4)?;
        out.push_str(";\n");
    }
    Ok(out)
}

// The lexer

fn word_token(word: &str) -> Token<'_> {
    match word {
        "fn" => Token::Fn,
        "let" => Token::Let,
        "in" => Token::In,
        "if" => Token::If,
        "then" => Token::Then,
        "else" => Token::Else,
        _ => Token::Name(word),
    }
}

fn take_while<'a>(rest: &mut &'a str, belongs: impl Fn(&u8) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.bytes().take_while(belongs).count());
    *rest = after;
    taken
}

fn lex(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.bytes().next() {
        match first {
            b' ' | b'\n' => rest = &rest[1..],
            b'0'..=b'9' => tokens.push(Token::Number(take_while(&mut rest, u8::is_ascii_digit).parse().unwrap())),
            b'a'..=b'z' => tokens.push(word_token(take_while(&mut rest, u8::is_ascii_alphanumeric))),
            _ => {
                tokens.push(Token::Symbol(first));
                rest = &rest[1..];
            }
        }
    }
    tokens.push(Token::End);
    tokens
}

// The parser

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
}

type Parsed<T> = Result<T, String>;

/// The operator that a token stands for, and how tightly it binds.
fn infix(token: Token) -> Option<(Operator, u8)> {
    match token {
        Token::Symbol(b'<') => Some((Less, 1)),
        Token::Symbol(b'&') => Some((And, 2)),
        Token::Symbol(b'+') => Some((Add, 3)),
        Token::Symbol(b'-') => Some((Subtract, 3)),
        Token::Symbol(b'*') => Some((Multiply, 4)),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Token<'a> {
        self.at += 1;
        self.tokens[self.at - 1]
    }

    fn accept(&mut self, wanted: Token) -> bool {
        let found = self.tokens[self.at] == wanted;
        if found {
            self.at += 1;
        }
        found
    }

    fn fail<T>(&self) -> Parsed<T> {
        Err(format!("syntax error near token {}", self.at))
    }

    fn expect(&mut self, wanted: Token) -> Parsed<()> {
        if self.accept(wanted) {
            Ok(())
        } else {
            self.fail()
        }
    }

    fn name(&mut self) -> Parsed<Name> {
        match self.next() {
            Token::Name(name) => Ok(name.into()),
            _ => self.fail(),
        }
    }

    /// Items between commas, and the closing parenthesis.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(Token::Symbol(b',')) {
            items.push(item(self)?);
        }
        self.expect(Token::Symbol(b')'))?;
        Ok(items)
    }

    fn before(&mut self, closer: Token) -> Parsed<Expr> {
        let e = self.expr()?;
        self.expect(closer)?;
        Ok(e)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        Ok(match self.next() {
            Token::Number(n) => Constant(n),
            Token::Name(name) if self.accept(Token::Symbol(b'(')) => Call(name.into(), self.list(Self::expr)?),
            Token::Name(name) => Variable(name.into()),
            Token::Symbol(b'(') => self.before(Token::Symbol(b')'))?,
            Token::If => {
                Choice(self.before(Token::Then)?.into(), self.before(Token::Else)?.into(), self.expr()?.into())
            }
            Token::Let => {
                let name = self.name()?;
                self.expect(Token::Symbol(b'='))?;
                Bind(name, self.before(Token::In)?.into(), self.expr()?.into())
            }
            _ => return self.fail(),
        })
    }

    fn above(&mut self, floor: u8) -> Parsed<Expr> {
        let mut left = self.operand()?;
        while let Some((op, power)) = infix(self.tokens[self.at]).filter(|&(_, power)| power > floor) {
            self.at += 1;
            left = Binary(op, left.into(), self.above(power)?.into());
        }
        Ok(left)
    }

    fn expr(&mut self) -> Parsed<Expr> {
        self.above(0)
    }

    fn functions(mut self) -> Parsed<Vec<Function>> {
        let mut functions = Vec::new();
        while self.accept(Token::Fn) {
            let name = self.name()?;
            self.expect(Token::Symbol(b'('))?;
            let parameters = self.list(Self::name)?;
            self.expect(Token::Symbol(b'='))?;
            functions.push(Function { name, parameters, body: self.before(Token::Symbol(b';'))? });
        }
        self.expect(Token::End)?;
        Ok(functions)
    }
}

// The optimiser

fn size(e: &Expr) -> usize {
    match e {
        Constant(_) | Variable(_) => 1,
        Binary(_, a, b) | Bind(_, a, b) => 1 + size(a) + size(b),
        Choice(test, yes, no) => 1 + size(test) + size(yes) + size(no),
        Call(_, arguments) => 1 + arguments.iter().map(size).sum::<usize>(),
    }
}

struct Inliner<'a> {
    small: &'a HashMap<Name, Function>,
    names_made: &'a mut usize,
}

impl Inliner<'_> {
    fn fresh(&mut self) -> Name {
        *self.names_made += 1;
        format!("t{}", self.names_made).into()
    }

    /// Inlines small functions, and gives every bound variable a name of its own.
    fn expand(&mut self, e: &Expr, names: &Env<Name>) -> Expr {
        match e {
            Constant(n) => Constant(*n),
            Variable(name) => Variable(names.get(name).unwrap_or(name).clone()),
            Binary(op, a, b) => Binary(*op, self.expand(a, names).into(), self.expand(b, names).into()),
            Choice(test, yes, no) => {
                Choice(self.expand(test, names).into(), self.expand(yes, names).into(), self.expand(no, names).into())
            }
            Bind(old, value, body) => {
                let name = self.fresh();
                let inner = names.with(old, name.clone());
                Bind(name, self.expand(value, names).into(), self.expand(body, &inner).into())
            }
            Call(name, arguments) => match self.small.get(name) {
                Some(f) => self.inline(&f.body, &f.parameters, arguments, names, Env::EMPTY),
                None => Call(name.clone(), arguments.iter().map(|argument| self.expand(argument, names)).collect()),
            },
        }
    }

    fn inline(
        &mut self,
        body: &Expr,
        parameters: &[Name],
        values: &[Expr],
        outer: &Env<Name>,
        inner: Env<Name>,
    ) -> Expr {
        let ([parameter, parameters @ ..], [value, values @ ..]) = (parameters, values) else {
            return self.expand(body, &inner);
        };
        let name = self.fresh();
        let inner = inner.with(parameter, name.clone());
        Bind(name, self.expand(value, outer).into(), self.inline(body, parameters, values, outer, inner).into())
    }
}

fn fold_binary(op: Operator, a: Expr, b: Expr) -> Expr {
    match (op, a, b) {
        (_, Constant(x), Constant(y)) => Constant(apply(op, x, y)),
        (Add | Subtract, e, Constant(0)) | (Add, Constant(0), e) => e,
        (Multiply, e, Constant(1)) | (Multiply, Constant(1), e) => e,
        (Multiply | And, _, Constant(0)) | (Multiply | And, Constant(0), _) => Constant(0),
        (Subtract | Less, Variable(x), Variable(y)) if x == y => Constant(0),
        (_, a, b) => Binary(op, a.into(), b.into()),
    }
}

/// Propagates constants and copies, and works out what they decide.
fn simplify(e: &Expr, known: &Env<Expr>) -> Expr {
    match e {
        Constant(n) => Constant(*n),
        Variable(name) => known.get(name).unwrap_or(e).clone(),
        Binary(op, a, b) => fold_binary(*op, simplify(a, known), simplify(b, known)),
        Call(name, arguments) => Call(name.clone(), arguments.iter().map(|e| simplify(e, known)).collect()),
        Choice(test, yes, no) => match simplify(test, known) {
            Constant(n) => simplify(if n != 0 { yes } else { no }, known),
            test => Choice(test.into(), simplify(yes, known).into(), simplify(no, known).into()),
        },
        Bind(name, value, body) => match simplify(value, known) {
            atom @ (Constant(_) | Variable(_)) => simplify(body, &known.with(name, atom)),
            value => Bind(name.clone(), value.into(), simplify(body, known).into()),
        },
    }
}

/// Drops the bindings that nothing reads, and adds the variables that are read to `used`.
fn prune<'a>(e: &'a Expr, used: &mut HashSet<&'a str>) -> Expr {
    match e {
        Constant(n) => Constant(*n),
        Variable(name) => {
            used.insert(name);
            e.clone()
        }
        Binary(op, a, b) => Binary(*op, prune(a, used).into(), prune(b, used).into()),
        Choice(test, yes, no) => Choice(prune(test, used).into(), prune(yes, used).into(), prune(no, used).into()),
        Call(name, arguments) => Call(name.clone(), arguments.iter().map(|e| prune(e, used)).collect()),
        Bind(name, value, body) => {
            let body = prune(body, used);
            if used.contains(&**name) {
                Bind(name.clone(), prune(value, used).into(), body.into())
            } else {
                body
            }
        }
    }
}

fn optimise(functions: Vec<Function>, names_made: &mut usize) -> Vec<Function> {
    let mut small = HashMap::new();
    let improve = |f: Function| {
        let expanded = Inliner { small: &small, names_made }.expand(&f.body, &Env::EMPTY);
        let body = prune(&simplify(&expanded, &Env::EMPTY), &mut HashSet::new());
        let better = Function { body, ..f };
        if size(&better.body) <= INLINE_LIMIT {
            small.insert(better.name.clone(), better.clone());
        }
        better
    };
    functions.into_iter().map(improve).collect()
}

// Code generation

#[derive(Default)]
struct Program {
    code: Vec<Instruction>,
    addresses: HashMap<Name, usize>,
}

impl Program {
    /// Adds code that pushes the value of `e` on a frame that holds `depth` values.
    fn emit(&mut self, e: &Expr, slots: &Env<usize>, depth: usize) {
        match e {
            Constant(n) => self.code.push(Instruction::Push(*n)),
            Variable(name) => self.code.push(Instruction::Load(*slots.get(name).expect("a bound variable"))),
            Binary(op, a, b) => {
                self.emit(a, slots, depth);
                self.emit(b, slots, depth + 1);
                self.code.push(Instruction::Apply(*op));
            }
            Bind(name, value, body) => {
                self.emit(value, slots, depth);
                self.emit(body, &slots.with(name, depth), depth + 1);
                self.code.push(Instruction::Slide);
            }
            Choice(test, yes, no) => {
                self.emit(test, slots, depth);
                let branch = self.code.len();
                self.code.push(Instruction::JumpIfZero(0));
                self.emit(yes, slots, depth);
                let skip = self.code.len();
                self.code.push(Instruction::Jump(0));
                self.code[branch] = Instruction::JumpIfZero(self.code.len());
                self.emit(no, slots, depth);
                self.code[skip] = Instruction::Jump(self.code.len());
            }
            Call(name, arguments) => {
                for (i, argument) in arguments.iter().enumerate() {
                    self.emit(argument, slots, depth + i);
                }
                self.code.push(Instruction::Invoke(self.addresses[name], arguments.len() as u32));
            }
        }
    }
}

fn assemble(functions: &[Function]) -> Program {
    let mut out = Program::default();
    for f in functions {
        out.addresses.insert(f.name.clone(), out.code.len());
        let slots = f.parameters.iter().enumerate().fold(Env::EMPTY, |slots, (i, name)| slots.with(name, i));
        out.emit(&f.body, &slots, f.parameters.len());
        out.code.push(Instruction::Return);
    }
    out
}

// The machine

/// Runs the function at `pc`, whose arguments are on the stack from `base` up to, but without, `top`.
fn run(code: &[Instruction], stack: &mut [i64], mut pc: usize, base: usize, mut top: usize) -> i64 {
    loop {
        pc += 1;
        match code[pc - 1] {
            Instruction::Push(n) => {
                stack[top] = n;
                top += 1;
            }
            Instruction::Load(slot) => {
                stack[top] = stack[base + slot];
                top += 1;
            }
            Instruction::Apply(op) => {
                top -= 1;
                stack[top - 1] = apply(op, stack[top - 1], stack[top]);
            }
            Instruction::Slide => {
                top -= 1;
                stack[top - 1] = stack[top];
            }
            Instruction::Jump(target) => pc = target,
            Instruction::JumpIfZero(target) => {
                top -= 1;
                if stack[top] == 0 {
                    pc = target;
                }
            }
            Instruction::Invoke(address, count) => {
                let first = top - count as usize;
                stack[first] = run(code, stack, address, first, top);
                top = first + 1;
            }
            Instruction::Return => return stack[top - 1],
        }
    }
}

fn total_size(functions: &[Function]) -> usize {
    functions.iter().map(|f| size(&f.body)).sum()
}

fn argument(position: usize) -> usize {
    std::env::args().nth(position).and_then(|text| text.parse().ok()).expect("a number")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut random = Random { seed: 1 };
    let source = generate(argument(1), &mut random)?;
    let tokens = lex(&source);
    println!("{} tokens", tokens.len());
    let parsed = Parser { tokens, at: 0 }.functions()?;
    println!("{} nodes parsed", total_size(&parsed));
    let mut names_made = 0;
    let functions = optimise(parsed, &mut names_made);
    let program = assemble(&functions);
    println!("{} nodes optimised, {names_made} names, {} instructions", total_size(&functions), program.code.len());
    let (mut stack, rounds, mut checksum) = (vec![0; 1000], argument(2), 0);
    for f in &functions {
        let (address, count) = (program.addresses[&f.name], f.parameters.len());
        for _ in 0..rounds {
            stack[..count].fill_with(|| random.below(1000) as i64);
            checksum = (checksum * 31 + run(&program.code, &mut stack, address, 0, count)) % 1000000007;
        }
    }
    println!("checksum {checksum}");
    Ok(())
}

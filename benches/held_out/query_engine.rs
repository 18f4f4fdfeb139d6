//! Twin of query_engine.lam: filters, hash joins, grouping and sorting, run on the tables of a wholesaler.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use Expression::{Choice, Column, Contains, Literal};
use Value::{Int, Null, Real, Text};

#[derive(Clone, PartialEq)]
enum Value {
    Null,
    Int(i64),
    Real(f64),
    Text(Rc<str>),
}

// No table holds a NaN.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Null => {}
            Int(n) => n.hash(state),
            Real(x) => x.to_bits().hash(state),
            Text(text) => text.hash(state),
        }
    }
}

type Name = &'static str;
type Row = Vec<Value>;

struct Table {
    columns: Vec<Name>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Less,
    Equal,
    And,
}

#[derive(Clone)]
enum Expression {
    Column(Name),
    Literal(Value),
    Binary(Box<Expression>, Operator, Box<Expression>),
    Contains(Box<Expression>, &'static str),
    Choice(Box<Expression>, Box<Expression>, Box<Expression>),
}

#[derive(Clone, Copy)]
enum Summary {
    Count,
    Sum,
    Mean,
    Greatest,
}

#[derive(Clone, Copy, PartialEq)]
enum JoinKind {
    Inner,
    Outer,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Ascending,
    Descending,
}

#[derive(Clone)]
struct Aggregate {
    name: Name,
    kind: Summary,
    argument: Expression,
}

#[derive(Clone)]
struct Accumulator {
    count: i64,
    total: Value,
}

#[derive(Clone)]
enum Plan {
    Scan(Rc<Table>),
    Filter(Box<Plan>, Expression),
    Project(Box<Plan>, Vec<(Name, Expression)>),
    Join(JoinKind, Box<Plan>, Name, Box<Plan>, Name),
    Group(Box<Plan>, Vec<Name>, Vec<Aggregate>),
    Sort(Box<Plan>, Vec<(Name, Direction)>),
}

/// A plan that is ready to run: `each` lends its rows to a consumer.
struct Stream {
    columns: Vec<Name>,
    each: Box<dyn Fn(&mut dyn FnMut(&[Value]))>,
}

// Values and expressions

fn to_real(value: &Value) -> f64 {
    match value {
        Int(n) => *n as f64,
        Real(x) => *x,
        _ => panic!("not a number"),
    }
}

fn is_true(value: &Value) -> bool {
    matches!(value, Int(n) if *n != 0)
}

fn order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Null, Null) => Ordering::Equal,
        (Null, _) => Ordering::Less,
        (_, Null) => Ordering::Greater,
        (Int(x), Int(y)) => x.cmp(y),
        (Text(x), Text(y)) => x.cmp(y),
        _ => to_real(a).total_cmp(&to_real(b)),
    }
}

fn apply(op: Operator, a: &Value, b: &Value) -> Value {
    match (op, a, b) {
        (_, Null, _) | (_, _, Null) => Null,
        (Operator::Add, Int(x), Int(y)) => Int(x + y),
        (Operator::Subtract, Int(x), Int(y)) => Int(x - y),
        (Operator::Multiply, Int(x), Int(y)) => Int(x * y),
        (Operator::Add, ..) => Real(to_real(a) + to_real(b)),
        (Operator::Subtract, ..) => Real(to_real(a) - to_real(b)),
        (Operator::Multiply, ..) => Real(to_real(a) * to_real(b)),
        (Operator::Less, ..) => Int(order(a, b).is_lt().into()),
        (Operator::Equal, ..) => Int(order(a, b).is_eq().into()),
        (Operator::And, ..) => Int((is_true(a) && is_true(b)).into()),
    }
}

fn position(columns: &[Name], name: Name) -> usize {
    columns.iter().position(|column| *column == name).unwrap_or_else(|| panic!("no column {}", name))
}

/// Looks up the column names once, and gives a function of a row.
fn bind(columns: &[Name], expression: Expression) -> Box<dyn Fn(&[Value]) -> Value> {
    match expression {
        Column(name) => {
            let index = position(columns, name);
            Box::new(move |row| row[index].clone())
        }
        Literal(value) => Box::new(move |_| value.clone()),
        Expression::Binary(left, op, right) => {
            let (a, b) = (bind(columns, *left), bind(columns, *right));
            Box::new(move |row| apply(op, &a(row), &b(row)))
        }
        Contains(subject, part) => {
            let get = bind(columns, *subject);
            Box::new(move |row| match get(row) {
                Text(text) => Int(text.contains(part).into()),
                _ => Null,
            })
        }
        Choice(condition, yes, no) => {
            let (holds, a, b) = (bind(columns, *condition), bind(columns, *yes), bind(columns, *no));
            Box::new(move |row| if is_true(&holds(row)) { a(row) } else { b(row) })
        }
    }
}

impl Accumulator {
    fn add(&mut self, kind: Summary, value: Value) {
        if value == Null {
            return;
        }
        self.count += 1;
        match kind {
            Summary::Sum | Summary::Mean if self.count == 1 => self.total = value,
            Summary::Sum | Summary::Mean => self.total = apply(Operator::Add, &self.total, &value),
            Summary::Greatest if order(&value, &self.total).is_gt() => self.total = value,
            Summary::Greatest | Summary::Count => {}
        }
    }

    fn outcome(self, kind: Summary) -> Value {
        match kind {
            Summary::Count => Int(self.count),
            Summary::Mean if self.count > 0 => Real(to_real(&self.total) / self.count as f64),
            _ => self.total,
        }
    }
}

// Operators

fn stream(columns: Vec<Name>, each: impl Fn(&mut dyn FnMut(&[Value])) + 'static) -> Stream {
    Stream { columns, each: Box::new(each) }
}

fn filter(input: Stream, condition: Expression) -> Stream {
    let holds = bind(&input.columns, condition);
    stream(input.columns.clone(), move |emit| {
        (input.each)(&mut |row| {
            if is_true(&holds(row)) {
                emit(row)
            }
        })
    })
}

fn project(input: Stream, outputs: Vec<(Name, Expression)>) -> Stream {
    let (columns, getters): (_, Vec<_>) = outputs.into_iter().map(|(name, e)| (name, bind(&input.columns, e))).unzip();
    stream(columns, move |emit| (input.each)(&mut |row| emit(&getters.iter().map(|get| get(row)).collect::<Row>())))
}

fn join(kind: JoinKind, left: Stream, left_key: Name, right: Stream, right_key: Name) -> Stream {
    let (probe, build) = (position(&left.columns, left_key), position(&right.columns, right_key));
    let padding = vec![Null; right.columns.len()];
    stream([&left.columns[..], &right.columns].concat(), move |emit| {
        let mut index: HashMap<Value, Vec<Row>> = HashMap::new();
        (right.each)(&mut |row| index.entry(row[build].clone()).or_default().push(row.to_vec()));
        (left.each)(&mut |row| match index.get(&row[probe]) {
            Some(partners) => partners.iter().rev().for_each(|partner| emit(&[row, partner].concat())),
            None if kind == JoinKind::Outer => emit(&[row, &padding].concat()),
            None => {}
        });
    })
}

fn group(input: Stream, keys: Vec<Name>, aggregates: Vec<Aggregate>) -> Stream {
    let positions: Vec<usize> = keys.iter().map(|key| position(&input.columns, key)).collect();
    let columns = keys.into_iter().chain(aggregates.iter().map(|a| a.name)).collect();
    let summaries: Vec<_> = aggregates.into_iter().map(|a| (a.kind, bind(&input.columns, a.argument))).collect();
    stream(columns, move |emit| {
        let mut numbers: HashMap<Row, usize> = HashMap::new();
        let mut groups: Vec<(Row, Vec<Accumulator>)> = Vec::new();
        (input.each)(&mut |row| {
            let key = positions.iter().map(|&i| row[i].clone()).collect();
            let number = *numbers.entry(key).or_insert_with_key(|key| {
                groups.push((key.clone(), vec![Accumulator { count: 0, total: Null }; summaries.len()]));
                groups.len() - 1
            });
            for (state, (kind, argument)) in groups[number].1.iter_mut().zip(&summaries) {
                state.add(*kind, argument(row));
            }
        });
        for (mut row, states) in groups {
            row.extend(states.into_iter().zip(&summaries).map(|(state, (kind, _))| state.outcome(*kind)));
            emit(&row);
        }
    })
}

fn sort(input: Stream, keys: Vec<(Name, Direction)>) -> Stream {
    let criteria: Vec<_> = keys.into_iter().map(|(name, way)| (position(&input.columns, name), way)).collect();
    let by_keys = move |a: &Row, b: &Row| {
        for &(i, way) in &criteria {
            let sign = order(&a[i], &b[i]);
            if sign.is_ne() {
                return if way == Direction::Ascending { sign } else { sign.reverse() };
            }
        }
        Ordering::Equal
    };
    stream(input.columns.clone(), move |emit| {
        let mut rows = Vec::new();
        (input.each)(&mut |row| rows.push(row.to_vec()));
        rows.sort_by(&by_keys);
        rows.iter().for_each(|row| emit(row));
    })
}

fn prepare(plan: Plan) -> Stream {
    match plan {
        Plan::Scan(table) => stream(table.columns.clone(), move |emit| table.rows.iter().for_each(|row| emit(row))),
        Plan::Filter(input, condition) => filter(prepare(*input), condition),
        Plan::Project(input, outputs) => project(prepare(*input), outputs),
        Plan::Join(kind, left, left_key, right, right_key) => {
            join(kind, prepare(*left), left_key, prepare(*right), right_key)
        }
        Plan::Group(input, keys, aggregates) => group(prepare(*input), keys, aggregates),
        Plan::Sort(input, keys) => sort(prepare(*input), keys),
    }
}

// The data and the queries

struct Random(i64);

impl Random {
    fn below(&mut self, bound: i64) -> i64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % bound
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as i64) as usize].clone()
    }
}

const COUNTRIES: [&str; 8] = ["Brazil", "Canada", "Egypt", "France", "India", "Japan", "Kenya", "Peru"];
const MATERIALS: [&str; 6] = ["brass", "copper", "nickel", "oak", "rubber", "steel"];
const SHAPES: [&str; 7] = ["bolt", "bracket", "hinge", "pipe", "valve", "washer", "wheel"];
const CARRIERS: [&str; 4] = ["air", "rail", "road", "sea"];

fn generate(columns: &'static str, count: i64, make: impl FnMut(i64) -> Row) -> Box<Plan> {
    Box::new(Plan::Scan(Rc::new(Table { columns: columns.split(' ').collect(), rows: (0..count).map(make).collect() })))
}

fn binary(left: Expression, op: Operator, right: Expression) -> Expression {
    Expression::Binary(left.into(), op, right.into())
}

fn queries(size: i64) -> Vec<(Name, Plan)> {
    use {Direction::*, JoinKind::*, Operator::*, Plan::*, Summary::*};
    let mut random = Random(1);
    let countries = COUNTRIES.map(|name| Text(name.into()));
    let carrier_names = CARRIERS.map(|name| Text(name.into()));
    let customers = generate("customer name country", size, |id| {
        vec![Int(id), Text(format!("Customer {}", random.below(1000000)).into()), random.pick(&countries)]
    });
    let parts = generate("part title cost", size, |id| {
        let title = format!("{} {} {}", random.pick(&MATERIALS), random.pick(&SHAPES), random.below(50));
        vec![Int(id), Text(title.into()), Int(1 + random.below(90))]
    });
    let orders =
        generate("order buyer day", size * 5, |id| vec![Int(id), Int(random.below(size)), Int(random.below(730))]);
    let lines = generate("in_order item quantity price discount carrier", size * 20, |id| {
        let (item, quantity) = (Int(random.below(size)), Int(1 + random.below(40)));
        let price = Real((500 + random.below(15000)) as f64 / 100.0);
        let discount = if random.below(3) == 0 { Real(random.below(20) as f64 / 100.0) } else { Null };
        vec![Int(id / 4), item, quantity, price, discount, random.pick(&carrier_names)]
    });

    let gross = binary(Column("quantity"), Multiply, Column("price"));
    let discounted = binary(Literal(Int(0)), Less, Column("discount"));
    let reduced = binary(gross.clone(), Multiply, binary(Literal(Int(1)), Subtract, Column("discount")));
    let net = Choice(discounted.into(), reduced.into(), gross.into());
    let revenue = Aggregate { name: "revenue", kind: Sum, argument: net.clone() };

    let rebate = Aggregate { name: "rebate", kind: Mean, argument: Column("discount") };
    let carriers = Group(lines.clone(), vec!["carrier"], vec![revenue.clone(), rebate]);

    let early = Filter(orders.clone(), binary(Column("day"), Less, Literal(Int(365))));
    let buyers = Join(Inner, early.into(), "buyer", customers.clone(), "customer");
    let sales = Join(Inner, lines.clone(), "in_order", buyers.into(), "order");
    let markets = Group(sales.into(), vec!["country", "carrier"], vec![revenue.clone()]);

    let activity = Group(
        Join(Outer, customers, "customer", orders, "buyer").into(),
        vec!["customer", "name"],
        vec![
            Aggregate { name: "orders", kind: Count, argument: Column("order") },
            Aggregate { name: "latest", kind: Greatest, argument: Column("day") },
        ],
    );

    let by_air = binary(Column("carrier"), Equal, Literal(Text("air".into())));
    let wanted = binary(by_air, And, Contains(Column("title").into(), "er "));
    let margins = Project(
        Filter(Join(Inner, lines.clone(), "item", parts, "part").into(), wanted).into(),
        vec![
            ("title", Column("title")),
            ("margin", binary(net, Subtract, binary(Column("quantity"), Multiply, Column("cost")))),
        ],
    );

    let baskets = Group(lines, vec!["in_order"], vec![revenue]);
    vec![
        ("carriers", Sort(carriers.into(), vec![("carrier", Ascending)])),
        ("markets", Sort(markets.into(), vec![("country", Ascending), ("revenue", Descending)])),
        ("activity", Sort(activity.into(), vec![("orders", Descending), ("name", Ascending)])),
        ("margins", Sort(margins.into(), vec![("title", Ascending), ("margin", Descending)])),
        ("baskets", Filter(baskets.into(), binary(Literal(Int(9000)), Less, Column("revenue")))),
    ]
}

fn mix(sum: i64, n: i64) -> i64 {
    (sum * 31 + n) & 0xffffffff
}

fn digest(sum: i64, value: &Value) -> i64 {
    match value {
        Null => mix(sum, 7),
        Int(n) => mix(sum, *n),
        Real(x) => mix(sum, (x * 100.0) as i64),
        Text(text) => text.bytes().fold(sum, |sum, c| mix(sum, c.into())),
    }
}

fn main() {
    let size = std::env::args().nth(1).and_then(|text| text.parse().ok()).expect("a size");
    for (name, query) in queries(size) {
        let (mut count, mut sum) = (0, 0);
        (prepare(query).each)(&mut |row| {
            count += 1;
            sum = row.iter().fold(sum, digest);
        });
        println!("{name}: {count} rows, checksum {sum}");
    }
}

// Twin of query_engine.lam: filters, hash joins, grouping and sorting, run on the tables of a wholesaler.
package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type valueKind uint8

const (
	nullKind valueKind = iota
	intKind
	realKind
	textKind
)

// A value holds an integer or the bits of a float in number. The zero value is null.
type value struct {
	kind   valueKind
	number int
	text   string
}

type row []value

func intValue(n int) value      { return value{kind: intKind, number: n} }
func realValue(x float64) value { return value{kind: realKind, number: int(math.Float64bits(x))} }
func textValue(s string) value  { return value{kind: textKind, text: s} }

type operator int

const (
	add operator = iota
	subtract
	multiply
	less
	equal
	and
)

// An expression looks up its column names once, and gives a function of a row.
type expression interface {
	bind(columns []string) func(row) value
}

type column string
type literal value
type operation struct {
	left  expression
	op    operator
	right expression
}
type contains struct {
	subject expression
	part    string
}
type choice struct{ condition, yes, no expression }

type summary int

const (
	countOf summary = iota
	sumOf
	meanOf
	greatestOf
)

type aggregate struct {
	name     string
	kind     summary
	argument expression
}

type accumulator struct {
	count int
	total value
}

// A stream is a plan that is ready to run: each hands its rows to a consumer.
type stream struct {
	columns []string
	each    func(emit func(row))
}

type plan interface{ prepare() stream }

// Values and expressions

func (v value) toReal() float64 {
	switch v.kind {
	case intKind:
		return float64(v.number)
	case realKind:
		return math.Float64frombits(uint64(v.number))
	}
	panic("not a number")
}

func truth(holds bool) value {
	if holds {
		return intValue(1)
	}
	return intValue(0)
}

func (v value) isTrue() bool { return v.kind == intKind && v.number != 0 }

func order(a, b value) int {
	switch {
	case a.kind == nullKind || b.kind == nullKind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == intKind && b.kind == intKind:
		return cmp.Compare(a.number, b.number)
	case a.kind == textKind && b.kind == textKind:
		return strings.Compare(a.text, b.text)
	}
	return cmp.Compare(a.toReal(), b.toReal())
}

func arithmetic[T int | float64](op operator, x, y T) T {
	switch op {
	case add:
		return x + y
	case subtract:
		return x - y
	}
	return x * y
}

func apply(op operator, a, b value) value {
	switch {
	case a.kind == nullKind || b.kind == nullKind:
		return value{}
	case op == less:
		return truth(order(a, b) < 0)
	case op == equal:
		return truth(order(a, b) == 0)
	case op == and:
		return truth(a.isTrue() && b.isTrue())
	case a.kind == intKind && b.kind == intKind:
		return intValue(arithmetic(op, a.number, b.number))
	}
	return realValue(arithmetic(op, a.toReal(), b.toReal()))
}

func position(columns []string, name string) int {
	index := slices.Index(columns, name)
	if index < 0 {
		panic("no column " + name)
	}
	return index
}

func (e column) bind(columns []string) func(row) value {
	index := position(columns, string(e))
	return func(r row) value { return r[index] }
}

func (e literal) bind([]string) func(row) value {
	return func(row) value { return value(e) }
}

func (e operation) bind(columns []string) func(row) value {
	a, b := e.left.bind(columns), e.right.bind(columns)
	return func(r row) value { return apply(e.op, a(r), b(r)) }
}

func (e contains) bind(columns []string) func(row) value {
	get := e.subject.bind(columns)
	return func(r row) value {
		if v := get(r); v.kind == textKind {
			return truth(strings.Contains(v.text, e.part))
		}
		return value{}
	}
}

func (e choice) bind(columns []string) func(row) value {
	holds, a, b := e.condition.bind(columns), e.yes.bind(columns), e.no.bind(columns)
	return func(r row) value {
		if holds(r).isTrue() {
			return a(r)
		}
		return b(r)
	}
}

func (state *accumulator) accumulate(kind summary, v value) {
	if v.kind == nullKind {
		return
	}
	state.count++
	switch kind {
	case sumOf, meanOf:
		if state.count > 1 {
			v = apply(add, state.total, v)
		}
		state.total = v
	case greatestOf:
		if order(v, state.total) > 0 {
			state.total = v
		}
	}
}

func (state *accumulator) outcome(kind summary) value {
	switch {
	case kind == countOf:
		return intValue(state.count)
	case kind == meanOf && state.count > 0:
		return realValue(state.total.toReal() / float64(state.count))
	}
	return state.total
}

// Operators

type scan struct {
	columns []string
	rows    []row
}

func (p scan) prepare() stream {
	return stream{p.columns, func(emit func(row)) {
		for _, r := range p.rows {
			emit(r)
		}
	}}
}

type filter struct {
	input     plan
	condition expression
}

func (p filter) prepare() stream {
	input := p.input.prepare()
	holds := p.condition.bind(input.columns)
	return stream{input.columns, func(emit func(row)) {
		input.each(func(r row) {
			if holds(r).isTrue() {
				emit(r)
			}
		})
	}}
}

type output struct {
	name    string
	formula expression
}

type project struct {
	input   plan
	outputs []output
}

func (p project) prepare() stream {
	input := p.input.prepare()
	var columns []string
	var getters []func(row) value
	for _, o := range p.outputs {
		columns = append(columns, o.name)
		getters = append(getters, o.formula.bind(input.columns))
	}
	return stream{columns, func(emit func(row)) {
		input.each(func(r row) {
			result := make(row, len(getters))
			for i, get := range getters {
				result[i] = get(r)
			}
			emit(result)
		})
	}}
}

type joinKind int

const (
	inner joinKind = iota
	outer
)

type join struct {
	kind     joinKind
	left     plan
	leftKey  string
	right    plan
	rightKey string
}

func (p join) prepare() stream {
	left, right := p.left.prepare(), p.right.prepare()
	probe, build := position(left.columns, p.leftKey), position(right.columns, p.rightKey)
	padding := make(row, len(right.columns))
	return stream{slices.Concat(left.columns, right.columns), func(emit func(row)) {
		index := map[value][]row{}
		right.each(func(r row) { index[r[build]] = append(index[r[build]], r) })
		left.each(func(r row) {
			partners := index[r[probe]]
			for _, partner := range slices.Backward(partners) {
				emit(slices.Concat(r, partner))
			}
			if len(partners) == 0 && p.kind == outer {
				emit(slices.Concat(r, padding))
			}
		})
	}}
}

type group struct {
	input      plan
	keys       []string
	aggregates []aggregate
}

type bucket struct {
	key    row
	states []accumulator
}

// encode adds a value to a map key, since a slice cannot be one.
func (v value) encode(key []byte) []byte {
	key = binary.AppendVarint(append(key, byte(v.kind)), int64(v.number))
	return append(append(key, v.text...), 0)
}

func (p group) prepare() stream {
	input, columns := p.input.prepare(), slices.Clone(p.keys)
	var positions []int
	for _, key := range p.keys {
		positions = append(positions, position(input.columns, key))
	}
	var arguments []func(row) value
	for _, a := range p.aggregates {
		columns = append(columns, a.name)
		arguments = append(arguments, a.argument.bind(input.columns))
	}
	return stream{columns, func(emit func(row)) {
		groups := map[string]*bucket{}
		var inOrder []*bucket
		var encoded []byte
		input.each(func(r row) {
			encoded = encoded[:0]
			for _, i := range positions {
				encoded = r[i].encode(encoded)
			}
			b := groups[string(encoded)]
			if b == nil {
				b = &bucket{make(row, 0, len(columns)), make([]accumulator, len(arguments))}
				for _, i := range positions {
					b.key = append(b.key, r[i])
				}
				groups[string(encoded)] = b
				inOrder = append(inOrder, b)
			}
			for i, get := range arguments {
				b.states[i].accumulate(p.aggregates[i].kind, get(r))
			}
		})
		for _, b := range inOrder {
			result := b.key
			for i, a := range p.aggregates {
				result = append(result, b.states[i].outcome(a.kind))
			}
			emit(result)
		}
	}}
}

const ascending, descending = 1, -1

type sortKey struct {
	name      string
	direction int
}

type sorted struct {
	input plan
	keys  []sortKey
}

func (p sorted) prepare() stream {
	input := p.input.prepare()
	var positions []int
	for _, key := range p.keys {
		positions = append(positions, position(input.columns, key.name))
	}
	byKeys := func(a, b row) int {
		for k, i := range positions {
			if sign := order(a[i], b[i]); sign != 0 {
				return sign * p.keys[k].direction
			}
		}
		return 0
	}
	return stream{input.columns, func(emit func(row)) {
		var rows []row
		input.each(func(r row) { rows = append(rows, r) })
		slices.SortStableFunc(rows, byKeys)
		for _, r := range rows {
			emit(r)
		}
	}}
}

// The data and the queries

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

var countries = []string{"Brazil", "Canada", "Egypt", "France", "India", "Japan", "Kenya", "Peru"}
var materials = []string{"brass", "copper", "nickel", "oak", "rubber", "steel"}
var shapes = []string{"bolt", "bracket", "hinge", "pipe", "valve", "washer", "wheel"}
var carrierNames = []string{"air", "rail", "road", "sea"}

func pick(words []string) string { return words[random(len(words))] }

func generate(columns string, count int, makeRow func(int) row) plan {
	rows := make([]row, count)
	for id := range rows {
		rows[id] = makeRow(id)
	}
	return scan{strings.Fields(columns), rows}
}

type query struct {
	name string
	plan plan
}

func queries(size int) []query {
	customers := generate("customer name country", size, func(id int) row {
		return row{intValue(id), textValue("Customer " + strconv.Itoa(random(1000000))), textValue(pick(countries))}
	})
	parts := generate("part title cost", size, func(id int) row {
		title := fmt.Sprintf("%s %s %d", pick(materials), pick(shapes), random(50))
		return row{intValue(id), textValue(title), intValue(1 + random(90))}
	})
	orders := generate("order buyer day", size*5, func(id int) row {
		return row{intValue(id), intValue(random(size)), intValue(random(730))}
	})
	lines := generate("in_order item quantity price discount carrier", size*20, func(id int) row {
		item, quantity := intValue(random(size)), intValue(1+random(40))
		price, discount := realValue(float64(500+random(15000))/100), value{}
		if random(3) == 0 {
			discount = realValue(float64(random(20)) / 100)
		}
		return row{intValue(id / 4), item, quantity, price, discount, textValue(pick(carrierNames))}
	})

	gross := operation{column("quantity"), multiply, column("price")}
	discounted := operation{literal(intValue(0)), less, column("discount")}
	reduced := operation{gross, multiply, operation{literal(intValue(1)), subtract, column("discount")}}
	net := choice{discounted, reduced, gross}
	revenue := aggregate{"revenue", sumOf, net}

	carriers := group{lines, []string{"carrier"}, []aggregate{revenue, {"rebate", meanOf, column("discount")}}}

	early := filter{orders, operation{column("day"), less, literal(intValue(365))}}
	sales := join{inner, lines, "in_order", join{inner, early, "buyer", customers, "customer"}, "order"}
	markets := group{sales, []string{"country", "carrier"}, []aggregate{revenue}}

	activity := group{join{outer, customers, "customer", orders, "buyer"}, []string{"customer", "name"}, []aggregate{
		{"orders", countOf, column("order")},
		{"latest", greatestOf, column("day")},
	}}

	byAir := operation{column("carrier"), equal, literal(textValue("air"))}
	wanted := operation{byAir, and, contains{column("title"), "er "}}
	margins := project{filter{join{inner, lines, "item", parts, "part"}, wanted}, []output{
		{"title", column("title")},
		{"margin", operation{net, subtract, operation{column("quantity"), multiply, column("cost")}}},
	}}

	baskets := group{lines, []string{"in_order"}, []aggregate{revenue}}
	return []query{
		{"carriers", sorted{carriers, []sortKey{{"carrier", ascending}}}},
		{"markets", sorted{markets, []sortKey{{"country", ascending}, {"revenue", descending}}}},
		{"activity", sorted{activity, []sortKey{{"orders", descending}, {"name", ascending}}}},
		{"margins", sorted{margins, []sortKey{{"title", ascending}, {"margin", descending}}}},
		{"baskets", filter{baskets, operation{literal(intValue(9000)), less, column("revenue")}}},
	}
}

func mix(sum, n int) int { return (sum*31 + n) & 0xffffffff }

func digest(sum int, v value) int {
	switch v.kind {
	case nullKind:
		return mix(sum, 7)
	case intKind:
		return mix(sum, v.number)
	case realKind:
		return mix(sum, int(v.toReal()*100))
	}
	for _, c := range []byte(v.text) {
		sum = mix(sum, int(c))
	}
	return sum
}

func main() {
	for _, q := range queries(argument(1)) {
		count, sum := 0, 0
		q.plan.prepare().each(func(r row) {
			count++
			for _, v := range r {
				sum = digest(sum, v)
			}
		})
		fmt.Printf("%s: %d rows, checksum %d\n", q.name, count, sum)
	}
}

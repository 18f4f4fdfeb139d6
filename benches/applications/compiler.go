// Twin of compiler.lam: a compiler for a small functional language, and a stack machine that runs its code.
// Go has no persistent map, so an environment is an immutable AVL tree.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

// The kind of a symbol's token is the symbol itself.
type tokenKind byte

const (
	numberToken tokenKind = iota
	nameToken
	fnToken
	letToken
	inToken
	ifToken
	thenToken
	elseToken
	endToken
)

type token struct {
	kind   tokenKind
	number int32
	name   string
}

type operator byte

const (
	add operator = iota
	subtract
	multiply
	and
	less
)

type expr interface{ size() int }
type constant int
type variable struct{ name string }
type binary struct {
	op   operator
	a, b expr
}
type bind struct {
	name        string
	value, body expr
}
type choice struct{ test, yes, no expr }
type call struct {
	name      string
	arguments []expr
}

type function struct {
	name       string
	parameters []string
	body       expr
}

type opcode byte

const (
	push opcode = iota
	load
	operate
	slide
	jump
	jumpIfZero
	invoke
	leave
)

type instruction struct {
	code    opcode
	op      operator
	count   int32
	operand int
}

const inlineLimit = 12

// apply works on the language's integers, which have 24 bits and wrap.
func apply(op operator, a, b int) int {
	switch op {
	case add:
		return (a + b) & 0xffffff
	case subtract:
		return (a - b) & 0xffffff
	case multiply:
		return (a * b) & 0xffffff
	case and:
		return a & b
	}
	if a < b {
		return 1
	}
	return 0
}

// Environments

type env[V any] struct {
	left, right *env[V]
	key         string
	value       V
	levels      int
}

func (t *env[V]) height() int {
	if t == nil {
		return 0
	}
	return t.levels
}

func (t *env[V]) between(l, r *env[V]) *env[V] {
	return &env[V]{l, r, t.key, t.value, max(l.height(), r.height()) + 1}
}

func (t *env[V]) balanced(l, r *env[V]) *env[V] {
	switch {
	case l.height() > r.height()+1 && l.left.height() >= l.right.height():
		return l.between(l.left, t.between(l.right, r))
	case l.height() > r.height()+1:
		return l.right.between(l.between(l.left, l.right.left), t.between(l.right.right, r))
	case r.height() > l.height()+1 && r.right.height() >= r.left.height():
		return r.between(t.between(l, r.left), r.right)
	case r.height() > l.height()+1:
		return r.left.between(t.between(l, r.left.left), r.between(r.left.right, r.right))
	}
	return t.between(l, r)
}

func (t *env[V]) with(key string, value V) *env[V] {
	if t == nil {
		return &env[V]{nil, nil, key, value, 1}
	}
	switch strings.Compare(key, t.key) {
	case -1:
		return t.balanced(t.left.with(key, value), t.right)
	case 1:
		return t.balanced(t.left, t.right.with(key, value))
	}
	return &env[V]{t.left, t.right, key, value, t.levels}
}

func (t *env[V]) getOr(key string, fallback V) V {
	for t != nil {
		switch strings.Compare(key, t.key) {
		case -1:
			t = t.left
		case 1:
			t = t.right
		default:
			return t.value
		}
	}
	return fallback
}

// Source text

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }
func arity(number int) int { return 1 + number%3 }

// A function is in the layer number % 4, and calls only the layer below, so every call ends soon.
func writeExpr(out *strings.Builder, number, variables, depth int) {
	part := func(before string, variables int) {
		out.WriteString(before)
		writeExpr(out, number, variables, depth-1)
	}
	kinds := 100
	if depth == 0 {
		kinds = 15
	}
	switch kind := random(kinds); {
	case kind < 5:
		out.WriteString(strconv.Itoa(random(10)))
		return
	case kind < 15:
		fmt.Fprintf(out, "v%d", random(variables))
		return
	case kind < 40:
		part(fmt.Sprintf("(let v%d = ", variables), variables)
		part(" in\n  ", variables+1)
	case kind < 48:
		for _, before := range []string{"(if ", " < ", " then ", " else "} {
			part(before, variables)
		}
	case kind < 58 && number%4 > 0:
		callee := random(number/4+1)*4 + number%4 - 1
		part(fmt.Sprintf("f%d(", callee), variables)
		for range arity(callee) - 1 {
			part(", ", variables)
		}
	default:
		part("(", variables)
		for range 1 + random(2) {
			part(fmt.Sprintf(" %c ", "++-*&"[random(5)]), variables)
		}
	}
	out.WriteByte(')')
}

func generate(functions int) string {
	var out strings.Builder
	for number := range functions {
		parameters := make([]string, arity(number))
		for i := range parameters {
			parameters[i] = "v" + strconv.Itoa(i)
		}
		fmt.Fprintf(&out, "fn f%d(%s) = ", number, strings.Join(parameters, ", "))
		writeExpr(&out, number, arity(number), 2+number%4)
		out.WriteString(";\n")
	}
	return out.String()
}

// The lexer

func wordKind(word string) tokenKind {
	switch word {
	case "fn":
		return fnToken
	case "let":
		return letToken
	case "in":
		return inToken
	case "if":
		return ifToken
	case "then":
		return thenToken
	case "else":
		return elseToken
	}
	return nameToken
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool { return isDigit(c) || isLower(c) || 'A' <= c && c <= 'Z' }

func lex(source string) (tokens []token) {
	at := 0
	takeWhile := func(belongs func(byte) bool) string {
		start := at
		for at < len(source) && belongs(source[at]) {
			at++
		}
		return source[start:at]
	}
	for at < len(source) {
		switch c := source[at]; {
		case c == ' ' || c == '\n':
			at++
		case isDigit(c):
			number, err := strconv.Atoi(takeWhile(isDigit))
			if err != nil {
				panic(err)
			}
			tokens = append(tokens, token{kind: numberToken, number: int32(number)})
		case isLower(c):
			word := takeWhile(isAlnum)
			tokens = append(tokens, token{kind: wordKind(word), name: word})
		default:
			tokens = append(tokens, token{kind: tokenKind(c)})
			at++
		}
	}
	return append(tokens, token{kind: endToken})
}

// The parser

type parser struct {
	tokens []token
	at     int
}

func (p *parser) next() token        { p.at++; return p.tokens[p.at-1] }
func (p *parser) syntaxError() error { return fmt.Errorf("syntax error near token %d", p.at) }

func (p *parser) accept(wanted tokenKind) bool {
	if p.tokens[p.at].kind != wanted {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(wanted tokenKind) {
	if !p.accept(wanted) {
		panic(p.syntaxError())
	}
}

func (p *parser) name() string { p.expect(nameToken); return p.tokens[p.at-1].name }

// parseList reads items between commas, and the closing parenthesis.
func parseList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(',') {
		items = append(items, item())
	}
	p.expect(')')
	return items
}

func (p *parser) before(closer tokenKind) expr {
	e := p.expr()
	p.expect(closer)
	return e
}

func (p *parser) operand() expr {
	switch t := p.next(); t.kind {
	case numberToken:
		return constant(t.number)
	case nameToken:
		if p.accept('(') {
			return &call{t.name, parseList(p, p.expr)}
		}
		return &variable{t.name}
	case '(':
		return p.before(')')
	case ifToken:
		return &choice{p.before(thenToken), p.before(elseToken), p.expr()}
	case letToken:
		name := p.name()
		p.expect('=')
		return &bind{name, p.before(inToken), p.expr()}
	}
	panic(p.syntaxError())
}

// infix gives the operator that a token stands for, and how tightly it binds: 0 if it is no operator.
func infix(kind tokenKind) (op operator, power int) {
	switch kind {
	case '<':
		return less, 1
	case '&':
		return and, 2
	case '+':
		return add, 3
	case '-':
		return subtract, 3
	case '*':
		return multiply, 4
	}
	return 0, 0
}

func (p *parser) above(floor int) expr {
	left := p.operand()
	for {
		op, power := infix(p.tokens[p.at].kind)
		if power <= floor {
			return left
		}
		p.at++
		left = &binary{op, left, p.above(power)}
	}
}

func (p *parser) expr() expr { return p.above(0) }

func parse(tokens []token) (functions []function) {
	p := &parser{tokens: tokens}
	for p.accept(fnToken) {
		name := p.name()
		p.expect('(')
		parameters := parseList(p, p.name)
		p.expect('=')
		functions = append(functions, function{name, parameters, p.before(';')})
	}
	p.expect(endToken)
	return functions
}

// The optimiser

func (constant) size() int  { return 1 }
func (*variable) size() int { return 1 }
func (e *binary) size() int { return 1 + e.a.size() + e.b.size() }
func (e *bind) size() int   { return 1 + e.value.size() + e.body.size() }
func (e *choice) size() int { return 1 + e.test.size() + e.yes.size() + e.no.size() }

func (e *call) size() int {
	sum := 1
	for _, argument := range e.arguments {
		sum += argument.size()
	}
	return sum
}

func (e *call) mapped(f func(expr) expr) expr {
	arguments := make([]expr, len(e.arguments))
	for i, argument := range e.arguments {
		arguments[i] = f(argument)
	}
	return &call{e.name, arguments}
}

var namesMade = 0

func fresh() string { namesMade++; return "t" + strconv.Itoa(namesMade) }

// An inliner holds the functions that are small enough to inline.
type inliner map[string]function

// expand inlines small functions, and gives every bound variable a name of its own.
func (small inliner) expand(e expr, names *env[string]) expr {
	switch e := e.(type) {
	case *variable:
		return &variable{names.getOr(e.name, e.name)}
	case *binary:
		return &binary{e.op, small.expand(e.a, names), small.expand(e.b, names)}
	case *choice:
		return &choice{small.expand(e.test, names), small.expand(e.yes, names), small.expand(e.no, names)}
	case *bind:
		name := fresh()
		return &bind{name, small.expand(e.value, names), small.expand(e.body, names.with(e.name, name))}
	case *call:
		if f, found := small[e.name]; found {
			return small.inline(f.body, f.parameters, e.arguments, names, nil)
		}
		return e.mapped(func(argument expr) expr { return small.expand(argument, names) })
	}
	return e
}

func (small inliner) inline(body expr, parameters []string, arguments []expr, outer, inner *env[string]) expr {
	if len(parameters) == 0 {
		return small.expand(body, inner)
	}
	name := fresh()
	value := small.expand(arguments[0], outer)
	return &bind{name, value, small.inline(body, parameters[1:], arguments[1:], outer, inner.with(parameters[0], name))}
}

func sameVariable(a, b expr) bool {
	x, _ := a.(*variable)
	y, _ := b.(*variable)
	return x != nil && y != nil && x.name == y.name
}

func foldBinary(op operator, a, b expr) expr {
	x, xKnown := a.(constant)
	y, yKnown := b.(constant)
	switch {
	case xKnown && yKnown:
		return constant(apply(op, int(x), int(y)))
	case yKnown && (y == 0 && (op == add || op == subtract) || y == 1 && op == multiply):
		return a
	case xKnown && (x == 0 && op == add || x == 1 && op == multiply):
		return b
	case (op == multiply || op == and) && (xKnown && x == 0 || yKnown && y == 0):
		return constant(0)
	case (op == subtract || op == less) && sameVariable(a, b):
		return constant(0)
	}
	return &binary{op, a, b}
}

// simplify propagates constants and copies, and works out what they decide.
func simplify(e expr, known *env[expr]) expr {
	switch e := e.(type) {
	case *variable:
		return known.getOr(e.name, e)
	case *binary:
		return foldBinary(e.op, simplify(e.a, known), simplify(e.b, known))
	case *call:
		return e.mapped(func(argument expr) expr { return simplify(argument, known) })
	case *choice:
		test := simplify(e.test, known)
		if n, decided := test.(constant); !decided {
			return &choice{test, simplify(e.yes, known), simplify(e.no, known)}
		} else if n != 0 {
			return simplify(e.yes, known)
		}
		return simplify(e.no, known)
	case *bind:
		switch value := simplify(e.value, known); value.(type) {
		case constant, *variable:
			return simplify(e.body, known.with(e.name, value))
		default:
			return &bind{e.name, value, simplify(e.body, known)}
		}
	}
	return e
}

// prune drops the bindings that nothing reads, and adds the variables that are read to used.
func prune(e expr, used map[string]bool) expr {
	switch e := e.(type) {
	case *variable:
		used[e.name] = true
	case *binary:
		return &binary{e.op, prune(e.a, used), prune(e.b, used)}
	case *choice:
		return &choice{prune(e.test, used), prune(e.yes, used), prune(e.no, used)}
	case *call:
		return e.mapped(func(argument expr) expr { return prune(argument, used) })
	case *bind:
		body := prune(e.body, used)
		if !used[e.name] {
			return body
		}
		return &bind{e.name, prune(e.value, used), body}
	}
	return e
}

func optimise(functions []function) (better []function) {
	small := inliner{}
	for _, f := range functions {
		f.body = prune(simplify(small.expand(f.body, nil), nil), map[string]bool{})
		if f.body.size() <= inlineLimit {
			small[f.name] = f
		}
		better = append(better, f)
	}
	return better
}

// Code generation

type program struct {
	code      []instruction
	addresses map[string]int
}

// add gives the address of the new instruction.
func (out *program) add(i instruction) int {
	out.code = append(out.code, i)
	return len(out.code) - 1
}

// emit adds code that pushes the value of e on a frame that holds depth values.
func (out *program) emit(e expr, slots *env[int], depth int) {
	switch e := e.(type) {
	case constant:
		out.add(instruction{code: push, operand: int(e)})
	case *variable:
		out.add(instruction{code: load, operand: slots.getOr(e.name, -1)})
	case *binary:
		out.emit(e.a, slots, depth)
		out.emit(e.b, slots, depth+1)
		out.add(instruction{code: operate, op: e.op})
	case *bind:
		out.emit(e.value, slots, depth)
		out.emit(e.body, slots.with(e.name, depth), depth+1)
		out.add(instruction{code: slide})
	case *choice:
		out.emit(e.test, slots, depth)
		branch := out.add(instruction{code: jumpIfZero})
		out.emit(e.yes, slots, depth)
		skip := out.add(instruction{code: jump})
		out.code[branch].operand = len(out.code)
		out.emit(e.no, slots, depth)
		out.code[skip].operand = len(out.code)
	case *call:
		for i, argument := range e.arguments {
			out.emit(argument, slots, depth+i)
		}
		out.add(instruction{code: invoke, operand: out.addresses[e.name], count: int32(len(e.arguments))})
	}
}

func assemble(functions []function) *program {
	out := &program{addresses: map[string]int{}}
	for _, f := range functions {
		out.addresses[f.name] = len(out.code)
		var slots *env[int]
		for i, name := range f.parameters {
			slots = slots.with(name, i)
		}
		out.emit(f.body, slots, len(f.parameters))
		out.add(instruction{code: leave})
	}
	return out
}

// The machine

// run runs the function at pc, whose arguments are on the stack from base up to, but without, top.
func run(code []instruction, stack []int, pc, base, top int) int {
	for {
		i := code[pc]
		pc++
		switch i.code {
		case push:
			stack[top] = i.operand
			top++
		case load:
			stack[top] = stack[base+i.operand]
			top++
		case operate:
			top--
			stack[top-1] = apply(i.op, stack[top-1], stack[top])
		case slide:
			top--
			stack[top-1] = stack[top]
		case jump:
			pc = i.operand
		case jumpIfZero:
			top--
			if stack[top] == 0 {
				pc = i.operand
			}
		case invoke:
			first := top - int(i.count)
			stack[first] = run(code, stack, i.operand, first, top)
			top = first + 1
		case leave:
			return stack[top-1]
		}
	}
}

func totalSize(functions []function) (sum int) {
	for _, f := range functions {
		sum += f.body.size()
	}
	return sum
}

func main() {
	tokens := lex(generate(argument(1)))
	fmt.Printf("%d tokens\n", len(tokens))
	parsed := parse(tokens)
	fmt.Printf("%d nodes parsed\n", totalSize(parsed))
	functions := optimise(parsed)
	program := assemble(functions)
	fmt.Printf("%d nodes optimised, %d names, %d instructions\n", totalSize(functions), namesMade, len(program.code))
	stack, rounds, checksum := make([]int, 1000), argument(2), 0
	for _, f := range functions {
		address, count := program.addresses[f.name], len(f.parameters)
		for range rounds {
			for i := range count {
				stack[i] = random(1000)
			}
			checksum = (checksum*31 + run(program.code, stack, address, 0, count)) % 1000000007
		}
	}
	fmt.Printf("checksum %d\n", checksum)
}

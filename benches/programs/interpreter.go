// Twin of interpreter.lam.
package main

import "fmt"

// A value is an int, a bool or a *closure.
type value any

type closure struct {
	body     term
	captured *scope
}

type scope struct {
	first value
	rest  *scope
}

type term interface{ evaluate(*scope) value }

type (
	literal  struct{ number value }
	variable struct{ index int }
	plus     struct{ a, b term }
	less     struct{ a, b term }
	branch   struct{ condition, yes, no term }
	function struct{ body term }
	apply    struct{ callee, argument term }
	let      struct{ bound, body term }
)

func (t *literal) evaluate(*scope) value    { return t.number }
func (t *plus) evaluate(s *scope) value     { return t.a.evaluate(s).(int) + t.b.evaluate(s).(int) }
func (t *less) evaluate(s *scope) value     { return t.a.evaluate(s).(int) < t.b.evaluate(s).(int) }
func (t *function) evaluate(s *scope) value { return &closure{t.body, s} }
func (t *let) evaluate(s *scope) value      { return t.body.evaluate(&scope{t.bound.evaluate(s), s}) }

func (t *variable) evaluate(s *scope) value {
	for range t.index {
		s = s.rest
	}
	return s.first
}

func (t *branch) evaluate(s *scope) value {
	if t.condition.evaluate(s).(bool) {
		return t.yes.evaluate(s)
	}
	return t.no.evaluate(s)
}

func (t *apply) evaluate(s *scope) value {
	f := t.callee.evaluate(s).(*closure)
	return f.body.evaluate(&scope{t.argument.evaluate(s), &scope{f, f.captured}})
}

func fibonacci(size int) term {
	recur := func(step int) term { return &apply{&variable{1}, &plus{&variable{0}, &literal{step}}} }
	add := &function{&function{&plus{&variable{2}, &variable{0}}}}
	body := &branch{&less{&variable{0}, &literal{2}}, &variable{0}, &apply{&apply{&variable{2}, recur(-1)}, recur(-2)}}
	return &let{add, &apply{&function{body}, &literal{size}}}
}

func main() {
	fmt.Println(fibonacci(argument(1)).evaluate(nil))
}

// Twin of examples/derivative.lam.
package main

import "fmt"

type kind uint8

const (
	constant kind = iota
	variable
	sum
	product
	power
	logarithm
)

type expr struct {
	f, g  *expr
	value int
	kind  kind
}

func number(n int) *expr      { return &expr{kind: constant, value: n} }
func (e *expr) is(n int) bool { return e.kind == constant && e.value == n }

var zero, one, minusOne = number(0), number(1), number(-1)

func add(a, b *expr) *expr {
	switch {
	case a.kind == constant && b.kind == constant:
		return number(a.value + b.value)
	case a.is(0):
		return b
	case b.is(0):
		return a
	case b.kind == constant:
		return add(b, a)
	case b.kind == sum && b.f.kind == constant:
		if a.kind == constant {
			return add(number(a.value+b.f.value), b.g)
		}
		return add(b.f, add(a, b.g))
	case a.kind == sum:
		return add(a.f, add(a.g, b))
	}
	return &expr{kind: sum, f: a, g: b}
}

func mul(a, b *expr) *expr {
	switch {
	case a.kind == constant && b.kind == constant:
		return number(a.value * b.value)
	case a.is(0) || b.is(0):
		return zero
	case a.is(1):
		return b
	case b.is(1):
		return a
	case b.kind == constant:
		return mul(b, a)
	case b.kind == product && b.f.kind == constant:
		if a.kind == constant {
			return mul(number(a.value*b.f.value), b.g)
		}
		return mul(b.f, mul(a, b.g))
	case a.kind == product:
		return mul(a.f, mul(a.g, b))
	}
	return &expr{kind: product, f: a, g: b}
}

func pow(base, exponent *expr) *expr {
	switch {
	case exponent.is(0):
		return one
	case exponent.is(1):
		return base
	}
	return &expr{kind: power, f: base, g: exponent}
}

func derive(e *expr) *expr {
	f, g := e.f, e.g
	switch e.kind {
	case constant:
		return zero
	case variable:
		return one
	case sum:
		return add(derive(f), derive(g))
	case product:
		return add(mul(f, derive(g)), mul(g, derive(f)))
	case power:
		return add(mul(mul(g, derive(f)), pow(f, add(g, minusOne))), mul(mul(e, &expr{kind: logarithm, f: f}), derive(g)))
	}
	return mul(derive(f), pow(f, minusOne))
}

func leaves(e *expr) int {
	switch e.kind {
	case constant, variable:
		return 1
	case logarithm:
		return leaves(e.f)
	}
	return leaves(e.f) + leaves(e.g)
}

func (e *expr) String() string {
	switch e.kind {
	case constant:
		return fmt.Sprint(e.value)
	case variable:
		return "x"
	case sum:
		return fmt.Sprintf("(%v + %v)", e.f, e.g)
	case product:
		return fmt.Sprintf("%v * %v", e.f, e.g)
	case power:
		return fmt.Sprintf("%v^%v", e.f, e.g)
	}
	return fmt.Sprintf("ln(%v)", e.f)
}

func main() {
	x := &expr{kind: variable}
	e := pow(x, x)
	for order := 1; order <= argument(1); order++ {
		e = derive(e)
		if size := leaves(e); size <= 20 {
			fmt.Printf("%d: %v\n", order, e)
		} else {
			fmt.Printf("%d: %d leaves\n", order, size)
		}
	}
}

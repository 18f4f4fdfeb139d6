// Twin of constant_folding.lam.
package main

import "fmt"

type kind uint8

const (
	constant kind = iota
	variable
	sum
	product
)

type expr struct {
	a, b  *expr
	value int
	kind  kind
}

const modulus = 1000003

func number(n int) *expr            { return &expr{kind: constant, value: n} }
func join(k kind, a, b *expr) *expr { return &expr{kind: k, a: a, b: b} }

func generate(depth, seed int) *expr {
	if depth == 0 {
		if seed%3 == 0 {
			return &expr{kind: variable, value: seed % 7}
		}
		return number(seed % 11)
	}
	left, right := generate(depth-1, (seed*5+1)%modulus), generate(depth-1, (seed*7+2)%modulus)
	if depth%5 == 3 {
		return join(product, left, right)
	}
	return join(sum, left, right)
}

func appendTo(k kind, e, last *expr) *expr {
	if e.kind == k {
		return join(k, e.a, appendTo(k, e.b, last))
	}
	return join(k, e, last)
}

func reassociate(e *expr) *expr {
	if e.kind < sum {
		return e
	}
	return appendTo(e.kind, reassociate(e.a), reassociate(e.b))
}

func apply(k kind, m, n int) int {
	if k == sum {
		return (m + n) % modulus
	}
	return m * n % modulus
}

func fold(e *expr) *expr {
	k := e.kind
	if k < sum {
		return e
	}
	x, y := fold(e.a), fold(e.b)
	startsWithConstant := y.kind == k && y.a.kind == constant
	switch {
	case x.kind == constant && y.kind == constant:
		return number(apply(k, x.value, y.value))
	case x.kind == constant && startsWithConstant:
		return join(k, number(apply(k, x.value, y.a.value)), y.b)
	case k == sum && startsWithConstant:
		return join(sum, y.a, join(sum, x, y.b))
	}
	return join(k, x, y)
}

func evaluate(e *expr) int {
	switch e.kind {
	case constant:
		return e.value
	case variable:
		return e.value + 1
	}
	return apply(e.kind, evaluate(e.a), evaluate(e.b))
}

func main() {
	depth, rounds := argument(1), argument(2)
	for round := 1; round <= rounds; round++ {
		e := generate(depth, round)
		fmt.Println(evaluate(e), evaluate(fold(reassociate(e))))
	}
}

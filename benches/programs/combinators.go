// Twin of combinators.lam.
package main

import (
	"fmt"
	"strconv"
)

type parser[A any] func(text string, at int) (value A, next int, ok bool)

func satisfy(accepts func(byte) bool) parser[byte] {
	return func(text string, at int) (byte, int, bool) {
		if at < len(text) && accepts(text[at]) {
			return text[at], at + 1, true
		}
		return 0, at, false
	}
}

func symbol(wanted byte) parser[byte] {
	return satisfy(func(c byte) bool { return c == wanted })
}

func mapped[A, B any](p parser[A], f func(A) B) parser[B] {
	return func(text string, at int) (none B, _ int, _ bool) {
		if value, next, ok := p(text, at); ok {
			return f(value), next, true
		}
		return none, at, false
	}
}

func both[A, B, C any](p parser[A], q parser[B], combine func(A, B) C) parser[C] {
	return func(text string, at int) (none C, _ int, _ bool) {
		if a, middle, ok := p(text, at); ok {
			if b, next, ok := q(text, middle); ok {
				return combine(a, b), next, true
			}
		}
		return none, at, false
	}
}

func either[A any](p, q parser[A]) parser[A] {
	return func(text string, at int) (A, int, bool) {
		if value, next, ok := p(text, at); ok {
			return value, next, true
		}
		return q(text, at)
	}
}

func repeat[A, B any](first parser[A], more parser[B], combine func(A, B) A) parser[A] {
	return func(text string, at int) (A, int, bool) {
		value, at, ok := first(text, at)
		for ok {
			item, next, found := more(text, at)
			if !found {
				break
			}
			value, at = combine(value, item), next
		}
		return value, at, ok
	}
}

func chain[A any](operand parser[A], operator parser[func(A, A) A]) parser[A] {
	pending := both(operator, operand, func(f func(A, A) A, right A) func(A) A {
		return func(left A) A { return f(left, right) }
	})
	return repeat(operand, pending, func(left A, f func(A) A) A { return f(left) })
}

const modulus = 1000003

func operator(sign byte, f func(int, int) int) parser[func(int, int) int] {
	return mapped(symbol(sign), func(byte) func(int, int) int { return f })
}

func calculator() parser[int] {
	var sum parser[int]
	digit := mapped(satisfy(func(c byte) bool { return c >= '0' && c <= '9' }), func(c byte) int { return int(c - '0') })
	number := repeat(digit, digit, func(high, low int) int { return high*10 + low })
	inner := func(text string, at int) (int, int, bool) { return sum(text, at) }
	opened := both(symbol('('), inner, func(_ byte, value int) int { return value })
	bracketed := both(opened, symbol(')'), func(value int, _ byte) int { return value })
	times := operator('*', func(a, b int) int { return a * b % modulus })
	plus := operator('+', func(a, b int) int { return (a + b) % modulus })
	minus := operator('-', func(a, b int) int { return (a - b) % modulus })
	sum = chain(chain(either(number, bracketed), times), either(plus, minus))
	return sum
}

func formula(depth, seed int) string {
	if depth == 0 {
		return strconv.Itoa(seed % 1000)
	}
	left, right := formula(depth-1, (seed*5+1)%modulus), formula(depth-1, (seed*7+2)%modulus)
	switch seed % 3 {
	case 0:
		return "(" + left + "+" + right + ")"
	case 1:
		return left + "-" + right
	}
	return left + "*" + right
}

func main() {
	depth, rounds := argument(1), argument(2)
	var formulas [16]string
	for seed := range formulas {
		formulas[seed] = formula(depth, seed)
	}
	parse, total := calculator(), 0
	for round := 1; round <= rounds; round++ {
		value, end, _ := parse(formulas[round%16], 0)
		total += value + end
	}
	fmt.Println(total)
}

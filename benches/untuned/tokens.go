// Twin of tokens.lam, with a slice of tokens.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

type token struct {
	kind   byte
	number int
	name   string
}
type expr struct {
	token
	a, b *expr
}
type parser struct{ rest []token }

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

func generate(out *strings.Builder, depth int) {
	if depth == 0 {
		if random(3) == 0 {
			out.WriteString([]string{"width", "height"}[random(2)])
		} else {
			out.WriteString(strconv.Itoa(random(1000)))
		}
		return
	}
	wrap := random(2) == 0
	if wrap {
		out.WriteByte('(')
	}
	generate(out, depth-1)
	out.WriteString([]string{" + ", " * "}[random(2)])
	generate(out, depth-1)
	if wrap {
		out.WriteByte(')')
	}
}

func lex(s string) (tokens []token) {
	for i := 0; i < len(s); {
		j := i + 1
		switch c := s[i]; {
		case c == ' ':
		case c >= '0' && c <= '9':
			for j < len(s) && s[j] >= '0' && s[j] <= '9' {
				j++
			}
			n, _ := strconv.Atoi(s[i:j])
			tokens = append(tokens, token{kind: '0', number: n})
		case c >= 'a' && c <= 'z':
			for j < len(s) && s[j] >= 'a' && s[j] <= 'z' {
				j++
			}
			tokens = append(tokens, token{kind: 'a', name: s[i:j]})
		default:
			tokens = append(tokens, token{kind: c})
		}
		i = j
	}
	return
}

func (p *parser) eat(kind byte) bool {
	if len(p.rest) == 0 || p.rest[0].kind != kind {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) atom() *expr {
	if t := p.rest[0]; p.eat('0') || p.eat('a') {
		return &expr{token: t}
	}
	if !p.eat('(') {
		panic("expected a value")
	}
	e := p.sum()
	if !p.eat(')') {
		panic("expected )")
	}
	return e
}

func (p *parser) chain(op byte, operand func() *expr) *expr {
	left := operand()
	for p.eat(op) {
		left = &expr{token{kind: op}, left, operand()}
	}
	return left
}

func (p *parser) product() *expr { return p.chain('*', p.atom) }
func (p *parser) sum() *expr     { return p.chain('+', p.product) }

func eval(e *expr) int {
	switch e.kind {
	case '0':
		return e.number
	case 'a':
		if e.name == "width" {
			return 80
		}
		return 25
	case '+':
		return (eval(e.a) + eval(e.b)) % 1000003
	}
	return eval(e.a) * eval(e.b) % 1000003
}

func main() {
	depth, total := argument(1), 0
	for range argument(2) {
		var out strings.Builder
		generate(&out, depth)
		total += eval((&parser{lex(out.String())}).sum())
	}
	fmt.Println(total)
}

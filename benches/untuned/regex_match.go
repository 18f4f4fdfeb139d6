// Twin of regex_match.lam.
package main

import (
	"fmt"
)

const (
	Range = iota
	Then
	Either
	Star
)

type regex struct {
	kind, low, high byte
	a, b            *regex
}

func matches(r *regex, text string, at int, next func(int) bool) bool {
	switch r.kind {
	case Range:
		return at < len(text) && text[at] >= r.low && text[at] <= r.high && next(at+1)
	case Then:
		return matches(r.a, text, at, func(i int) bool { return matches(r.b, text, i, next) })
	case Either:
		return matches(r.a, text, at, next) || matches(r.b, text, at, next)
	}
	return matches(r.a, text, at, func(i int) bool { return i > at && matches(r, text, i, next) }) || next(at)
}

func span(low, high byte) *regex { return &regex{kind: Range, low: low, high: high} }
func then(a, b *regex) *regex    { return &regex{kind: Then, a: a, b: b} }
func either(a, b *regex) *regex  { return &regex{kind: Either, a: a, b: b} }
func star(a *regex) *regex       { return &regex{kind: Star, a: a} }
func one(c byte) *regex          { return span(c, c) }
func plus(r *regex) *regex       { return then(r, star(r)) }

func main() {
	bytes, seed := make([]byte, argument(1)), 1
	for i := range bytes {
		seed = seed * 48271 % 2147483647
		bytes[i] = "aaabbbcccdde01@."[seed%16]
	}
	text := string(bytes)
	word := plus(either(span('a', 'z'), span('0', '9')))
	for _, pattern := range []*regex{
		then(word, then(one('@'), then(word, then(one('.'), word)))),
		then(star(either(one('a'), either(one('b'), then(one('c'), one('d'))))), then(one('e'), span('0', '9'))),
		then(star(span('a', 'e')), then(plus(span('a', 'c')), then(one('0'), one('1')))),
	} {
		count, total := 0, 0
		for start := range len(text) {
			if matches(pattern, text, start, func(end int) bool { total += end - start; return true }) {
				count++
			}
		}
		fmt.Printf("%d matches of %d bytes\n", count, total)
	}
}

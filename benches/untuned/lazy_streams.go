// Twin of lazy_streams.lam.
package main

import (
	"fmt"
)

type stream struct {
	head    int
	delayed func() *stream
	forced  *stream
}

func cons(head int, tail func() *stream) *stream { return &stream{head: head, delayed: tail} }

func (s *stream) tail() *stream {
	if s.delayed != nil {
		s.forced, s.delayed = s.delayed(), nil
	}
	return s.forced
}

func from(n int) *stream { return cons(n, func() *stream { return from(n + 1) }) }

func mapped(s *stream, f func(int) int) *stream {
	return cons(f(s.head), func() *stream { return mapped(s.tail(), f) })
}

func filter(s *stream, keep func(int) bool) *stream {
	for !keep(s.head) {
		s = s.tail()
	}
	kept := s
	return cons(kept.head, func() *stream { return filter(kept.tail(), keep) })
}

func merge(a, b *stream) *stream {
	if a.head < b.head {
		return cons(a.head, func() *stream { return merge(a.tail(), b) })
	}
	if b.head < a.head {
		return cons(b.head, func() *stream { return merge(a, b.tail()) })
	}
	return cons(a.head, func() *stream { return merge(a.tail(), b.tail()) })
}

func sieve(s *stream) *stream {
	p := s.head
	return cons(p, func() *stream { return sieve(filter(s.tail(), func(n int) bool { return n%p != 0 })) })
}

func multiples(k int) *stream { return mapped(from(1), func(n int) int { return n * k }) }

func nth(s *stream, n int) int {
	for range n {
		s = s.tail()
	}
	return s.head
}

func main() {
	fmt.Println(nth(sieve(from(2)), argument(1)))
	fmt.Println(nth(merge(multiples(3), merge(multiples(5), multiples(7))), argument(2)))
}

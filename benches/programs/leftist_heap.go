// Twin of leftist_heap.lam.
package main

import "fmt"

type heap struct {
	left, right *heap
	rank, item  int
}

func rank(h *heap) int {
	if h == nil {
		return 0
	}
	return h.rank
}

func node(item int, a, b *heap) *heap {
	if rank(a) < rank(b) {
		a, b = b, a
	}
	return &heap{a, b, rank(b) + 1, item}
}

func merge(a, b *heap) *heap {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case a.item <= b.item:
		return node(a.item, a.left, merge(a.right, b))
	}
	return node(b.item, b.left, merge(a, b.right))
}

func main() {
	count, rounds := argument(1), argument(2)
	seed, checksum := 1, 0
	for range rounds {
		var h *heap
		for range count {
			seed = seed * 48271 % 2147483647
			h = merge(&heap{rank: 1, item: seed}, h)
		}
		for ; h != nil; h = merge(h.left, h.right) {
			checksum = (checksum*31 + h.item) % 1000000007
		}
	}
	fmt.Println(checksum)
}

// Twin of ledger.lam. Go has no persistent map, so this holds an immutable AVL tree.
package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

type tree[K any] struct {
	left, right   *tree[K]
	key           K
	value, height int
}
type bank struct {
	balances *tree[string]
	sizes    *tree[int]
	moved    int
}
type transfer struct {
	from, to string
	amount   int
}

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }
func height[K any](t *tree[K]) int {
	if t == nil {
		return 0
	}
	return t.height
}
func join[K any](l, t, r *tree[K]) *tree[K] {
	return &tree[K]{l, r, t.key, t.value, max(height(l), height(r)) + 1}
}

func balance[K any](l, t, r *tree[K]) *tree[K] {
	if height(l) > height(r)+1 {
		if height(l.left) >= height(l.right) {
			return join(l.left, l, join(l.right, t, r))
		}
		return join(join(l.left, l, l.right.left), l.right, join(l.right.right, t, r))
	}
	if height(r) > height(l)+1 {
		if height(r.right) >= height(r.left) {
			return join(join(l, t, r.left), r, r.right)
		}
		return join(join(l, t, r.left.left), r.left, join(r.left.right, r, r.right))
	}
	return join(l, t, r)
}

func (t *tree[K]) plus(key K, n int, order func(K, K) int) *tree[K] {
	if t == nil {
		return &tree[K]{nil, nil, key, n, 1}
	}
	c := order(key, t.key)
	if c < 0 {
		return balance(t.left.plus(key, n, order), t, t.right)
	}
	if c > 0 {
		return balance(t.left, t, t.right.plus(key, n, order))
	}
	return &tree[K]{t.left, t.right, key, t.value + n, t.height}
}

func (t *tree[K]) get(key K, order func(K, K) int) int {
	for t != nil {
		if c := order(key, t.key); c == 0 {
			return t.value
		} else if c < 0 {
			t = t.left
		} else {
			t = t.right
		}
	}
	return 0
}

func (t *tree[K]) most() int {
	if t == nil {
		return 0
	}
	return max(t.left.most(), t.value, t.right.most())
}

func apply(b bank, batch []transfer) (bank, bool) {
	for _, t := range batch {
		if b.balances.get(t.from, strings.Compare) < t.amount {
			return b, false
		}
		balances := b.balances.plus(t.from, -t.amount, strings.Compare).plus(t.to, t.amount, strings.Compare)
		b = bank{balances, b.sizes.plus(t.amount, 1, cmp.Compare[int]), b.moved + t.amount}
	}
	return b, true
}

func main() {
	accounts, refused := argument(1), 0
	names := make([]string, accounts)
	var b bank
	for i := range names {
		names[i] = "account-" + strconv.Itoa(i)
		b.balances = b.balances.plus(names[i], 1000, strings.Compare)
	}
	for range argument(2) {
		batch := make([]transfer, 4)
		for i := range batch {
			batch[i] = transfer{names[random(accounts)], names[random(accounts)], random(300)}
		}
		if next, ok := apply(b, batch); ok {
			b = next
		} else {
			refused++
		}
	}
	fmt.Printf("%d refused, %d moved, %d at most, %d sevens\n", refused, b.moved, b.balances.most(), b.sizes.get(7, cmp.Compare[int]))
}

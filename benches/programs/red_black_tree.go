// Twin of examples/red_black_tree.lam.
package main

import "fmt"

type colour bool

const red, black colour = true, false

type tree struct {
	left, right *tree
	key         int
	value       bool
	colour      colour
}

// node is a new node with the key and value of entry.
func node(c colour, left, entry, right *tree) *tree {
	return &tree{left, right, entry.key, entry.value, c}
}

func isRed(t *tree) bool { return t != nil && t.colour == red }

func balanceLeft(left, entry, right *tree) *tree {
	if isRed(left) {
		if x := left.left; isRed(x) {
			return node(red, node(black, x.left, x, x.right), left, node(black, left.right, entry, right))
		}
		if y := left.right; isRed(y) {
			return node(red, node(black, left.left, left, y.left), y, node(black, y.right, entry, right))
		}
	}
	return node(black, left, entry, right)
}

func balanceRight(left, entry, right *tree) *tree {
	if isRed(right) {
		if y := right.left; isRed(y) {
			return node(red, node(black, left, entry, y.left), y, node(black, y.right, right, right.right))
		}
		if z := right.right; isRed(z) {
			return node(red, node(black, left, entry, right.left), right, node(black, z.left, z, z.right))
		}
	}
	return node(black, left, entry, right)
}

func insertBelow(t *tree, key int, value bool) *tree {
	switch {
	case t == nil:
		return &tree{nil, nil, key, value, red}
	case key < t.key && t.colour == red:
		return node(red, insertBelow(t.left, key, value), t, t.right)
	case key < t.key:
		return balanceLeft(insertBelow(t.left, key, value), t, t.right)
	case key > t.key && t.colour == red:
		return node(red, t.left, t, insertBelow(t.right, key, value))
	case key > t.key:
		return balanceRight(t.left, t, insertBelow(t.right, key, value))
	}
	return &tree{t.left, t.right, key, value, t.colour}
}

func insert(t *tree, key int, value bool) *tree {
	root := insertBelow(t, key, value)
	root.colour = black // The root is new, so no other version sees this.
	return root
}

func fold[A any](t *tree, start A, combine func(A, int, bool) A) A {
	for ; t != nil; t = t.right {
		start = combine(fold(t.left, start, combine), t.key, t.value)
	}
	return start
}

func blackHeight(t *tree) int {
	height := 0
	for ; t != nil; t = t.left {
		if t.colour == black {
			height++
		}
	}
	return height
}

func main() {
	count, keep := argument(1), argument(2)
	var t *tree
	var versions []*tree
	for key := 1; key <= count; key++ {
		t = insert(t, key, key%10 == 0)
		if keep > 0 && key%keep == 0 {
			versions = append(versions, t)
		}
	}
	marked := fold(t, 0, func(sum, _ int, isMarked bool) int {
		if isMarked {
			return sum + 1
		}
		return sum
	})
	fmt.Printf("%d of %d keys are marked; black height %d\n", marked, count, blackHeight(t))
	heights := 0
	for _, version := range versions {
		heights += blackHeight(version)
	}
	fmt.Printf("%d versions kept; their black heights add up to %d\n", len(versions), heights)
}

// Twin of examples/binary_trees.lam.
package main

import "fmt"

type tree struct{ left, right *tree }

// Lam and OCaml make the constant Node[Leaf, Leaf] once, so Go shares it too.
var childless = &tree{}

func build(depth int) *tree {
	if depth == 0 {
		return childless
	}
	return &tree{build(depth - 1), build(depth - 1)}
}

func count(t *tree) int {
	if t == nil {
		return 0
	}
	return 1 + count(t.left) + count(t.right)
}

const leastDepth = 4

func main() {
	deepest := argument(1)
	fmt.Printf("stretch tree of depth %d: %d nodes\n", deepest+1, count(build(deepest+1)))
	lasting := build(deepest)
	for depth := leastDepth; depth <= deepest; depth += 2 {
		trees, nodes := 1<<(deepest-depth+leastDepth), 0
		for range trees {
			nodes += count(build(depth))
		}
		fmt.Printf("%d trees of depth %d: %d nodes\n", trees, depth, nodes)
	}
	fmt.Printf("lasting tree of depth %d: %d nodes\n", deepest, count(lasting))
}

// Twin of pause.lam.
package main

import (
	"fmt"
	"time"
)

type tree struct{ left, right *tree }

func build(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{build(depth - 1), build(depth - 1)}
}

func count(t *tree) int {
	if t == nil {
		return 0
	}
	return 1 + count(t.left) + count(t.right)
}

func main() {
	trees, depth, steps := argument(1), argument(2), argument(3)
	forest := make([]*tree, trees)
	for i := range forest {
		forest[i] = build(depth)
	}
	var longest time.Duration
	for step := range steps {
		start := time.Now()
		forest[step%trees] = build(depth)
		longest = max(longest, time.Since(start))
	}
	nodes := 0
	for _, t := range forest {
		nodes += count(t)
	}
	fmt.Println(nodes, "nodes")
	fmt.Println(longest.Microseconds())
}

// Twin of dijkstra.lam, with a typed heap to spare Go the boxing of container/heap.
package main

import (
	"fmt"
	"math"
)

type edge struct{ target, weight int }
type item struct{ distance, node int }
type heap []item

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }
func less(a, b item) bool {
	return a.distance < b.distance || a.distance == b.distance && a.node < b.node
}

func (q *heap) push(x item) {
	h := append(*q, x)
	i := len(h) - 1
	for ; i > 0 && less(x, h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *q = x, h
}

func (q *heap) pop() item {
	h := *q
	n := len(h) - 1
	top, x, i := h[0], h[n], 0
	for c := 1; c < n; c = 2*i + 1 {
		if c+1 < n && less(h[c+1], h[c]) {
			c++
		}
		if !less(h[c], x) {
			break
		}
		h[i], i = h[c], c
	}
	h[i], *q = x, h[:n]
	return top
}

func distances(graph [][]edge, source int) []int {
	best := make([]int, len(graph))
	for i := range best {
		best[i] = math.MaxInt
	}
	best[source] = 0
	queue := heap{{0, source}}
	for len(queue) > 0 {
		at := queue.pop()
		if at.distance > best[at.node] {
			continue
		}
		for _, e := range graph[at.node] {
			if through := at.distance + e.weight; through < best[e.target] {
				best[e.target] = through
				queue.push(item{through, e.target})
			}
		}
	}
	return best
}

func main() {
	nodes, total := argument(1), 0
	graph := make([][]edge, nodes)
	for node := range graph {
		for range 6 {
			graph[node] = append(graph[node], edge{random(nodes), 1 + random(100)})
		}
	}
	for source := range argument(2) {
		for _, d := range distances(graph, source) {
			if d < math.MaxInt {
				total += d
			}
		}
	}
	fmt.Println(total)
}

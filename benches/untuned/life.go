// Twin of life.lam.
package main

import (
	"fmt"
)

func neighbours(g [][]bool, row, column int) int {
	n, count := len(g), 0
	for dr := -1; dr <= 1; dr++ {
		for dc := -1; dc <= 1; dc++ {
			if (dr != 0 || dc != 0) && g[(row+dr+n)%n][(column+dc+n)%n] {
				count++
			}
		}
	}
	return count
}

func step(g [][]bool) [][]bool {
	next := make([][]bool, len(g))
	for row := range g {
		next[row] = make([]bool, len(g))
		for column, alive := range g[row] {
			count := neighbours(g, row, column)
			next[row][column] = count == 3 || alive && count == 2
		}
	}
	return next
}

func main() {
	n, seed, alive := argument(1), 1, 0
	g := make([][]bool, n)
	for row := range g {
		g[row] = make([]bool, n)
		for column := range n {
			seed = seed * 48271 % 2147483647
			g[row][column] = seed%3 == 0
		}
	}
	for range argument(2) {
		g = step(g)
	}
	for _, row := range g {
		for _, cell := range row {
			if cell {
				alive++
			}
		}
	}
	fmt.Println(alive)
}

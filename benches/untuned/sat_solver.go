// Twin of sat_solver.lam, with slices for lists.
package main

import (
	"fmt"
	"slices"
)

var seed, decisions = 1, 0

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

func assume(f [][]int, literal int) [][]int {
	result := make([][]int, 0, len(f))
	for _, clause := range f {
		if slices.Contains(clause, literal) {
			continue
		}
		if slices.Contains(clause, -literal) {
			kept := make([]int, 0, len(clause)-1)
			for _, l := range clause {
				if l != -literal {
					kept = append(kept, l)
				}
			}
			clause = kept
		}
		result = append(result, clause)
	}
	return result
}

func solve(f [][]int) bool {
	if len(f) == 0 {
		return true
	}
	best := f[0]
	for _, clause := range f[1:] {
		if len(clause) < len(best) {
			best = clause
		}
	}
	switch len(best) {
	case 0:
		return false
	case 1:
		return solve(assume(f, best[0]))
	}
	decisions++
	return solve(assume(f, best[0])) || solve(assume(f, -best[0]))
}

func main() {
	variables, solved := argument(1), 0
	literal := func() int {
		v := 1 + random(variables)
		if random(2) == 0 {
			return v
		}
		return -v
	}
	for range argument(2) {
		f := make([][]int, variables*426/100)
		for i := range f {
			f[i] = []int{literal(), literal(), literal()}
		}
		if solve(f) {
			solved++
		}
	}
	fmt.Printf("%d satisfiable, %d decisions\n", solved, decisions)
}

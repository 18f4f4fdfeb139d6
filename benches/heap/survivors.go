// Twin of survivors.lam.
package main

import "fmt"

func phase(length, bytes, keep int, survivors [][]int) [][]int {
	all := make([][]int, bytes/(8*(length+1)))
	for i := range all {
		all[i] = make([]int, length)
		for j := range length {
			all[i][j] = i
		}
	}
	for i := 0; i < len(all); i += keep {
		survivors = append(survivors, all[i])
	}
	return survivors
}

func main() {
	phases, megabytes, keep := argument(1), argument(2), argument(3)
	var survivors [][]int
	for number := 1; number <= phases; number++ {
		survivors = phase(2*number, megabytes*1_000_000, keep, survivors)
	}
	words, total := 0, 0
	for _, survivor := range survivors {
		words += len(survivor) + 1
		total += survivor[0]
	}
	fmt.Printf("%d survivors, %d bytes, total %d\n", len(survivors), 8*words, total)
}

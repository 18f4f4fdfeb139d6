// Twin of edit_distance.lam.
package main

import "fmt"

func randomBases(length, seed int) string {
	text := make([]byte, length)
	for i := range text {
		seed = seed * 48271 % 2147483647
		text[i] = "ACGT"[seed%4]
	}
	return string(text)
}

func distance(a, b string) int {
	above, row := make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			cost := 0
			if a[i] != b[j] {
				cost = 1
			}
			row[j+1] = min(above[j+1]+1, above[j]+cost, row[j]+1)
		}
		above, row = row, above
	}
	return above[len(b)]
}

func main() {
	length := argument(1)
	fmt.Println(distance(randomBases(length, 1), randomBases(length, 2)))
}

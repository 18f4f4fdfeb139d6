// Twin of matrix_multiply.lam.
package main

import "fmt"

type matrix [][]float64

func zeros(size int) matrix {
	m := make(matrix, size)
	for i := range m {
		m[i] = make([]float64, size)
	}
	return m
}

func generate(size, seed int) matrix {
	m := zeros(size)
	for i, row := range m {
		for j := range row {
			row[j] = float64((i*seed+j*3)%17) / 8
		}
	}
	return m
}

func multiply(a, b matrix) matrix {
	product := zeros(len(a))
	for i, row := range product {
		for k, factor := range a[i] {
			for j, other := range b[k][:len(row)] {
				row[j] += factor * other
			}
		}
	}
	return product
}

func main() {
	size := argument(1)
	total := 0.0
	for _, row := range multiply(generate(size, 5), generate(size, 7)) {
		for _, entry := range row {
			total += entry
		}
	}
	fmt.Printf("%.3f\n", total)
}

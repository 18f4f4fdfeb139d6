// Twin of examples/spectral_norm.lam.
package main

import (
	"fmt"
	"math"
)

func entry(row, column int) float64 {
	return 1 / float64((row+column)*(row+column+1)/2+row+1)
}

func multiply(v, product []float64) {
	for i := range product {
		sum := 0.0
		for j, x := range v {
			sum += entry(i, j) * x
		}
		product[i] = sum
	}
}

func multiplyTransposed(v, product []float64) {
	for i := range product {
		sum := 0.0
		for j, x := range v {
			sum += entry(j, i) * x
		}
		product[i] = sum
	}
}

func dot(a, b []float64) float64 {
	sum := 0.0
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func main() {
	size := argument(1)
	u, v, between := make([]float64, size), make([]float64, size), make([]float64, size)
	for i := range u {
		u[i] = 1
	}
	for range 10 {
		multiply(u, between)
		multiplyTransposed(between, v)
		multiply(v, between)
		multiplyTransposed(between, u)
	}
	fmt.Printf("%.9f\n", math.Sqrt(dot(u, v)/dot(v, v)))
}

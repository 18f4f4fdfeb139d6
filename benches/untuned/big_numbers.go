// Twin of big_numbers.lam.
package main

import (
	"fmt"
)

const base = 1_000_000_000

type big []int

func trim(a big) big {
	for len(a) > 1 && a[len(a)-1] == 0 {
		a = a[:len(a)-1]
	}
	return a
}

func add(a, b big) big {
	sum, carry := make(big, max(len(a), len(b))+1), 0
	for i := range sum {
		digit := carry
		if i < len(a) {
			digit += a[i]
		}
		if i < len(b) {
			digit += b[i]
		}
		carry, sum[i] = digit/base, digit%base
	}
	return trim(sum)
}

func multiply(a, b big) big {
	product := make(big, len(a)+len(b))
	for i, x := range a {
		carry := 0
		for j, y := range b {
			digit := product[i+j] + x*y + carry
			carry, product[i+j] = digit/base, digit%base
		}
		product[i+len(b)] = carry
	}
	return trim(product)
}

func product(low, high int) big {
	if low == high {
		return big{low}
	}
	return multiply(product(low, (low+high)/2), product((low+high)/2+1, high))
}

func report(a big) {
	sum := 0
	for _, d := range a {
		sum += d
	}
	fmt.Printf("%d limbs, sum %d\n", len(a), sum)
}

func main() {
	report(product(1, argument(1)))
	a, b := big{0}, big{1}
	for range argument(2) {
		a, b = b, add(a, b)
	}
	report(a)
}

// Twin of pipelines.lam. Go's sequences are slices, so the stages pass those.
package main

import "fmt"

func upTo(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func mapped[A, B any](items []A, f func(A) B) []B {
	results := make([]B, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func filtered[A any](items []A, keep func(A) bool) []A {
	results := make([]A, 0, len(items))
	for _, item := range items {
		if keep(item) {
			results = append(results, item)
		}
	}
	return results
}

// flatMapped has f append its results, which saves a slice for each item.
func flatMapped[A, B any](items []A, f func([]B, A) []B) []B {
	results := make([]B, 0, len(items))
	for _, item := range items {
		results = f(results, item)
	}
	return results
}

func folded[A, B any](items []A, result B, f func(B, A) B) B {
	for _, item := range items {
		result = f(result, item)
	}
	return result
}

type order struct{ customer, quantity, price int }
type line struct{ quantity, cost int }

func plus(a, b int) int { return a + b }

func sumOfSquares(count, round int) int {
	numbers := mapped(upTo(count), func(n int) int { return n*3 + round })
	even := filtered(numbers, func(n int) bool { return n%2 == 0 })
	return folded(mapped(even, func(n int) int { return n * n % 1009 }), 0, plus)
}

func revenue(orders []order, round int) int {
	chosen := filtered(orders, func(o order) bool { return (o.customer+round)%3 != 0 })
	lines := mapped(chosen, func(o order) line { return line{o.quantity, o.quantity * o.price} })
	costs := flatMapped(lines, func(costs []int, l line) []int {
		if l.quantity > 5 {
			return append(costs, l.cost, -l.cost/10)
		}
		return append(costs, l.cost)
	})
	return folded(costs, 0, plus)
}

func main() {
	count, rounds := argument(1), argument(2)
	orders := mapped(upTo(count), func(n int) order { return order{n * 7 % 101, n%9 + 1, n%50 + 10} })
	total := 0
	for round := 1; round <= rounds; round++ {
		total += sumOfSquares(count, round) + revenue(orders, round)
	}
	fmt.Println(total)
}

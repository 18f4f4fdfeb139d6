// Twin of examples/fannkuch.lam.
package main

import "fmt"

func countFlips(order, stack []int) int {
	copy(stack, order)
	flips := 0
	for stack[0] != 0 {
		for low, high := 0, stack[0]; low < high; low, high = low+1, high-1 {
			stack[low], stack[high] = stack[high], stack[low]
		}
		flips++
	}
	return flips
}

func nextOrder(order, turns []int) bool {
	for last := 1; last < len(order); last++ {
		first := order[0]
		for i := range last {
			order[i] = order[i+1]
		}
		order[last] = first
		turns[last]++
		if turns[last] <= last {
			return true
		}
		turns[last] = 0
	}
	return false
}

func main() {
	size := argument(1)
	order, stack, turns := make([]int, size), make([]int, size), make([]int, size)
	for i := range order {
		order[i] = i
	}
	checksum, most, sign := 0, 0, 1
	for more := true; more; more = nextOrder(order, turns) {
		flips := countFlips(order, stack)
		checksum += sign * flips
		most = max(most, flips)
		sign = -sign
	}
	fmt.Printf("%d\nPfannkuchen(%d) = %d\n", checksum, size, most)
}

// Twin of fork_join.lam. The second half gets a goroutine.
package main

import (
	"fmt"
	"sync"
)

func job(seed, steps int) int {
	for range steps {
		seed = (seed*1103515245+12345)&0x7fffffff ^ seed>>7
	}
	return seed
}

func fork(seed, depth, steps int) int {
	if depth == 0 {
		return job(seed, steps)
	}
	var right int
	var group sync.WaitGroup
	group.Add(1)
	go func() {
		right = fork(2*seed+1, depth-1, steps)
		group.Done()
	}()
	left := fork(2*seed, depth-1, steps)
	group.Wait()
	return (left + right) & 0xffff
}

func main() {
	rounds, depth, steps := argument(1), argument(2), argument(3)
	sum := 0
	for round := 1; round <= rounds; round++ {
		sum += fork(round, depth, steps)
	}
	fmt.Println(sum)
}

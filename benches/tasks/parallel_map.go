// Twin of parallel_map.lam. A goroutine for each core takes the next job.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

type tree struct {
	left  *tree
	key   int
	right *tree
}

func insert(t *tree, key int) *tree {
	switch {
	case t == nil:
		return &tree{nil, key, nil}
	case key < t.key:
		return &tree{insert(t.left, key), t.key, t.right}
	case key > t.key:
		return &tree{t.left, t.key, insert(t.right, key)}
	}
	return t
}

func keys(t *tree, before []int) []int {
	if t == nil {
		return before
	}
	return keys(t.right, append(keys(t.left, before), t.key))
}

func run(seed, size int) int {
	var versions []*tree
	var t *tree
	for i := 1; i <= size; i++ {
		seed = (seed*1103515245 + 12345) & 0x7fffffff
		t = insert(t, seed>>8)
		if i%100 == 0 {
			versions = append(versions, t)
		}
	}
	sum := 0
	for i := len(versions) - 1; i >= 0; i-- {
		for _, key := range keys(versions[i], nil) {
			sum = (sum*31 + key) & 0xffffff
		}
	}
	return sum
}

func main() {
	jobs, size := argument(1), argument(2)
	sums := make([]int, jobs)
	var next atomic.Int64
	var group sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		group.Add(1)
		go func() {
			defer group.Done()
			for i := int(next.Add(1)) - 1; i < jobs; i = int(next.Add(1)) - 1 {
				sums[i] = run(i, size)
			}
		}()
	}
	group.Wait()
	total := 0
	for _, sum := range sums {
		total += sum
	}
	fmt.Println(total)
}

// Twin of merge_sort.lam.
package main

import "fmt"

type list struct {
	rest *list
	item int
}

// merge leaves both lists as they were.
func merge(a, b *list) *list {
	var start list
	last := &start
	for a != nil && b != nil {
		if a.item <= b.item {
			last.rest, a = &list{item: a.item}, a.rest
		} else {
			last.rest, b = &list{item: b.item}, b.rest
		}
		last = last.rest
	}
	if last.rest = a; a == nil {
		last.rest = b
	}
	return start.rest
}

func sort(items *list) *list {
	var runs []*list
	for ; items != nil; items = items.rest {
		runs = append(runs, &list{item: items.item})
	}
	if len(runs) == 0 {
		return nil
	}
	for len(runs) > 1 {
		merged := runs[:0]
		for i := 0; i+1 < len(runs); i += 2 {
			merged = append(merged, merge(runs[i], runs[i+1]))
		}
		if len(runs)%2 == 1 {
			merged = append(merged, runs[len(runs)-1])
		}
		clear(runs[len(merged):])
		runs = merged
	}
	return runs[0]
}

func main() {
	count, rounds := argument(1), argument(2)
	seed, checksum := 1, 0
	for range rounds {
		var items *list
		for range count {
			seed = seed * 48271 % 2147483647
			items = &list{items, seed}
		}
		for cell := sort(items); cell != nil; cell = cell.rest {
			checksum = (checksum*31 + cell.item) % 1000000007
		}
	}
	fmt.Println(checksum)
}

// Twin of record_sort.lam. Go's stable sort is slow, so this uses the unstable one and breaks ties by the old place.
package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type employee struct {
	id              int
	name            string
	department, age int
	salary          float64
	place           int
}

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

func report(staff []*employee) {
	sum := 0
	for i, e := range staff {
		sum = (sum*31 + e.id) % 1000000007
		e.place = i
	}
	fmt.Println(sum)
}

func main() {
	staff := make([]*employee, argument(1))
	for id := range staff {
		name := make([]byte, 4+random(6))
		for i := range name {
			name[i] = byte(97 + random(26))
		}
		staff[id] = &employee{id, string(name), random(40), 20 + random(45), float64(random(1000000)) / 8, id}
	}
	slices.SortFunc(staff, func(a, b *employee) int {
		if a.department != b.department {
			return a.department - b.department
		}
		if a.age != b.age {
			return b.age - a.age
		}
		return cmp.Or(strings.Compare(a.name, b.name), a.place-b.place)
	})
	report(staff)
	slices.SortFunc(staff, func(a, b *employee) int { return cmp.Or(strings.Compare(a.name, b.name), a.place-b.place) })
	report(staff)
	slices.SortFunc(staff, func(a, b *employee) int { return cmp.Or(cmp.Compare(b.salary, a.salary), a.place-b.place) })
	report(staff)
}

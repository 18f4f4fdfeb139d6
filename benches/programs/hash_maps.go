// Twin of hash_maps.lam.
package main

import "fmt"

type place struct{ x, y int }

func walk(steps int) {
	visits := map[place]int{}
	seed, most := 1, 0
	var here place
	for range steps {
		seed = seed * 48271 % 2147483647
		here.x += seed%3 - 1
		here.y += seed/3%3 - 1
		count := visits[here] + 1
		visits[here] = count
		most = max(most, count)
	}
	fmt.Printf("%d places, at most %d visits\n", len(visits), most)
}

func churn(steps int) {
	opened := map[int]int{}
	seed, waited := 2, 0
	for step := 1; step <= steps; step++ {
		seed = seed * 48271 % 2147483647
		key := seed % 100000
		if since, ok := opened[key]; ok {
			waited += step - since
			delete(opened, key)
		} else {
			opened[key] = step
		}
	}
	fmt.Printf("%d open, %d waited\n", len(opened), waited)
}

func main() {
	walk(argument(1))
	churn(argument(1))
}

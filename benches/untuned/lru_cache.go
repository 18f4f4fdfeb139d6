// Twin of lru_cache.lam.
package main

import (
	"fmt"
)

type node struct {
	key, value    int
	before, after *node
}
type cache struct {
	capacity int
	index    map[int]*node
	ring     *node
}

func (n *node) unlink() { n.before.after = n.after; n.after.before = n.before }

func (c *cache) pushFront(n *node) {
	n.before, n.after = c.ring, c.ring.after
	c.ring.after.before = n
	c.ring.after = n
}

func (c *cache) get(key int) (int, bool) {
	n, ok := c.index[key]
	if !ok {
		return 0, false
	}
	n.unlink()
	c.pushFront(n)
	return n.value, true
}

func (c *cache) put(key, value int) {
	if len(c.index) == c.capacity {
		oldest := c.ring.before
		oldest.unlink()
		delete(c.index, oldest.key)
	}
	n := &node{key: key, value: value}
	c.pushFront(n)
	c.index[key] = n
}

func main() {
	capacity, steps := argument(1), argument(2)
	ring := &node{}
	ring.before, ring.after = ring, ring
	c := &cache{capacity, map[int]*node{}, ring}
	seed, hits, total := 1, 0, 0
	for step := 1; step <= steps; step++ {
		seed = seed * 48271 % 2147483647
		span := capacity / 2
		if seed%4 == 0 {
			span = capacity * 10
		}
		key := seed / 4 % span
		if value, ok := c.get(key); ok {
			hits++
			total += value
		} else {
			c.put(key, step)
		}
	}
	fmt.Printf("%d hits, total %d\n", hits, total)
}

// Twin of trie.lam.
package main

import (
	"fmt"
)

type trie struct {
	words    int
	children [26]*trie
}

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

func word(length int) string {
	letters := make([]byte, length)
	for i := range letters {
		letters[i] = byte(97 + random(1+random(26)))
	}
	return string(letters)
}

func (node *trie) insert(word string) {
	for i := range len(word) {
		slot := word[i] - 97
		if node.children[slot] == nil {
			node.children[slot] = &trie{}
		}
		node = node.children[slot]
	}
	node.words++
}

func (node *trie) find(prefix string) *trie {
	for i := 0; i < len(prefix) && node != nil; i++ {
		node = node.children[prefix[i]-97]
	}
	return node
}

func (node *trie) count() int {
	if node == nil {
		return 0
	}
	sum := node.words
	for _, child := range &node.children {
		if child != nil {
			sum += child.count()
		}
	}
	return sum
}

func main() {
	root, completions := &trie{}, 0
	for range argument(1) {
		root.insert(word(3 + random(5)))
	}
	for range argument(2) {
		completions += root.find(word(4)).count()
	}
	fmt.Printf("%d words, %d completions\n", root.count(), completions)
}

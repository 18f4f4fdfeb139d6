// Twin of sliding_puzzle.lam, with boards as array values.
package main

import (
	"fmt"
)

type board [9]byte
type visit struct {
	board        board
	blank, depth int
}

var moves = [][2]int{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}

func explore(limit int) (int, int) {
	start := board([]byte("_12345678"))
	seen, queue, total := map[board]bool{start: true}, []visit{{start, 0, 0}}, 0
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		total += at.depth
		if at.depth == limit {
			continue
		}
		for _, move := range moves {
			row, column := at.blank/3+move[0], at.blank%3+move[1]
			if row < 0 || row > 2 || column < 0 || column > 2 {
				continue
			}
			next, tile := at.board, row*3+column
			next[at.blank], next[tile] = next[tile], next[at.blank]
			if !seen[next] {
				seen[next] = true
				queue = append(queue, visit{next, tile, at.depth + 1})
			}
		}
	}
	return len(seen), total
}

func main() {
	for round := range argument(2) {
		boards, total := explore(argument(1) - round)
		fmt.Printf("%d boards, %d moves\n", boards, total)
	}
}

// Twin of queens.lam.
package main

import (
	"fmt"
	"os"
)

type placement struct {
	column int
	rest   *placement
}

func isSafe(column int, placed *placement) bool {
	for distance := 1; placed != nil; distance, placed = distance+1, placed.rest {
		if other := placed.column; column == other || column == other+distance || column == other-distance {
			return false
		}
	}
	return true
}

func placements(size, rows int) []*placement {
	if rows == 0 {
		return []*placement{nil}
	}
	var found []*placement
	for _, placed := range placements(size, rows-1) {
		for column := size; column > 0; column-- {
			if isSafe(column, placed) {
				found = append(found, &placement{column, placed})
			}
		}
	}
	return found
}

func main() {
	for position := 1; position < len(os.Args); position++ {
		size := argument(position)
		fmt.Println(len(placements(size, size)))
	}
}

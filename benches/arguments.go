// Built into every Go twin.
package main

import (
	"os"
	"strconv"
)

// argument is the number at a position of the command line.
func argument(position int) int {
	number, err := strconv.Atoi(os.Args[position])
	if err != nil {
		panic(err)
	}
	return number
}

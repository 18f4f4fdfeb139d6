// Twin of exceptions.lam. Go returns errors, which is far faster than panic and recover.
package main

import (
	"errors"
	"fmt"
)

type badDigit int

func (badDigit) Error() string { return "bad digit" }

var errTooLarge = errors.New("too large")

func digitSum(code int) (int, error) {
	if code == 0 {
		return 0, nil
	}
	digit := code % 16
	if digit == 15 {
		return 0, badDigit(code)
	}
	rest, err := digitSum(code / 16)
	if err != nil {
		return 0, err
	}
	return digit + rest, nil
}

func validate(record int) (int, error) {
	sum, err := digitSum(record % 65536)
	if err != nil {
		return 0, err
	}
	if sum > 38 {
		return 0, errTooLarge
	}
	return sum, nil
}

func main() {
	seed, accepted, bad, large := 1, 0, 0, 0
	for range argument(1) {
		seed = seed * 48271 % 2147483647
		if sum, err := validate(seed); err == nil {
			accepted += sum
		} else if code, ok := err.(badDigit); ok {
			bad += int(code)
		} else {
			large++
		}
	}
	fmt.Println(accepted, bad, large)
}

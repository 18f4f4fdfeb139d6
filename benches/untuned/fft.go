// Twin of fft.lam, with Go's own complex numbers.
package main

import (
	"fmt"
	"math"
)

func fft(input []complex128, from int, output []complex128, at, n, stride int, roots []complex128) {
	if n == 1 {
		output[at] = input[from]
		return
	}
	half := n / 2
	fft(input, from, output, at, half, stride*2, roots)
	fft(input, from+stride, output, at+half, half, stride*2, roots)
	for k := range half {
		even, odd := output[at+k], roots[k*stride]*output[at+half+k]
		output[at+k], output[at+half+k] = even+odd, even-odd
	}
}

func main() {
	n, rounds := 1<<argument(1), argument(2)
	roots := make([]complex128, n/2)
	for k := range roots {
		angle := -2 * math.Pi * float64(k) / float64(n)
		roots[k] = complex(math.Cos(angle), math.Sin(angle))
	}
	total := 0.0
	for round := 1; round <= rounds; round++ {
		signal, spectrum := make([]complex128, n), make([]complex128, n)
		for i := range signal {
			signal[i] = complex(float64(i*round%17), float64(i%5))
		}
		fft(signal, 0, spectrum, 0, n, 1, roots)
		for _, z := range spectrum {
			total += math.Sqrt(real(z)*real(z) + imag(z)*imag(z))
		}
	}
	fmt.Printf("%.3f\n", total/float64(n))
}

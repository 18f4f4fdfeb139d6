// Twin of integrate.lam.
package main

import (
	"fmt"
	"math"
)

type state struct{ x, v float64 }

func simpson(f func(float64) float64, low, high float64, steps int) float64 {
	h, sum := (high-low)/float64(steps), 0.0
	for i := range steps {
		x := low + float64(i)*h
		sum += f(x) + 4*f(x+h/2) + f(x+h)
	}
	return sum * h / 6
}

func polynomial(coefficients ...float64) func(float64) float64 {
	return func(x float64) (sum float64) {
		for _, c := range coefficients {
			sum = sum*x + c
		}
		return
	}
}

func (s state) advance(slope state, h float64) state { return state{s.x + h*slope.x, s.v + h*slope.v} }

func rungeKutta(f func(state) state, s state, h float64, steps int) state {
	for range steps {
		a := f(s)
		b := f(s.advance(a, h/2))
		c := f(s.advance(b, h/2))
		d := f(s.advance(c, h))
		s = s.advance(a, h/6).advance(b, h/3).advance(c, h/3).advance(d, h/6)
	}
	return s
}

func main() {
	n, steps := argument(1), argument(2)
	for _, f := range []func(float64) float64{polynomial(1, -2, 0.5, 3), func(x float64) float64 { return 1 / (1 + x*x) }, math.Sqrt} {
		inner := func(x float64) float64 { return simpson(func(y float64) float64 { return f(x * y) }, 0, x, n) }
		fmt.Printf("%.6f\n", simpson(inner, 0, 2, n))
	}
	for _, mu := range []float64{0.5, 2} {
		s := rungeKutta(func(s state) state { return state{s.v, mu*(1-s.x*s.x)*s.v - s.x} }, state{1, 0}, 0.0001, steps)
		fmt.Printf("%.6f %.6f\n", s.x, s.v)
	}
}

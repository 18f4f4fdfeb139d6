// Twin of virtual_calls.lam.
package main

import (
	"fmt"
	"math"
)

type shape interface {
	area() float64
	grow(amount float64)
}

type circle struct{ radius float64 }
type square struct{ side float64 }
type triangle struct{ base, height float64 }
type scaled struct {
	inner  shape
	factor float64
}

func (c *circle) area() float64         { return math.Pi * c.radius * c.radius }
func (c *circle) grow(amount float64)   { c.radius += amount }
func (s *square) area() float64         { return s.side * s.side }
func (s *square) grow(amount float64)   { s.side += amount }
func (t *triangle) area() float64       { return 0.5 * t.base * t.height }
func (t *triangle) grow(amount float64) { t.height += amount }
func (s *scaled) area() float64         { return s.factor * s.inner.area() }
func (s *scaled) grow(amount float64)   { s.inner.grow(amount / 2) }

func makeShape(seed int) shape {
	size := float64(seed%10 + 1)
	switch seed % 4 {
	case 0:
		return &circle{size}
	case 1:
		return &square{size}
	case 2:
		return &triangle{size, 2}
	}
	return &scaled{makeShape(seed / 4), 1.5}
}

func main() {
	shapes, rounds := make([]shape, argument(1)), argument(2)
	for i := range shapes {
		shapes[i] = makeShape(i * i % 1009)
	}
	total := 0.0
	for range rounds {
		for _, s := range shapes {
			s.grow(0.0001)
			total += s.area()
		}
	}
	fmt.Printf("%.3f\n", total/float64(rounds))
}

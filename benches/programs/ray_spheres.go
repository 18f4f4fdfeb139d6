// Twin of ray_spheres.lam.
package main

import (
	"fmt"
	"math"
)

type vector struct{ x, y, z float64 }

type sphere struct {
	centre vector
	radius float64
}

func add(a, b vector) vector           { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func subtract(a, b vector) vector      { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func scale(a vector, k float64) vector { return vector{a.x * k, a.y * k, a.z * k} }
func dot(a, b vector) float64          { return a.x*b.x + a.y*b.y + a.z*b.z }
func unit(a vector) vector             { return scale(a, 1/math.Sqrt(dot(a, a))) }

const far = 1e30

func (s *sphere) distanceTo(origin, direction vector) float64 {
	offset := subtract(s.centre, origin)
	along := dot(offset, direction)
	inside := along*along - dot(offset, offset) + s.radius*s.radius
	if inside < 0 {
		return far
	}
	if distance := along - math.Sqrt(inside); distance > 1e-6 {
		return distance
	}
	return far
}

func trace(scene []sphere, origin, direction vector, bounces int) vector {
	nearest, hit := far, -1
	for i := range scene {
		if distance := scene[i].distanceTo(origin, direction); distance < nearest {
			nearest, hit = distance, i
		}
	}
	if hit < 0 || bounces == 0 {
		return scale(vector{0.5, 0.7, 1}, 0.5+0.5*direction.y)
	}
	point := add(origin, scale(direction, nearest))
	normal := unit(subtract(point, scene[hit].centre))
	mirrored := subtract(direction, scale(normal, 2*dot(direction, normal)))
	own := scale(add(normal, vector{1, 1, 1}), 0.2)
	return add(own, scale(trace(scene, point, mirrored, bounces-1), 0.6))
}

func main() {
	size := argument(1)
	scene := make([]sphere, 16)
	for i := range scene {
		scene[i] = sphere{vector{float64(i%4) - 1.5, float64(i/4) - 1.5, 4 + 0.3*float64(i%3)}, 0.45}
	}
	var eye, total vector
	for row := range size {
		for column := range size {
			direction := unit(vector{float64(column)/float64(size) - 0.5, float64(row)/float64(size) - 0.5, 1})
			total = add(total, trace(scene, eye, direction, 4))
		}
	}
	mean := scale(total, 1/float64(size*size))
	fmt.Printf("%.6f %.6f %.6f\n", mean.x, mean.y, mean.z)
}

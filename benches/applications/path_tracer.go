// Twin of path_tracer.lam: a path tracer with a bounding-volume hierarchy.
package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

type vec struct{ x, y, z float64 }
type ray struct{ origin, direction vec }

type shape interface {
	bounds() box
	// distance is how far a ray travels to the shape; far if it misses.
	distance(r *ray, inverse vec) float64
	normal(point vec) vec
}
type sphere struct {
	centre vec
	radius float64
}
type triangle struct{ a, b, c vec }
type box struct{ low, high vec }

type material any
type matte struct{ colour vec }
type checkered struct{ even, odd vec }
type metal struct {
	colour vec
	blur   float64
}
type glass struct{ index float64 }
type lamp struct{ colour vec }

type body struct {
	shape    shape
	material material
	bounds   box
}
type hit struct {
	distance float64
	normal   vec
	material material
}

// A hierarchy is a leaf if it has a body.
type hierarchy struct {
	bounds      box
	axis        int
	left, right *hierarchy
	body        *body
}

const (
	near       = 0.001
	far        = 1e30
	maxBounces = 8
)

var seed = 1
var raysTraced = 0

func random(low, high float64) float64 {
	seed = seed * 48271 % 2147483647
	return low + (high-low)*(float64(seed)/2147483647)
}

// Vectors

func (a vec) add(b vec) vec            { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) sub(b vec) vec            { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) negate() vec              { return vec{-a.x, -a.y, -a.z} }
func (a vec) scale(k float64) vec      { return vec{a.x * k, a.y * k, a.z * k} }
func (a vec) times(b vec) vec          { return vec{a.x * b.x, a.y * b.y, a.z * b.z} }
func (a vec) dot(b vec) float64        { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) cross(b vec) vec          { return vec{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x} }
func (a vec) unit() vec                { return a.scale(1 / math.Sqrt(a.dot(a))) }
func (a vec) lowest(b vec) vec         { return vec{min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)} }
func (a vec) highest(b vec) vec        { return vec{max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)} }
func (a vec) reciprocal() vec          { return vec{1 / a.x, 1 / a.y, 1 / a.z} }
func (a vec) reflect(normal vec) vec   { return a.sub(normal.scale(2 * a.dot(normal))) }
func (r *ray) at(distance float64) vec { return r.origin.add(r.direction.scale(distance)) }

func (a vec) along(axis int) float64 {
	switch axis {
	case 0:
		return a.x
	case 1:
		return a.y
	}
	return a.z
}

func randomVec(low, high float64) vec {
	return vec{random(low, high), random(low, high), random(low, high)}
}

func randomDirection() vec {
	for {
		if v := randomVec(-1, 1); v.dot(v) <= 1 {
			return v.unit()
		}
	}
}

// Shapes

func firstAhead(a, b float64) float64 {
	if a > near {
		return a
	}
	if b > near {
		return b
	}
	return far
}

func (s *sphere) bounds() box {
	corner := vec{s.radius, s.radius, s.radius}
	return box{s.centre.sub(corner), s.centre.add(corner)}
}

func (s *sphere) distance(r *ray, _ vec) float64 {
	offset := r.origin.sub(s.centre)
	half := offset.dot(r.direction)
	discriminant := half*half - (offset.dot(offset) - s.radius*s.radius)
	if discriminant < 0 {
		return far
	}
	root := math.Sqrt(discriminant)
	return firstAhead(-half-root, -half+root)
}

func (s *sphere) normal(point vec) vec { return point.sub(s.centre).scale(1 / s.radius) }

func (t *triangle) bounds() box {
	return box{t.a.lowest(t.b.lowest(t.c)), t.a.highest(t.b.highest(t.c))}
}

func (t *triangle) distance(r *ray, _ vec) float64 {
	ab, ac := t.b.sub(t.a), t.c.sub(t.a)
	p := r.direction.cross(ac)
	determinant := ab.dot(p)
	if math.Abs(determinant) < 1e-12 {
		return far
	}
	offset := r.origin.sub(t.a)
	q := offset.cross(ab)
	u, v := offset.dot(p)/determinant, r.direction.dot(q)/determinant
	if u < 0 || v < 0 || u+v > 1 {
		return far
	}
	return firstAhead(ac.dot(q)/determinant, far)
}

func (t *triangle) normal(vec) vec { return t.b.sub(t.a).cross(t.c.sub(t.a)).unit() }

func (b *box) bounds() box { return *b }

// crossing gives the distances at which a ray enters and leaves a box. It misses if the first is the greater.
func (b *box) crossing(origin, inverse vec) (enter, leave float64) {
	low, high := b.low.sub(origin).times(inverse), b.high.sub(origin).times(inverse)
	first, last := low.lowest(high), low.highest(high)
	return max(first.x, first.y, first.z), min(last.x, last.y, last.z)
}

func (b *box) distance(r *ray, inverse vec) float64 {
	enter, leave := b.crossing(r.origin, inverse)
	if enter > leave {
		return far
	}
	return firstAhead(enter, leave)
}

func (b *box) normal(point vec) vec {
	d := point.sub(b.low.add(b.high).scale(0.5)).times(b.high.sub(b.low).reciprocal())
	switch x, y, z := math.Abs(d.x), math.Abs(d.y), math.Abs(d.z); {
	case x > y && x > z:
		return vec{d.x, 0, 0}.unit()
	case y > z:
		return vec{0, d.y, 0}.unit()
	}
	return vec{0, 0, d.z}.unit()
}

// The hierarchy

// build splits the bodies in half along the axis on which they spread furthest.
func build(bodies []*body) *hierarchy {
	if len(bodies) == 1 {
		return &hierarchy{body: bodies[0]}
	}
	all := bodies[0].bounds
	for _, b := range bodies {
		all = box{all.low.lowest(b.bounds.low), all.high.highest(b.bounds.high)}
	}
	size, axis := all.high.sub(all.low), 2
	if size.x > size.y && size.x > size.z {
		axis = 0
	} else if size.y > size.z {
		axis = 1
	}
	slices.SortStableFunc(bodies, func(a, b *body) int {
		return cmp.Compare(a.bounds.low.along(axis), b.bounds.low.along(axis))
	})
	half := len(bodies) / 2
	return &hierarchy{bounds: all, axis: axis, left: build(bodies[:half]), right: build(bodies[half:])}
}

// nearest replaces best with any nearer hit in the tree.
func (tree *hierarchy) nearest(r *ray, inverse vec, best *hit) {
	if b := tree.body; b != nil {
		if distance := b.shape.distance(r, inverse); distance < best.distance {
			*best = hit{distance, b.shape.normal(r.at(distance)), b.material}
		}
		return
	}
	enter, leave := tree.bounds.crossing(r.origin, inverse)
	if enter > leave || leave < near || enter > best.distance {
		return
	}
	first, second := tree.right, tree.left
	if r.direction.along(tree.axis) > 0 {
		first, second = second, first
	}
	first.nearest(r, inverse, best)
	second.nearest(r, inverse, best)
}

// Light

// throughGlass is where a ray goes on from glass. The normal faces the ray; ratio is that of the refractive indices.
func throughGlass(direction, normal vec, ratio float64) vec {
	cosine := -direction.dot(normal)
	remainder := 1 - ratio*ratio*(1-cosine*cosine)
	grazing := 1 - cosine
	reflectance := 0.04 + 0.96*grazing*grazing*grazing*grazing*grazing
	if remainder < 0 || random(0, 1) < reflectance {
		return direction.reflect(normal)
	}
	return direction.scale(ratio).add(normal.scale(ratio*cosine - math.Sqrt(remainder)))
}

func sky(direction vec) vec {
	height := 0.5 * (direction.y + 1)
	return vec{1, 1, 1}.scale(1 - height).add(vec{0.5, 0.7, 1}.scale(height))
}

func radiance(scene *hierarchy, r ray, bounces int) vec {
	if bounces == maxBounces {
		return vec{}
	}
	raysTraced++
	h := hit{distance: far}
	scene.nearest(&r, r.direction.reciprocal(), &h)
	if h.material == nil {
		return sky(r.direction)
	}
	point, normal := r.at(h.distance), h.normal
	outside := r.direction.dot(normal) < 0
	if !outside {
		normal = normal.negate()
	}
	var tint, direction vec
	switch m := h.material.(type) {
	case matte:
		tint, direction = m.colour, normal.add(randomDirection())
	case checkered:
		tint, direction = m.odd, normal.add(randomDirection())
		if (int(point.x)+int(point.z))%2 == 0 {
			tint = m.even
		}
	case metal:
		tint, direction = m.colour, r.direction.reflect(normal).add(randomDirection().scale(m.blur))
	case glass:
		ratio := m.index
		if outside {
			ratio = 1 / m.index
		}
		tint, direction = vec{1, 1, 1}, throughGlass(r.direction, normal, ratio)
	case lamp:
		return m.colour
	}
	return tint.times(radiance(scene, ray{point, direction.unit()}, bounces+1))
}

// The scene

func randomMaterial() material {
	switch kind := random(0, 1); {
	case kind < 0.55:
		return matte{randomVec(0.1, 0.9)}
	case kind < 0.8:
		return metal{randomVec(0.5, 1), random(0, 0.4)}
	case kind < 0.95:
		return glass{random(1.3, 1.7)}
	}
	return lamp{randomVec(2, 6)}
}

func randomShape(reach float64) shape {
	at := vec{random(-reach, reach), random(0.3, 3), random(-reach, reach)}
	switch kind := random(0, 1); {
	case kind < 0.4:
		return &sphere{at, random(0.2, 0.6)}
	case kind < 0.8:
		return &triangle{at, at.add(randomVec(-1.2, 1.2)), at.add(randomVec(-1.2, 1.2))}
	}
	return &box{at, at.add(randomVec(0.3, 0.9))}
}

func makeBody(s shape, m material) *body { return &body{s, m, s.bounds()} }

// makeScene scatters shapes above a floor of tiles.
func makeScene(count int) *hierarchy {
	reach := int(math.Sqrt(float64(count))/8+1) * 4
	bodies := make([]*body, count)
	for i := range bodies {
		bodies[i] = makeBody(randomShape(float64(reach)), randomMaterial())
	}
	var floor material = checkered{vec{0.8, 0.8, 0.8}, vec{0.2, 0.3, 0.1}}
	for x := -reach; x < reach; x += 4 {
		for z := -reach; z < reach; z += 4 {
			low := vec{float64(x), -1, float64(z)}
			bodies = append(bodies, makeBody(&box{low, low.add(vec{4, 1, 4})}, floor))
		}
	}
	return build(bodies)
}

func render(scene *hierarchy, width, height, samples int) []vec {
	eye := vec{13, 9, 17}
	forward := eye.negate().unit()
	right := forward.cross(vec{0, 1, 0}).unit()
	up := right.cross(forward)
	image := make([]vec, width*height)
	for pixel := range image {
		var sum vec
		for range samples {
			u := (float64(pixel%width-width/2) + random(0, 1)) / float64(width)
			v := (float64(height/2-pixel/width) + random(0, 1)) / float64(width)
			sum = sum.add(radiance(scene, ray{eye, forward.add(right.scale(u)).add(up.scale(v)).unit()}, 0))
		}
		image[pixel] = sum.scale(1 / float64(samples))
	}
	return image
}

func toByte(light float64) int { return int(255 * math.Sqrt(min(light, 1))) }

func main() {
	width := argument(2)
	height := width * 3 / 4
	image := render(makeScene(argument(1)), width, height, argument(3))
	var total vec
	checksum := 0
	for _, pixel := range image {
		total = total.add(pixel)
		for axis := range 3 {
			checksum = (checksum*31 + toByte(pixel.along(axis))) % 1000000007
		}
	}
	mean := total.scale(1 / float64(len(image)))
	fmt.Printf("%d x %d pixels, %d rays\n", width, height, raysTraced)
	fmt.Printf("mean colour %.6f %.6f %.6f\n", mean.x, mean.y, mean.z)
	fmt.Printf("checksum %d\n", checksum)
}

// Twin of terrain_map.lam: a Delaunay mesh, the flow of rain over it, and simplified contour lines as SVG paths.
package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

type point struct{ x, y float64 }

type vertex struct {
	id                      int
	at                      point
	height, water, steepest float64
	downhill                *vertex
}

// The corners of a triangle go anticlockwise. Neighbour i lies across the side from corner i to the next.
type triangle struct {
	corners    [3]*vertex
	neighbours [3]*triangle
	listed     bool
}

type rimSide struct {
	from, to *vertex
	outside  *triangle
}

// A crossing is the place where a contour level passes between two vertices.
type crossing struct{ level, below, above int }

type segment struct {
	entry, exit crossing
	start       point
	traced      bool
}

type featureKind int

const (
	speck featureKind = iota
	hill
	hollow
)

type feature struct {
	kind    featureKind
	level   int
	outline []point
}

const side, interval, tolerance = 10000.0, 10.0, 4.0

// turn is twice the area of a triangle; negative if its corners go clockwise.
func turn(a, b, c point) float64  { return (b.x-a.x)*(c.y-a.y) - (b.y-a.y)*(c.x-a.x) }
func minus(a, b point) point      { return point{a.x - b.x, a.y - b.y} }
func squared(p point) float64     { return p.x*p.x + p.y*p.y }
func cross(a, b point) float64    { return a.x*b.y - a.y*b.x }
func distance(a, b point) float64 { return math.Sqrt(squared(minus(a, b))) }

// The survey

var seed = 1

func random() float64                   { seed = seed * 48271 % 2147483647; return float64(seed) / 2147483647 }
func blend(a, b, share float64) float64 { return a + (b-a)*share }

// relief is rolling ground: random heights on a grid, with slopes between them.
func relief(cells int, amplitude float64) func(point) float64 {
	grid := make([][]float64, cells+1)
	for row := range grid {
		grid[row] = make([]float64, cells+1)
		for column := range grid[row] {
			grid[row][column] = random() * amplitude
		}
	}
	return func(p point) float64 {
		x, y := p.x/side*float64(cells), p.y/side*float64(cells)
		column, row := int(x), int(y)
		near := blend(grid[row][column], grid[row][column+1], x-float64(column))
		far := blend(grid[row+1][column], grid[row+1][column+1], x-float64(column))
		return blend(near, far, y-float64(row))
	}
}

// survey gives random points, ordered to and fro in strips so that each is near the one before.
func survey(count int) []vertex {
	layers := []func(point) float64{relief(5, 400), relief(17, 120), relief(61, 40), relief(200, 8)}
	vertices := make([]vertex, count)
	for id := range vertices {
		v := vertex{id: id, at: point{random() * side, random() * side}}
		for _, layer := range layers {
			v.height += layer(v.at)
		}
		vertices[id] = v
	}
	strips := math.Sqrt(float64(count)) / 2
	alongRoute := func(p point) float64 {
		strip := int(p.y / side * strips)
		if strip%2 == 0 {
			return float64(strip)*side + p.x
		}
		return float64(strip)*side + (side - p.x)
	}
	slices.SortFunc(vertices, func(a, b vertex) int { return cmp.Compare(alongRoute(a.at), alongRoute(b.at)) })
	return vertices
}

// The mesh

func (t *triangle) inCircle(p point) bool {
	a, b, c := minus(t.corners[0].at, p), minus(t.corners[1].at, p), minus(t.corners[2].at, p)
	return squared(a)*cross(b, c)+squared(b)*cross(c, a)+squared(c)*cross(a, b) > 0
}

func (t *triangle) cornerIndex(v *vertex) int { return slices.Index(t.corners[:], v) }

// locate walks to the triangle that holds a point.
func locate(t *triangle, p point) *triangle {
	for i := range 3 {
		if turn(t.corners[i].at, t.corners[(i+1)%3].at, p) < 0 {
			return locate(t.neighbours[i], p)
		}
	}
	return t
}

func carve(rim []rimSide, p point, from, to *vertex, outside *triangle) []rimSide {
	if outside == nil || !outside.inCircle(p) {
		return append(rim, rimSide{from, to, outside})
	}
	i := outside.cornerIndex(from)
	apex := outside.corners[(i+1)%3]
	rim = carve(rim, p, from, apex, outside.neighbours[i])
	return carve(rim, p, apex, to, outside.neighbours[(i+1)%3])
}

// insert replaces the triangles whose circles hold v with a fan around it, and gives one of the fan.
func insert(near *triangle, v *vertex) *triangle {
	rim := make([]rimSide, 0, 8)
	home := locate(near, v.at)
	for i := range 3 {
		rim = carve(rim, v.at, home.corners[i], home.corners[(i+1)%3], home.neighbours[i])
	}

	fan := make([]*triangle, len(rim))
	for i, s := range rim {
		fan[i] = &triangle{corners: [3]*vertex{s.from, s.to, v}, neighbours: [3]*triangle{s.outside}}
		if s.outside != nil {
			s.outside.neighbours[s.outside.cornerIndex(s.to)] = fan[i]
		}
	}
	for i, t := range fan {
		next := fan[(i+1)%len(fan)]
		t.neighbours[1], next.neighbours[2] = next, t
	}
	return fan[0]
}

// triangulate puts the mesh in a frame at height 0, so every contour is a closed loop.
func triangulate(vertices []vertex) []*triangle {
	frame := func(id int, x, y float64) *vertex { return &vertex{id: id, at: point{x * side, y * side}} }
	last := &triangle{corners: [3]*vertex{frame(-1, -1, -1), frame(-2, 4, -1), frame(-3, -1, 4)}}
	for i := range vertices {
		last = insert(last, &vertices[i])
	}

	mesh := []*triangle{last}
	last.listed = true
	for i := 0; i < len(mesh); i++ {
		for _, t := range mesh[i].neighbours {
			if t != nil && !t.listed {
				t.listed = true
				mesh = append(mesh, t)
			}
		}
	}
	return mesh
}

// Rain

// drain lets rain run down the steepest edges. It gives the number of pits, and the length of the rivers.
func drain(vertices []vertex, mesh []*triangle) (pits int, rivers float64) {
	for _, t := range mesh {
		area := turn(t.corners[0].at, t.corners[1].at, t.corners[2].at) / 2
		for i, v := range t.corners {
			other := t.corners[(i+1)%3]
			v.water += area / 3
			if slope := (v.height - other.height) / distance(v.at, other.at); slope > v.steepest {
				v.steepest, v.downhill = slope, other
			}
		}
	}
	fromTop := make([]*vertex, len(vertices))
	for i := range vertices {
		fromTop[i] = &vertices[i]
	}
	slices.SortFunc(fromTop, func(a, b *vertex) int { return cmp.Compare(b.height, a.height) })
	for _, v := range fromTop {
		if v.downhill == nil {
			pits++
			continue
		}
		v.downhill.water += v.water
		if v.water > 20000 {
			rivers += distance(v.at, v.downhill.at)
		}
	}
	return pits, rivers
}

// Contours

func (v *vertex) band() int { return int(v.height / interval) }

// cut gives the pieces of contour in each triangle, with the higher ground on their left.
func cut(mesh []*triangle) []segment {
	var segments []segment
	for _, t := range mesh {
		for i, high := range t.corners {
			low, third := t.corners[(i+1)%3], t.corners[(i+2)%3]
			for level := low.band() + 1; level <= high.band(); level++ {
				share := (float64(level)*interval - low.height) / (high.height - low.height)
				start := point{blend(low.at.x, high.at.x, share), blend(low.at.y, high.at.y, share)}
				entry := crossing{level, low.id, high.id}
				exit := entry
				if third.band() >= level {
					exit.above = third.id
				} else {
					exit.below = third.id
				}
				segments = append(segments, segment{entry: entry, exit: exit, start: start})
			}
		}
	}
	return segments
}

// simplify is Douglas and Peucker's method: it appends the points that matter, except the last.
func simplify(kept, line []point) []point {
	last, farthest, greatest := len(line)-1, 0, 0.0
	for i := 1; i < last; i++ {
		if offset := math.Abs(turn(line[0], line[last], line[i])); offset > greatest {
			farthest, greatest = i, offset
		}
	}
	if greatest <= tolerance*distance(line[0], line[last]) {
		return append(kept, line[0])
	}
	return simplify(simplify(kept, line[:farthest+1]), line[farthest:])
}

// classify takes a loop whose last point repeats the first.
func classify(level int, loop []point) feature {
	last, area := len(loop)-1, 0.0
	for i := range last {
		area += cross(loop[i], loop[i+1]) / 2
	}
	if math.Abs(area) < 500 {
		return feature{kind: speck}
	}
	outline := simplify(simplify(nil, loop[:last/2+1]), loop[last/2:])
	if area > 0 {
		return feature{hill, level, outline}
	}
	return feature{hollow, level, outline}
}

func trace(segments []segment) []feature {
	byEntry := make(map[crossing]*segment, len(segments))
	for i := range segments {
		byEntry[segments[i].entry] = &segments[i]
	}
	var features []feature
	for i := range segments {
		first := &segments[i]
		if first.traced {
			continue
		}
		var loop []point
		for s := first; !s.traced; s = byEntry[s.exit] {
			s.traced = true
			loop = append(loop, s.start)
		}
		features = append(features, classify(first.entry.level, append(loop, first.start)))
	}
	return features
}

func draw(features []feature) string {
	var out strings.Builder
	path := func(style string, f feature) {
		fmt.Fprintf(&out, "<path class='%s level%d' d='M", style, f.level)
		for _, p := range f.outline {
			fmt.Fprintf(&out, " %d,%d", int(p.x), int(p.y))
		}
		out.WriteString(" Z'/>\n")
	}
	for _, f := range features {
		switch f.kind {
		case hill:
			path("hill", f)
		case hollow:
			path("hollow", f)
		}
	}
	return out.String()
}

func main() {
	vertices := survey(argument(1))
	mesh := triangulate(vertices)
	pits, rivers := drain(vertices, mesh)
	fmt.Printf("%d triangles, %d pits, %.1f m of rivers\n", len(mesh), pits, rivers)
	segments := cut(mesh)
	features := trace(segments)
	fmt.Printf("%d segments in %d loops\n", len(segments), len(features))
	picture, checksum := draw(features), 0
	for _, c := range []byte(picture) {
		checksum = (checksum*31 + int(c)) & 0xffffffff
	}
	fmt.Printf("%d bytes, checksum %d\n", len(picture), checksum)
}

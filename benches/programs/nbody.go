// Twin of examples/nbody.lam.
package main

import (
	"fmt"
	"math"
)

type body struct{ x, y, z, vx, vy, vz, mass float64 }

const solarMass = 4 * math.Pi * math.Pi
const days = 365.24

func makeBody(x, y, z, vx, vy, vz, mass float64) body {
	return body{x, y, z, vx * days, vy * days, vz * days, mass * solarMass}
}

func solarSystem() []body {
	bodies := []body{
		makeBody(0, 0, 0, 0, 0, 0, 1),
		makeBody(4.84143144246472082945, -1.16032004402742839362, -1.03622044471123109494e-1,
			1.66007664274403694959e-3, 7.69901118419740425025e-3, -6.90460016972063023554e-5, 9.54791938424326609124e-4),
		makeBody(8.34336671824457987790, 4.12479856412430479374, -4.03523417114321381099e-1,
			-2.76742510726862411081e-3, 4.99852801234917238946e-3, 2.30417297573763929463e-5, 2.85885980666130812119e-4),
		makeBody(12.8943695621391310164, -15.1111514016986312525, -2.23307578892655734264e-1,
			2.96460137564761618037e-3, 2.37847173959480950187e-3, -2.96589568540237556131e-5, 4.36624404335156298062e-5),
		makeBody(15.3796971148509165498, -25.9193146099879641146, 1.79258772950371181757e-1,
			2.68067772490389322511e-3, 1.62824170038242295431e-3, -9.51592254519715870971e-5, 5.15138902046611451304e-5),
	}
	sun := &bodies[0]
	for _, p := range bodies[1:] {
		sun.vx -= p.vx * p.mass / solarMass
		sun.vy -= p.vy * p.mass / solarMass
		sun.vz -= p.vz * p.mass / solarMass
	}
	return bodies
}

func advance(bodies []body, dt float64) {
	for i := range bodies {
		a := &bodies[i]
		for j := i + 1; j < len(bodies); j++ {
			b := &bodies[j]
			dx, dy, dz := a.x-b.x, a.y-b.y, a.z-b.z
			squared := dx*dx + dy*dy + dz*dz
			pull := dt / (squared * math.Sqrt(squared))
			onA, onB := b.mass*pull, a.mass*pull
			a.vx -= dx * onA
			a.vy -= dy * onA
			a.vz -= dz * onA
			b.vx += dx * onB
			b.vy += dy * onB
			b.vz += dz * onB
		}
	}
	for i := range bodies {
		b := &bodies[i]
		b.x += dt * b.vx
		b.y += dt * b.vy
		b.z += dt * b.vz
	}
}

func energy(bodies []body) float64 {
	total := 0.0
	for i, a := range bodies {
		total += 0.5 * a.mass * (a.vx*a.vx + a.vy*a.vy + a.vz*a.vz)
		for _, b := range bodies[i+1:] {
			dx, dy, dz := a.x-b.x, a.y-b.y, a.z-b.z
			total -= a.mass * b.mass / math.Sqrt(dx*dx+dy*dy+dz*dz)
		}
	}
	return total
}

func main() {
	bodies := solarSystem()
	fmt.Printf("%.9f\n", energy(bodies))
	for range argument(1) {
		advance(bodies, 0.01)
	}
	fmt.Printf("%.9f\n", energy(bodies))
}

// Twin of stack_vm.lam, with tagged structs as values.
package main

import (
	"fmt"
)

const (
	Nil = iota
	Flag
	Whole
	Real
)
const (
	Push = iota
	Load
	Add
	Sub
	Less
	Unless
	Call
	Return
	Halt
)

type value struct {
	tag, n int
	x      float64
}
type op struct {
	code, arg int
	v         value
}
type frame struct{ back, outer int }

func add(a, b value) value {
	switch {
	case a.tag == Whole && b.tag == Whole:
		return value{Whole, a.n + b.n, 0}
	case a.tag == Real && b.tag == Real:
		return value{Real, 0, a.x + b.x}
	case a.tag == Whole && b.tag == Real:
		return value{Real, 0, float64(a.n) + b.x}
	case a.tag == Real && b.tag == Whole:
		return value{Real, 0, float64(b.n) + a.x}
	}
	panic("not numbers")
}

func whole(v value) int {
	if v.tag != Whole {
		panic("not whole")
	}
	return v.n
}

func run(code []op) value {
	stack := make([]value, 1024)
	var frames []frame
	pc, sp, base := 0, 0, 0
	for {
		next := &code[pc]
		pc++
		switch next.code {
		case Push:
			stack[sp] = next.v
			sp++
		case Load:
			stack[sp] = stack[base+next.arg]
			sp++
		case Add:
			sp--
			stack[sp-1] = add(stack[sp-1], stack[sp])
		case Sub:
			sp--
			stack[sp-1] = value{Whole, whole(stack[sp-1]) - whole(stack[sp]), 0}
		case Less:
			sp--
			n := 0
			if whole(stack[sp-1]) < whole(stack[sp]) {
				n = 1
			}
			stack[sp-1] = value{Flag, n, 0}
		case Unless:
			sp--
			if v := stack[sp]; v.tag == Nil || v.tag == Flag && v.n == 0 {
				pc = next.arg
			}
		case Call:
			frames = append(frames, frame{pc, base})
			base, pc = sp-1, next.arg
		case Return:
			f := frames[len(frames)-1]
			stack[base] = stack[sp-1]
			sp, pc, base, frames = base+1, f.back, f.outer, frames[:len(frames)-1]
		case Halt:
			return stack[sp-1]
		}
	}
}

func main() {
	o := func(code, arg int) op { return op{code: code, arg: arg} }
	w := func(n int) op { return op{Push, 0, value{Whole, n, 0}} }
	code := []op{w(argument(1)), o(Call, 3), o(Halt, 0), o(Load, 0), w(2), o(Less, 0), o(Unless, 11), o(Load, 0),
		{Push, 0, value{Real, 0, 0.5}}, o(Add, 0), o(Return, 0),
		o(Load, 0), w(1), o(Sub, 0), o(Call, 3), o(Load, 0), w(2), o(Sub, 0), o(Call, 3), o(Add, 0), o(Return, 0)}
	fmt.Printf("%.1f\n", run(code).x)
}

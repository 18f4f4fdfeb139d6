// Twin of library.lam. Go has no immutable list or ordered map, so those operations are missing.
package main

import (
	"bufio"
	"container/heap"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

var seed = 1
var words = [...]string{"a", "few", "short", "words"}

func random() int {
	seed = seed * 48271 % 2147483647
	return seed
}

func randomFloat() float64  { return (float64(random()) + 1000.5) / 1000 }
func mix(sum, item int) int { return (sum*31 + item) & 0xfffffff }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[A any](value A, err error) A {
	check(err)
	return value
}

func vec(size int) (sum int) {
	var v []int
	for range size {
		v = append(v, random())
	}
	for i := 1; i < size; i++ {
		v[i] ^= v[i-1]
	}
	for ; len(v) > 0; v = v[:len(v)-1] {
		sum = mix(sum, v[len(v)-1])
	}
	return
}

func mapInts(size int) (sum int) {
	m := map[int]int{}
	for i := 1; i <= size; i++ {
		m[random()%size] = i
	}
	for range size {
		sum += m[random()%size]
	}
	for range size / 2 {
		delete(m, random()%size)
	}
	for key, value := range m {
		sum += key + value
	}
	return
}

func mapStrings(size int) (sum int) {
	keys := make([]string, size)
	for i := range keys {
		keys[i] = "key" + strconv.Itoa(i)
	}
	m := map[string]int{}
	for i := 1; i <= size; i++ {
		m[keys[random()%size]] = i
	}
	for _, key := range keys {
		sum += m[key]
	}
	return
}

func set(size int) (found int) {
	s := map[int]struct{}{}
	for range size {
		s[random()%size] = struct{}{}
	}
	for range size {
		if _, ok := s[random()%size]; ok {
			found++
		}
	}
	return found + len(s)
}

type intHeap []int

func (h intHeap) Len() int           { return len(h) }
func (h intHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h intHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *intHeap) Push(item any)     { *h = append(*h, item.(int)) }

func (h *intHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func heapInts(size int) (sum int) {
	h := &intHeap{}
	for range size {
		heap.Push(h, random())
	}
	for h.Len() > 0 {
		sum = mix(sum, heap.Pop(h).(int))
	}
	return
}

// A slice makes a faster queue than container/list.
func deque(size int) (sum int) {
	var d []int
	for range size {
		d = append(d, random())
	}
	for range size {
		d = append(d[1:], d[0]+1)
	}
	for ; len(d) > 0; d = d[1:] {
		sum = mix(sum, d[0])
	}
	return
}

func buffer(size int) int {
	var b strings.Builder
	for range size {
		b.WriteString(words[random()%4])
		b.WriteByte(' ')
	}
	return len(b.String())
}

// Integers need no stable sort, and Go's unstable one is much the faster.
func sortArray(size int) (sum int) {
	items := make([]int, size)
	for i := range items {
		items[i] = random()
	}
	slices.Sort(items)
	for _, item := range items {
		sum = mix(sum, item)
	}
	return
}

func joinSplit(size int) (sum int) {
	parts := make([]string, size)
	for i := range parts {
		parts[i] = words[random()%4]
	}
	for _, word := range strings.Split(strings.Join(parts, ","), ",") {
		sum = mix(sum, len(word))
	}
	return
}

func format(produce func() string) func(int) int {
	return func(size int) (sum int) {
		for range size {
			text := produce()
			sum += len(text) + int(text[len(text)-1])
		}
		return
	}
}

func intText() string      { return strconv.Itoa(random()) }
func fixedText() string    { return strconv.FormatFloat(randomFloat(), 'f', 6, 64) }
func shortestText() string { return strconv.FormatFloat(randomFloat()/7, 'f', -1, 64) }

func sentence() string {
	n := random()
	return "item " + strconv.Itoa(n%1000) + " is " + words[n%4] + ": " + strconv.Itoa(n)
}

func parsing(produce func() string, parse func(string) int) func(int) int {
	var texts [1000]string
	for i := range texts {
		texts[i] = produce()
	}
	return func(size int) (sum int) {
		for i := 1; i <= size; i++ {
			sum = mix(sum, parse(texts[i%1000]))
		}
		return
	}
}

func sumLines(input io.Reader) (sum int) {
	lines := bufio.NewScanner(input)
	for lines.Scan() {
		sum = mix(sum, len(lines.Text()))
	}
	check(lines.Err())
	return
}

func fileLines(size int) int {
	lines := [...]string{"a line", "another line", "a line that is a good deal longer", "the end"}
	file := must(os.Create("lines.txt"))
	defer os.Remove("lines.txt")
	output := bufio.NewWriter(file)
	for range size {
		output.WriteString(lines[random()%4])
		output.WriteByte('\n')
	}
	check(output.Flush())
	check(file.Close())
	input := must(os.Open("lines.txt"))
	defer input.Close()
	return sumLines(input)
}

func printLines(size int) int {
	output := bufio.NewWriter(os.Stdout)
	for i := 1; i <= size; i++ {
		output.WriteString("line ")
		output.WriteString(strconv.Itoa(i))
		output.WriteByte('\n')
	}
	check(output.Flush())
	return size
}

func operation(name string) func(int) int {
	switch name {
	case "parse_int":
		return parsing(intText, func(text string) int { return must(strconv.Atoi(text)) })
	case "parse_float":
		return parsing(fixedText, func(text string) int { return int(must(strconv.ParseFloat(text, 64))) })
	}
	return map[string]func(int) int{
		"vec":             vec,
		"map":             mapInts,
		"map_strings":     mapStrings,
		"set":             set,
		"heap":            heapInts,
		"deque":           deque,
		"buffer":          buffer,
		"sort_array":      sortArray,
		"join_split":      joinSplit,
		"interpolate":     format(sentence),
		"format_int":      format(intText),
		"format_fixed":    format(fixedText),
		"format_shortest": format(shortestText),
		"file_lines":      fileLines,
		"print_lines":     printLines,
		"read_lines":      func(int) int { return sumLines(os.Stdin) },
	}[name]
}

func main() {
	run, size, sum := operation(os.Args[1]), argument(2), 0
	for range argument(3) {
		sum = mix(sum, run(size))
	}
	fmt.Println(sum)
}

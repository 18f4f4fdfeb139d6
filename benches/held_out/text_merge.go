// Twin of text_merge.lam: two authors edit each file, their work is diffed and merged, and the patches are replayed.
package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A change replaces the old lines from start up to, but without, stop.
type change struct {
	start, stop int
	added       []string
}

type match struct{ oldAt, newAt int }

// A region has other lines only if it is a conflict.
type region struct {
	conflict     bool
	lines, other []string
}

type commit struct{ author, patch string }
type credited struct{ author, line string }

type file struct {
	original, text string
	history        []commit
}

func split(text string) []string {
	lines := strings.Split(text, "\n")
	return lines[:len(lines)-1]
}

func addLine(out *strings.Builder, line string) {
	out.WriteString(line)
	out.WriteByte('\n')
}

func addLines(out *strings.Builder, prefix string, lines []string) {
	for _, line := range lines {
		out.WriteString(prefix)
		addLine(out, line)
	}
}

// Comparing

// numberLines gives equal lines equal numbers, so that the search compares no strings.
func numberLines(before, after []string) ([]int, []int) {
	numbers := map[string]int{}
	number := func(lines []string) []int {
		result := make([]int, len(lines))
		for i, line := range lines {
			n, known := numbers[line]
			if !known {
				n = len(numbers)
				numbers[line] = n
			}
			result[i] = n
		}
		return result
	}
	return number(before), number(after)
}

// comesDown tells whether the best path to diagonal k, in d edits, comes from the diagonal above.
func comesDown(previous []int, d, k int) bool {
	return k == -d || k != d && previous[(k+d)/2-1] < previous[(k+d)/2]
}

// search is Myers's search. Each row holds how far every diagonal gets with one more edit.
func search(a, b []int) [][]int {
	var trace [][]int
	previous := []int{0}
	for d := 0; ; d++ {
		reach := make([]int, d+1)
		trace = append(trace, reach)
		for i := range reach {
			k, x := 2*i-d, 0
			if comesDown(previous, d, k) {
				x = previous[i]
			} else {
				x = previous[i-1] + 1
			}
			for x < len(a) && x-k < len(b) && a[x] == b[x-k] {
				x++
			}
			reach[i] = x
			if x >= len(a) && x-k >= len(b) {
				return trace
			}
		}
		previous = reach
	}
}

// commonLines gives the pairs of lines that a shortest edit keeps, in order, and then the two ends.
func commonLines(before, after []string) []match {
	a, b := numberLines(before, after)
	x, k := len(a), len(a)-len(b)
	found := []match{{len(a), len(b)}}
	slideTo := func(start int) {
		for x > start {
			x--
			found = append(found, match{x, x - k})
		}
	}
	trace := search(a, b)
	for d := len(trace) - 1; d > 0; d-- {
		previous, i := trace[d-1], (k+d)/2
		if comesDown(previous, d, k) {
			slideTo(previous[i])
			k++
		} else {
			slideTo(previous[i-1] + 1)
			x--
			k--
		}
	}
	slideTo(0)
	slices.Reverse(found)
	return found
}

func diff(before, after []string) []change {
	var changes []change
	x, y := 0, 0
	for _, m := range commonLines(before, after) {
		if m.oldAt > x || m.newAt > y {
			changes = append(changes, change{x, m.oldAt, after[y:m.newAt]})
		}
		x, y = m.oldAt+1, m.newAt+1
	}
	return changes
}

// Merging

// rewrite gives a stretch of the base, with changes made that lie within it.
func rewrite(base []string, start, stop int, changes []change) []string {
	var result []string
	at := start
	for _, c := range changes {
		result = append(append(result, base[at:c.start]...), c.added...)
		at = c.stop
	}
	return append(result, base[at:stop]...)
}

func firstStart(changes []change) int {
	if len(changes) == 0 {
		return math.MaxInt
	}
	return changes[0].start
}

func merge(base []string, ours, theirs []change) []region {
	var regions []region
	at := 0
	for len(ours) > 0 || len(theirs) > 0 {
		start := min(firstStart(ours), firstStart(theirs))
		stop, left, right := start, 0, 0
		for {
			if firstStart(ours[left:]) <= stop {
				stop = max(stop, ours[left].stop)
				left++
			} else if firstStart(theirs[right:]) <= stop {
				stop = max(stop, theirs[right].stop)
				right++
			} else {
				break
			}
		}
		mine, yours := rewrite(base, start, stop, ours[:left]), rewrite(base, start, stop, theirs[:right])
		merged := region{true, mine, yours}
		if left == 0 {
			merged = region{lines: yours}
		} else if right == 0 || slices.Equal(mine, yours) {
			merged = region{lines: mine}
		}
		regions = append(regions, region{lines: base[at:start]}, merged)
		at, ours, theirs = stop, ours[left:], theirs[right:]
	}
	return append(regions, region{lines: base[at:]})
}

// resolve gives the merged text. A conflict keeps both sides, under a note.
func resolve(regions []region) string {
	var out strings.Builder
	for _, r := range regions {
		if r.conflict {
			fmt.Fprintf(&out, "# check: %d against %d\n", len(r.lines), len(r.other))
		}
		addLines(&out, "", r.lines)
		addLines(&out, "", r.other)
	}
	return out.String()
}

// Patches

func formatPatch(before []string, changes []change) string {
	var out strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&out, "@%d\n", c.start+1)
		addLines(&out, "-", before[c.start:c.stop])
		addLines(&out, "+", c.added)
	}
	return out.String()
}

// replay applies a commit, and credits its author with the lines that it adds.
func replay(before []credited, c commit) ([]credited, error) {
	var after []credited
	at := 0
	for _, text := range split(c.patch) {
		switch rest := text[1:]; {
		case text[0] == '@':
			number, err := strconv.Atoi(rest)
			if err != nil {
				return nil, err
			}
			after = append(after, before[at:number-1]...)
			at = number - 1
		case text[0] == '-' && before[at].line == rest:
			at++
		case text[0] == '+':
			after = append(after, credited{c.author, rest})
		default:
			return nil, fmt.Errorf("bad patch: %s", text)
		}
	}
	return append(after, before[at:]...), nil
}

// The authors

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

var authors = []string{"ada", "bela", "chen", "dara", "emil", "femi"}
var nouns = []string{"account", "buffer", "count", "entry", "limit", "offset", "request", "total"}
var verbs = []string{"check", "find", "load", "merge", "store", "update"}

func pick(words []string) string { return words[random(len(words))] }

func newLine() string {
	switch random(8) {
	case 0:
		return ""
	case 1:
		return "    end"
	case 2:
		return fmt.Sprintf("    if %s > %d then", pick(nouns), random(100))
	}
	return fmt.Sprintf("        %s = %s_%s(%s, %d)", pick(nouns), pick(verbs), pick(nouns), pick(nouns), random(1000))
}

func addNewLines(out *strings.Builder, count int) {
	for range count {
		addLine(out, newLine())
	}
}

func edit(base []string) string {
	var out strings.Builder
	for at := 0; at < len(base); {
		switch random(120) {
		case 0:
			at += 1 + random(5)
		case 1:
			addNewLines(&out, 1+random(5))
		case 2, 3:
			addLine(&out, strings.ReplaceAll(base[at], pick(nouns), pick(nouns)))
			at++
		default:
			addLine(&out, base[at])
			at++
		}
	}
	return out.String()
}

func newFile() file {
	var out strings.Builder
	addNewLines(&out, 100+random(1200))
	return file{original: out.String(), text: out.String()}
}

// collaborate merges two edits of a file and commits the result. It gives the number of conflicts.
func (f *file) collaborate() int {
	base := split(f.text)
	ours := diff(base, split(edit(base)))
	theirs := diff(base, split(edit(base)))
	regions := merge(base, ours, theirs)
	f.text = resolve(regions)
	f.history = append(f.history, commit{pick(authors), formatPatch(base, diff(base, split(f.text)))})
	conflicts := 0
	for _, r := range regions {
		if r.conflict {
			conflicts++
		}
	}
	return conflicts
}

func main() {
	files := make([]file, argument(1))
	for i := range files {
		files[i] = newFile()
	}
	conflicts := 0
	for range argument(2) {
		conflicts += files[random(len(files))].collaborate()
	}

	credit := map[string]int{}
	patchBytes, checksum := 0, 0
	for _, f := range files {
		var lines []credited
		for _, line := range split(f.original) {
			lines = append(lines, credited{"origin", line})
		}
		for _, c := range f.history {
			var err error
			if lines, err = replay(lines, c); err != nil {
				panic(err)
			}
			patchBytes += len(c.patch)
		}
		for _, entry := range lines {
			credit[entry.author]++
			for _, c := range []byte(entry.line) {
				checksum = (checksum*31 + int(c)) & 0xffffffff
			}
		}
	}
	fmt.Printf("%d conflicts, %d bytes of patches, checksum %d\n", conflicts, patchBytes, checksum)
	for _, author := range slices.Sorted(maps.Keys(credit)) {
		fmt.Printf("%s: %d lines\n", author, credit[author])
	}
}

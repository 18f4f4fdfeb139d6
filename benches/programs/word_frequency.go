// Twin of word_frequency.lam.
package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func compose(lines int) string {
	syllables := [...]string{"ka", "Lo", "mi", "ren", "Tu", "sha", "vo", "el", "lo", "dri", "an", "tu"}
	var text strings.Builder
	seed := 1
	for range lines {
		for word := 1; word <= 10; word++ {
			seed = seed * 48271 % 2147483647
			choice := seed / 4
			for range seed%4 + 1 {
				text.WriteString(syllables[choice%12])
				choice /= 12
			}
			if word < 10 {
				text.WriteByte(' ')
			} else {
				text.WriteByte('\n')
			}
		}
	}
	return text.String()
}

type tally struct {
	word  string
	count int
}

func main() {
	tallies := map[string]*tally{}
	for line := range strings.SplitSeq(compose(argument(1)), "\n") {
		for word := range strings.SplitSeq(strings.ToLower(line), " ") {
			if word == "" {
				continue
			}
			if seen, ok := tallies[word]; ok {
				seen.count++
			} else {
				tallies[word] = &tally{word, 1}
			}
		}
	}
	ranked := slices.SortedFunc(maps.Values(tallies), func(a, b *tally) int {
		if a.count != b.count {
			return cmp.Compare(b.count, a.count)
		}
		return strings.Compare(a.word, b.word)
	})
	fmt.Println(len(tallies), "words")
	for _, seen := range ranked[:min(10, len(ranked))] {
		fmt.Println(seen.word, seen.count)
	}
}

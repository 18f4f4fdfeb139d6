// Twin of search_index.lam: a search engine with an inverted index, and ranked boolean and phrase queries.
package main

import (
	"container/heap"
	"fmt"
	"math"
	"strings"
	"unicode"
)

type posting struct {
	document  int
	positions []int
}

// Each word's postings are in the order of their documents.
type index struct {
	postings map[string][]posting
	lengths  []int
	words    int
}

type match struct {
	document int
	score    float64
}

// A query gives its matches in the order of their documents.
type query interface{ search(*index) []match }

// A phrase of one word is a search for that word.
type phrase []string
type combination struct {
	merge       func(left, right []match) []match
	left, right query
}

const pageSize = 10

// Documents and queries

var seed = 1

func random(bound int) int { seed = seed * 48271 % 2147483647; return seed % bound }

var syllables = []string{"ka", "lo", "mi", "ren", "tu", "sha", "vo", "ne", "dar", "pi", "qua", "zel"}

func spell(number int) string {
	if number < len(syllables) {
		return syllables[number]
	}
	return spell(number/len(syllables)) + syllables[number%len(syllables)]
}

// pick makes early words far more common than late ones, as in real text.
func pick(vocabulary []string) string {
	return vocabulary[random(min(len(vocabulary), 16<<random(13)))]
}

func writeDocument(vocabulary []string) string {
	var text strings.Builder
	for range 3 + random(10) {
		first := pick(vocabulary)
		text.WriteString(strings.ToUpper(first[:1]) + first[1:])
		for range 4 + random(12) {
			if random(8) == 0 {
				text.WriteByte(',')
			}
			text.WriteByte(' ')
			text.WriteString(pick(vocabulary))
		}
		text.WriteString(". ")
	}
	return text.String()
}

// writeQuery gives such as "( kalo AND ( mi_ren OR tu ) )", where underscores join the words of a phrase.
func writeQuery(vocabulary []string, depth int) string {
	if depth > 0 {
		operator := []string{"AND", "AND", "AND", "OR", "OR", "NOT"}[random(6)]
		left := writeQuery(vocabulary, depth-1)
		return fmt.Sprintf("( %s %s %s )", left, operator, writeQuery(vocabulary, random(depth)))
	}
	if random(4) < 3 {
		return pick(vocabulary)
	}
	words := make([]string, 2+random(2))
	for i := range words {
		words[i] = pick(vocabulary)
	}
	return strings.Join(words, "_")
}

// Indexing

func tokenise(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) })
}

func (x *index) addDocument(text string) {
	document, words := len(x.lengths), tokenise(text)
	for position, word := range words {
		postings := x.postings[word]
		if len(postings) == 0 || postings[len(postings)-1].document != document {
			postings = append(postings, posting{document: document})
			x.postings[word] = postings
		}
		last := &postings[len(postings)-1]
		last.positions = append(last.positions, position)
	}
	x.lengths = append(x.lengths, len(words))
	x.words += len(words)
}

// Parsing queries

var operators = map[string]func(left, right []match) []match{"AND": intersect, "OR": unite, "NOT": exclude}

// parse gives the query that the tokens start with, and the tokens after it.
func parse(tokens []string) (query, []string) {
	if len(tokens) == 0 {
		panic("a term is missing")
	}
	if tokens[0] != "(" {
		return phrase(tokenise(tokens[0])), tokens[1:]
	}
	left, rest := parse(tokens[1:])
	if len(rest) == 0 || operators[rest[0]] == nil {
		panic("an operator is missing")
	}
	right, after := parse(rest[1:])
	if len(after) == 0 || after[0] != ")" {
		panic("a parenthesis is missing")
	}
	return combination{operators[rest[0]], left, right}, after[1:]
}

// Searching

// adjacent gives the positions in later that come just after one in earlier.
func adjacent(earlier, later []int) (found []int) {
	for _, position := range later {
		for len(earlier) > 0 && earlier[0]+1 < position {
			earlier = earlier[1:]
		}
		if len(earlier) > 0 && earlier[0]+1 == position {
			found = append(found, position)
		}
	}
	return found
}

// followedBy extends a phrase by a word. A phrase's positions are those of its last word.
func followedBy(phrase, word []posting) (found []posting) {
	i := 0
	for _, before := range phrase {
		for i < len(word) && word[i].document < before.document {
			i++
		}
		if i == len(word) {
			break
		}
		if word[i].document != before.document {
			continue
		}
		if positions := adjacent(before.positions, word[i].positions); len(positions) > 0 {
			found = append(found, posting{before.document, positions})
		}
	}
	return found
}

// score works as BM25 does, but with a square root for its logarithm, which rounds the same way everywhere.
func (x *index) score(postings []posting) []match {
	documents := float64(len(x.lengths))
	rarity := math.Sqrt(documents / (float64(len(postings)) + 0.5))
	meanLength := float64(x.words) / documents
	matches := make([]match, len(postings))
	for i, p := range postings {
		count := float64(len(p.positions))
		damping := 1.2 * (0.25 + 0.75*float64(x.lengths[p.document])/meanLength)
		matches[i] = match{p.document, rarity * count * 2.2 / (count + damping)}
	}
	return matches
}

func intersect(left, right []match) (found []match) {
	i := 0
	for _, m := range left {
		for i < len(right) && right[i].document < m.document {
			i++
		}
		if i == len(right) {
			break
		}
		if right[i].document == m.document {
			found = append(found, match{m.document, m.score + right[i].score})
		}
	}
	return found
}

func unite(left, right []match) (found []match) {
	i := 0
	for _, m := range left {
		for ; i < len(right) && right[i].document < m.document; i++ {
			found = append(found, right[i])
		}
		if i < len(right) && right[i].document == m.document {
			m.score += right[i].score
			i++
		}
		found = append(found, m)
	}
	return append(found, right[i:]...)
}

func exclude(left, right []match) (found []match) {
	i := 0
	for _, m := range left {
		for i < len(right) && right[i].document < m.document {
			i++
		}
		if i == len(right) || right[i].document != m.document {
			found = append(found, m)
		}
	}
	return found
}

func (words phrase) search(x *index) []match {
	if len(words) == 0 {
		return nil
	}
	postings := x.postings[words[0]]
	for _, word := range words[1:] {
		postings = followedBy(postings, x.postings[word])
	}
	return x.score(postings)
}

func (c combination) search(x *index) []match { return c.merge(c.left.search(x), c.right.search(x)) }

// Of two matches with the same score, the later document is the worse.
func worse(a, b match) bool {
	return a.score < b.score || a.score == b.score && a.document > b.document
}

// A ranking is a heap whose root is its worst match.
type ranking []match

func (r ranking) Len() int           { return len(r) }
func (r ranking) Less(i, j int) bool { return worse(r[i], r[j]) }
func (r ranking) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *ranking) Push(m any)        { *r = append(*r, m.(match)) }

func (r *ranking) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}

// firstPage gives the best matches, from the best down.
func firstPage(matches []match) []match {
	var best ranking
	for _, m := range matches {
		if len(best) < pageSize {
			heap.Push(&best, m)
		} else if worse(best[0], m) {
			best[0] = m
			heap.Fix(&best, 0)
		}
	}
	page := make([]match, len(best))
	for i := len(page) - 1; i >= 0; i-- {
		page[i] = heap.Pop(&best).(match)
	}
	return page
}

func main() {
	vocabulary := make([]string, argument(2))
	for i := range vocabulary {
		vocabulary[i] = spell(i)
	}
	x := &index{postings: map[string][]posting{}}
	for range argument(1) {
		x.addDocument(writeDocument(vocabulary))
	}
	postings := 0
	for _, list := range x.postings {
		postings += len(list)
	}
	fmt.Printf("%d words, %d distinct, %d postings\n", x.words, len(x.postings), postings)

	matched, unanswered, checksum, totalScore := 0, 0, 0, 0.0
	for range argument(3) {
		q, _ := parse(strings.Fields(writeQuery(vocabulary, random(4))))
		matches := q.search(x)
		matched += len(matches)
		if len(matches) == 0 {
			unanswered++
		}
		for _, m := range firstPage(matches) {
			checksum = (checksum*31 + m.document) % 1000000007
			totalScore += m.score
		}
	}
	fmt.Printf("%d matches, %d queries without one\n", matched, unanswered)
	fmt.Printf("total score %.4f, checksum %d\n", totalScore, checksum)
}

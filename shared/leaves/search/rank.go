package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// maxQueryTerms bounds the work of one search.
	maxQueryTerms = 16

	// What a term counts for when it is not the one asked for: a related word,
	// and a completion or a near spelling of a word that no tool has.
	relatedWeight = 0.6
	guessWeight   = 0.5
	maxGuesses    = 8
	minGuessBytes = 3

	// headingBoost favours a tool whose heading says nothing beyond the query:
	// "List issues" over "List issue comment reactions".
	headingBoost = 1
)

// Hit is a doc that matches: Doc of the Index-th index.
type Hit struct {
	Index, Doc int
	Score      float32
}

// Search returns the docs that match query, best first. Words are weighed over
// all the indexes together, so that their scores can be compared.
func Search(indexes []*Index, query string) []Hit {
	asked := expand(indexes, query)
	var hits []Hit
	for i, x := range indexes {
		score, covered, best := make([]float32, x.docs), make([]float32, x.docs), make([]float32, x.docs)
		for _, readings := range asked {
			// A word counts once for a doc, by its best reading.
			clear(best)
			for _, r := range readings {
				for _, p := range x.postings[r.term] {
					best[p.doc] = max(best[p.doc], r.weight*r.rarity*p.weight)
					covered[p.doc] += r.weight * p.share
				}
			}
			for doc, s := range best {
				score[doc] += s
			}
		}
		for doc, s := range score {
			if s > 0 {
				hits = append(hits, Hit{i, doc, s * (1 + headingBoost*min(1, covered[doc]))})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}

// reading is a term that a word of the query may stand for.
type reading struct {
	term           string
	weight, rarity float32
}

// expand returns the readings of each word of the query.
func expand(indexes []*Index, query string) [][]reading {
	var terms []string
	for term := range (stemmer{}).terms(query) {
		if len(terms) < maxQueryTerms && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	asked := make([][]reading, len(terms))
	for i, term := range terms {
		own, used := rarity(indexes, term)
		asked[i] = []reading{{term, 1, own}}
		add := func(other string, weight float32) {
			if !slices.Contains(terms, other) && !slices.ContainsFunc(asked[i], func(r reading) bool { return r.term == other }) {
				r, _ := rarity(indexes, other)
				// A rare synonym of a common word is no more telling than the word.
				asked[i] = append(asked[i], reading{other, weight, min(r, own)})
			}
		}
		for _, group := range related {
			if slices.Contains(group, term) {
				for _, other := range group {
					add(other, relatedWeight)
				}
			}
		}
		if !used && len(asked[i]) == 1 && len(term) >= minGuessBytes {
			for _, other := range guesses(indexes, term) {
				add(other, guessWeight)
			}
		}
	}
	return asked
}

// rarity is BM25's inverse document frequency, and whether any doc has the term.
func rarity(indexes []*Index, term string) (idf float32, used bool) {
	var docs, with float64
	for _, x := range indexes {
		docs, with = docs+float64(x.docs), with+float64(len(x.postings[term]))
	}
	return float32(math.Log(1 + (docs-with+0.5)/(with+0.5))), with > 0
}

// guesses returns the terms that an unknown one starts, or else misspells.
func guesses(indexes []*Index, term string) []string {
	var completions, neighbours []string
	for _, x := range indexes {
		from, _ := slices.BinarySearch(x.terms, term[:2])
		for _, known := range x.terms[from:] {
			if !strings.HasPrefix(known, term[:2]) {
				break
			}
			if strings.HasPrefix(known, term) {
				completions = append(completions, known)
			} else if max(len(known)-len(term), len(term)-len(known)) <= 2 {
				neighbours = append(neighbours, known)
			}
		}
	}
	if len(completions) > 0 {
		return completions[:min(len(completions), maxGuesses)]
	}
	near := Nearest(term, neighbours)
	return near[:min(len(near), 1)]
}

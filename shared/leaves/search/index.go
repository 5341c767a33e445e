package search

import (
	"maps"
	"slices"
	"strings"
)

// Doc is one tool or operation, as far as search reads it.
type Doc struct {
	Name, Path, Title, Description string
}

// The weight of a word by where it stands, and the usual constants of BM25.
const (
	nameWeight        = 2
	titleWeight       = 3
	pathWeight        = 1
	descriptionWeight = 0.6

	saturation   = 1.2
	lengthEffect = 0.75

	// maxDescriptionBytes is where descriptions turn from what a tool does to
	// its fine print.
	maxDescriptionBytes = 400
)

// Index is the searchable form of one tool list. It is immutable, and safe for
// concurrent use.
type Index struct {
	docs     int
	terms    []string // sorted, so that a prefix finds its completions
	postings map[string][]posting
}

// posting says how much of a doc is about a term.
type posting struct {
	doc int32
	// weight is BM25F's saturated frequency, and share the part of the doc's
	// heading that the term makes up.
	weight, share float32
}

// NewIndex indexes docs. A Hit refers to one by its position.
func NewIndex(docs []Doc) *Index {
	stems := stemmer{}
	weights := [...]float32{nameWeight, titleWeight, pathWeight, descriptionWeight}
	fields := make([][len(weights)][]string, len(docs))
	var average [len(weights)]float32
	for i, d := range docs {
		for f, text := range [...]string{d.Name, d.Title, literalSegments(d.Path), d.Description} {
			fields[i][f] = slices.Collect(stems.terms(text[:min(len(text), maxDescriptionBytes)]))
			average[f] += float32(len(fields[i][f])) / float32(len(docs))
		}
	}
	x := &Index{docs: len(docs), postings: map[string][]posting{}}
	frequency := map[string]float32{}
	for i := range docs {
		clear(frequency)
		for f, terms := range fields[i] {
			for _, term := range terms {
				frequency[term] += weights[f] / (1 - lengthEffect + lengthEffect*float32(len(terms))/average[f])
			}
		}
		heading := fields[i][1]
		if len(heading) == 0 {
			heading = fields[i][0]
		}
		for term, tf := range frequency {
			p := posting{doc: int32(i), weight: tf / (tf + saturation)}
			if slices.Contains(heading, term) {
				p.share = 1 / float32(len(heading))
			}
			x.postings[term] = append(x.postings[term], p)
		}
	}
	x.terms = slices.Sorted(maps.Keys(x.postings))
	return x
}

// literalSegments drops a path's parameters, which say where a thing is and
// not what it is.
func literalSegments(path string) string {
	segments := slices.DeleteFunc(strings.Split(path, "/"), func(s string) bool { return strings.HasPrefix(s, "{") })
	return strings.Join(segments, " ")
}

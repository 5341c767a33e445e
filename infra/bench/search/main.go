// Command search measures how well search finds GitHub's REST operations for
// the plain-language queries in queries.tsv, beside a count of shared words.
// It fails if fewer than 85% have the right operation in the top five.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"log"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/liaison/liaison/shared/leaves/openapi"
	"github.com/liaison/liaison/shared/leaves/search"
)

//go:embed queries.tsv
var queries string

const (
	// description is installed by .ci/tools; make bench runs from the top of the repository.
	description = ".tools/node_modules/@octokit/openapi/generated/api.github.com.json"
	top         = 5
	target      = 0.85
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	data, err := os.ReadFile(description)
	if err != nil {
		return fmt.Errorf("run .ci/tools first: %w", err)
	}
	start := time.Now()
	doc, err := openapi.Parse(context.Background(), data, openapi.Options{Base: &url.URL{Host: "api.github.com"}})
	if err != nil {
		return err
	}
	parsed := time.Now()
	docs := make([]search.Doc, len(doc.Operations))
	for i, op := range doc.Operations {
		docs[i] = search.Doc{Name: op.Name, Path: op.Path, Title: op.Summary, Description: op.Description}
	}
	indexes := []*search.Index{search.NewIndex(docs)}
	fmt.Printf("GitHub: %d operations, read in %v and indexed in %v\n\n", len(docs),
		parsed.Sub(start).Round(time.Millisecond), time.Since(parsed).Round(time.Millisecond))

	plain := judge(docs, func(q string) []search.Hit { return sharedWords(docs, q) })
	ours := judge(docs, func(q string) []search.Hit { return search.Search(indexes, q) })
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d model-labelled queries\tfirst\tin the top %d\ttime per query\n", ours.asked, top)
	fmt.Fprintf(w, "shared words\t%s\nsearch_tools\t%s\n", plain, ours)
	if err := w.Flush(); err != nil {
		return err
	}
	for _, miss := range ours.missed {
		fmt.Println("missed:", miss)
	}
	if ours.recall() < target {
		return fmt.Errorf("fewer than %.0f%% of the queries were answered", 100*target)
	}
	return nil
}

type score struct {
	asked, first int
	missed       []string
	took         time.Duration
}

func (s score) recall() float64 { return 1 - float64(len(s.missed))/float64(s.asked) }

func (s score) String() string {
	return fmt.Sprintf("%.1f%%\t%.1f%%\t%v", 100*float64(s.first)/float64(s.asked), 100*s.recall(),
		(s.took / time.Duration(s.asked)).Round(time.Microsecond))
}

func judge(docs []search.Doc, rank func(query string) []search.Hit) score {
	var s score
	for line := range strings.Lines(queries) {
		query, want, ok := strings.Cut(strings.TrimSpace(line), "\t")
		if !ok {
			continue
		}
		start := time.Now()
		hits := rank(query)
		s.took += time.Since(start)
		s.asked++
		switch at := slices.IndexFunc(hits, func(h search.Hit) bool { return docs[h.Doc].Name == want }); {
		case at == 0:
			s.first++
		case at < 0 || at >= top:
			s.missed = append(s.missed, fmt.Sprintf("%q wants %s", query, want))
		}
	}
	return s
}

// sharedWords is the baseline: how many of the query's words a doc contains.
func sharedWords(docs []search.Doc, query string) []search.Hit {
	hits := make([]search.Hit, len(docs))
	for i, d := range docs {
		hits[i].Doc = i
		text := strings.ToLower(d.Name + " " + d.Title + " " + d.Description)
		for word := range strings.FieldsSeq(strings.ToLower(query)) {
			if strings.Contains(text, word) {
				hits[i].Score++
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b search.Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits
}

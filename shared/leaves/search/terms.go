package search

import (
	"iter"
	"strings"

	"github.com/kljensen/snowball/english"
)

// maxWordBytes keeps hashes and encoded data out of the index.
const maxWordBytes = 40

// stemmer turns text into terms. It remembers its answers, because stemming is
// most of the cost of an index and a tool list repeats its words.
type stemmer map[string]string

// terms yields the stem of each word of text that carries meaning.
func (s stemmer) terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range words(text) {
			term, known := s[word]
			if !known {
				term = stem(strings.ToLower(word))
				s[word] = term
			}
			if term != "" && !yield(term) {
				return
			}
		}
	}
}

func stem(word string) string {
	if len(word) > maxWordBytes || english.IsStopWord(word) {
		return ""
	}
	// Names abbreviate what prose spells out.
	switch word {
	case "repo", "repos":
		word = "repository"
	case "org", "orgs":
		word = "organization"
	case "msg", "msgs":
		word = "message"
	case "config", "configs":
		word = "configuration"
	case "db":
		word = "database"
	case "doc", "docs":
		word = "document"
	}
	return english.Stem(word, true)
}

// related lists the words that apps use for one and the same action or thing,
// whatever their field. They are written as stems.
var related = [][]string{
	{"creat", "add", "new", "make", "open", "insert", "post"},
	{"get", "read", "show", "fetch", "retriev", "view", "see", "check"},
	{"list", "show", "view", "see", "brows"},
	{"search", "find", "queri", "lookup", "look"},
	{"updat", "edit", "chang", "modifi", "set", "patch"},
	{"delet", "remov", "destroy", "drop", "eras"},
	{"cancel", "stop", "abort"},
	{"send", "post", "publish"},
	{"run", "start", "execut", "trigger"},
	{"user", "person", "peopl", "someon", "member"},
}

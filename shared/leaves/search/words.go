// Package search ranks tools for a few plain words, and finds the names nearest
// to a wrong one.
package search

import (
	"iter"
	"unicode"
)

// words splits prose and identifiers alike: list_pulls, listPulls and
// "list pulls" give the same two words. Chinese and Japanese have no spaces, so
// each of their characters is a word.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, last := -1, ' '
		for i, r := range text {
			inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
			boundary := !inWord || unicode.IsLower(last) && unicode.IsUpper(r) || unspaced(r) || unspaced(last)
			if start >= 0 && boundary {
				if !yield(text[start:i]) {
					return
				}
				start = -1
			}
			if start < 0 && inWord {
				start = i
			}
			last = r
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

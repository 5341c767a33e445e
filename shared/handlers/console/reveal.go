package console

import (
	"bytes"
	"fmt"
	"iter"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// run is a stretch of text, and the code points of the hidden characters that
// follow it.
type run struct{ Text, Hidden string }

// reveal cuts text so that a page can show every character that would
// otherwise be invisible or change the order of its neighbours. None of those
// is left in any Text, so an approver reads what will be sent.
func reveal(text string) []run {
	var runs []run
	for text != "" {
		seen := strings.IndexFunc(text, hidden)
		if seen < 0 {
			return append(runs, run{Text: text})
		}
		rest := strings.TrimLeftFunc(text[seen:], hidden)
		var points strings.Builder
		for _, r := range text[seen : len(text)-len(rest)] {
			fmt.Fprintf(&points, " %U", r)
		}
		runs = append(runs, run{text[:seen], points.String()[1:]})
		text = rest
	}
	return runs
}

// hidden includes what Unicode calls graphic but fonts draw as nothing or as a
// space: variation selectors, fillers, odd spaces and the blank Braille cell.
func hidden(r rune) bool {
	const blankBraille = 0x2800
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return !unicode.IsPrint(r) || r == blankBraille ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// entry is one named value of a request, as a person reads it.
type entry struct {
	Name, Value string
	// Literal says that Value is JSON. Otherwise it is a string's own text.
	Literal bool
}

// entries lists a JSON object's members. Any other value is one entry, under name.
func entries(name string, value jsontext.Value) []entry {
	if len(value) == 0 {
		return nil
	}
	if value.Kind() != '{' || !value.IsValid() {
		return []entry{entryOf(name, value)}
	}
	var all []entry
	for name, member := range members(value) {
		all = append(all, entryOf(name, member))
	}
	return all
}

// members yields an object's members in the order in which they were written,
// and nothing for any other value. Each is valid only until the next.
func members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		in := jsontext.NewDecoder(bytes.NewReader(object))
		if open, err := in.ReadToken(); err != nil || open.Kind() != '{' {
			return
		}
		for in.PeekKind() == '"' {
			key, err := in.ReadToken()
			if err != nil {
				return
			}
			name := key.String()
			if value, err := in.ReadValue(); err != nil || !yield(name, value) {
				return
			}
		}
	}
}

// entryOf shows a string without its quotes and escapes, unless it would then
// pass for something else: a number, or the same text without its outer spaces.
func entryOf(name string, value jsontext.Value) entry {
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil || len(text) == 0 || len(bytes.Trim(text, " \t")) < len(text) || jsontext.Value(text).IsValid() {
		return entry{name, indent(value), true}
	}
	return entry{name, string(text), false}
}

// indent lays JSON out for reading, with its numbers and its order as they
// were. What is not JSON, or would grow out of all proportion, is left as it is.
func indent(value jsontext.Value) string {
	const maxGrowth, slack = 4, 4 << 10
	laid := value.Clone()
	err := laid.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false))
	if err != nil || len(laid) > maxGrowth*len(value)+slack {
		return string(value)
	}
	return string(laid)
}

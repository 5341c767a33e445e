package main

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// show prints a reply: as JSON under --json, and otherwise as draw lays it out.
func (s *session) show(reply any, draw func(*page)) error {
	var p page
	if s.JSON {
		p.json(reply)
	} else {
		draw(&p)
	}
	if p.err != nil {
		return p.err
	}
	_, err := p.text.WriteTo(s.stdout)
	return err
}

// say prints one line at once, for a command that reports as it goes.
func (s *session) say(format string, args ...any) {
	_, _ = fmt.Fprintln(s.stdout, oneLine(fmt.Sprintf(format, args...)))
}

// warn prints a line on standard error, which --json leaves alone.
func (s *session) warn(text string) { _, _ = fmt.Fprintln(s.stderr, "liaison: "+harmless(text)) }

// page is output under construction. Names, descriptions and results come from
// apps and models, so no method lets its arguments move the cursor, recolour
// or reorder text, or start a line of their own.
type page struct {
	text bytes.Buffer
	err  error
}

// line adds one line.
func (p *page) line(format string, args ...any) {
	p.text.WriteString(oneLine(fmt.Sprintf(format, args...)) + "\n")
}

// quote adds another's words behind a bar, so that none of their lines can
// pass for one of ours.
func (p *page) quote(text string) {
	for line := range strings.Lines(text) {
		p.text.WriteString("| " + harmless(strings.TrimRight(line, "\r\n")) + "\n")
	}
}

// table adds aligned columns. The header's names are separated by spaces.
func (p *page) table(header string, rows [][]string) {
	w := tabwriter.NewWriter(&p.text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{strings.Fields(header)}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = oneLine(cell); cell == "" {
				cells[i] = "-"
			}
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // a bytes.Buffer takes every write
	}
	_ = w.Flush()
}

// json adds v, indented.
func (p *page) json(v any) {
	text, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		p.err = err
		return
	}
	p.text.WriteString(harmless(string(text)) + "\n")
}

// harmless spells out every character that a terminal would obey or hide,
// except newline and tab. The escapes are JSON's, so JSON keeps its meaning.
func harmless(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if r == '\n' || r == '\t' || !obeyed(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// obeyed reports whether r acts on the display rather than showing on it. The
// joiners stay: Persian words and emoji are spelled with them.
func obeyed(r rune) bool {
	const nonJoiner, joiner = 0x200c, 0x200d
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return r != nonJoiner && r != joiner && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

var breaksToSpaces = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// oneLine is harmless for text that must stay in its line or cell.
func oneLine(text string) string { return harmless(breaksToSpaces.Replace(text)) }

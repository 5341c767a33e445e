package secret

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// maxNesting is how many escapes may stack on one character. A quote in
	// JSON that was put in a JSON string three times over has seven.
	maxNesting = 8
	// stepsPerByte bounds matching, which is quadratic for a secret that
	// repeats itself. When the steps run out, the rest of the text is masked.
	stepsPerByte = 64
)

// span is the half-open range of bytes that a secret covers.
type span struct{ start, end int }

// find returns where secrets lie in text, in order and merged where they overlap.
func (s *Scrubber) find(text []byte) []span {
	if s == nil {
		return nil
	}
	var spans []span
	m := matcher{text: text, steps: stepsPerByte * (len(text) + MaxLength)}
	for at := 0; at+MinLength <= len(text); at++ {
		c := text[at]
		candidates := s.first[c] & s.second[text[at+1]]
		if startsEscape[c] {
			for r, ok := unescape(text, literal(text, at)); ok; r, ok = unescape(text, r) {
				candidates |= s.first[r.char[0]]
			}
		}
		if candidates == 0 {
			continue
		}
		for i, n := range s.needles {
			if candidates>>(i%16)&1 == 0 {
				continue
			}
			end := m.match(n, at)
			if m.steps < 0 {
				return merge(spans, span{at, len(text)})
			}
			if end >= 0 {
				spans = merge(spans, span{at, end})
			}
		}
	}
	return spans
}

func merge(spans []span, next span) []span {
	if last := len(spans) - 1; last >= 0 && next.start < spans[last].end {
		spans[last].end = max(spans[last].end, next.end)
		return spans
	}
	return append(spans, next)
}

type matcher struct {
	text  []byte
	steps int
}

// match returns where n ends if some spelling of it starts at the given
// position, or else -1.
func (m *matcher) match(n needle, at int) int {
	for n.text != "" {
		if m.steps--; m.steps < 0 || at >= len(m.text) {
			return -1
		}
		if c := m.text[at]; c == n.text[0] && !startsEscape[c] {
			n.text, at = n.text[1:], at+1
			continue
		}
		return m.branch(n, literal(m.text, at))
	}
	return at
}

// branch tries every way to read the text at one position, the longest first:
// "%25" may be a percent sign, or three characters of the secret.
func (m *matcher) branch(n needle, r reading) int {
	if deeper, ok := unescape(m.text, r); ok {
		if end := m.branch(n, deeper); end >= 0 {
			return end
		}
	}
	if rest, ok := strings.CutPrefix(n.text, string(r.char[:r.size])); ok {
		return m.match(needle{rest, n.breaks}, r.end)
	}
	if n.breaks > 0 && (r.char[0] == '\n' || r.char[0] == '\r') {
		return m.match(needle{n.text, n.breaks - 1}, r.end)
	}
	return -1
}

// reading is one way to read the text at some position as a character or byte.
type reading struct {
	char        [utf8.UTFMax]byte
	size, depth uint8
	end         int
}

var startsEscape = [256]bool{'\\': true, '%': true, '&': true, '+': true}

func literal(text []byte, at int) reading {
	return reading{char: [utf8.UTFMax]byte{text[at]}, size: 1, end: at + 1}
}

// unescape takes r as the first character of an escape, and returns what that
// escape stands for. Applied repeatedly it undoes nested encodings: %2522 reads
// as % in one byte, as % in three, then as a quote in five.
func unescape(text []byte, r reading) (reading, bool) {
	if r.depth == maxNesting {
		return r, false
	}
	char, end := rune(-1), r.end
	switch r.char[0] {
	case '+':
		char = ' '
	case '%':
		char, end = hexDigits(text, end, 2)
		return reading{char: [utf8.UTFMax]byte{byte(char)}, size: 1, depth: r.depth + 1, end: end}, char >= 0 //nolint:gosec // one escaped byte
	case '\\':
		char, end = jsonEscape(text, end)
	case '&':
		char, end = entity(text, end)
	}
	out := reading{depth: r.depth + 1, end: end}
	out.size = uint8(utf8.EncodeRune(out.char[:], char)) //nolint:gosec // 4 at most
	return out, char >= 0
}

// The functions below read what follows the first character of an escape. They
// return its value and its end, or a negative value if it is not there.

func jsonEscape(text []byte, at int) (rune, int) {
	c, end := next(text, at, '%')
	if i := strings.IndexRune(`"\/'bfnrt`, c); i >= 0 {
		return rune("\"\\/'\b\f\n\r\t"[i]), end
	}
	if c != 'u' {
		return -1, at
	}
	high, end := hexDigits(text, end, 4)
	if !utf16.IsSurrogate(high) {
		return high, end
	}
	for range maxNesting + 1 {
		if c, end = next(text, end, '%'); c != '\\' {
			break
		}
	}
	low, end := hexDigits(text, end, 4)
	return utf16.DecodeRune(high, low), end
}

func hexDigits(text []byte, at, count int) (value rune, end int) {
	for range count {
		var c rune
		if c, at = next(text, at, '%'); c == '\\' {
			c, at = next(text, at-1, '\\')
		}
		digit := hexValue(c)
		if digit < 0 {
			return -1, at
		}
		value = value<<4 | digit
	}
	return value, at
}

func hexValue(c rune) rune {
	switch {
	case '0' <= c && c <= '9':
		return c - '0'
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return c | 0x20 - 'a' + 10
	}
	return -1
}

// next reads one character of an escape, which a zealous outer encoder may have
// written as %XX or \u00XX in its turn; outer says which of the two to undo.
func next(text []byte, at int, outer byte) (rune, int) {
	if at >= len(text) {
		return -1, at
	}
	prefix := "%"
	if outer == '\\' {
		prefix = `\u00`
	}
	if end := at + len(prefix) + 2; end <= len(text) && string(text[at:end-2]) == prefix {
		if high, low := hexValue(rune(text[end-2])), hexValue(rune(text[end-1])); high >= 0 && low >= 0 {
			return high<<4 | low, end
		}
	}
	return rune(text[at]), at + 1
}

func entity(text []byte, at int) (rune, int) {
	name, _, ok := bytes.Cut(text[at:min(len(text), at+len("#x10FFFF;"))], []byte(";"))
	if !ok {
		return -1, at
	}
	end := at + len(name) + 1
	if i := slices.Index([]string{"amp", "lt", "gt", "quot", "apos"}, string(name)); i >= 0 {
		return rune(`&<>"'`[i]), end
	}
	digits, ok := strings.CutPrefix(string(name), "#")
	base := 10
	if hex := strings.TrimLeft(digits, "xX"); hex != digits {
		digits, base = hex, 16
	}
	code, err := strconv.ParseInt(digits, base, 32)
	if !ok || err != nil {
		return -1, at
	}
	return rune(code), end
}

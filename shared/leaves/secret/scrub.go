package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Scrubber masks secrets in what an app sends back. It finds each one plain or
// in base64 (either alphabet, at any offset in a longer run, wrapped or not),
// with any of its characters JSON-escaped, URL-encoded or written as an HTML
// entity, in any mixture and nested.
//
// It stops an app that echoes a credential, not one that sets out to disguise
// it. It is safe for concurrent use, and a nil Scrubber masks nothing.
type Scrubber struct {
	needles []needle
	// Bit i%16 of first[a] and second[b] is set if needle i could start with
	// the bytes a, b. Two look-ups dismiss nearly every position of a reply.
	first, second [256]uint16
}

type needle struct {
	text   string
	breaks int // how many CRs and LFs may interrupt it, as they do wrapped base64
}

// NewScrubber returns a Scrubber for values. Those under MinLength are ignored.
func NewScrubber(values ...Value) *Scrubber {
	var s *Scrubber
	for _, v := range values {
		text := v.Reveal()
		if len(text) < MinLength {
			continue
		}
		if s == nil {
			s = &Scrubber{needles: make([]needle, 0, 4*len(values))}
		}
		s.add(needle{text: text})
		s.addBase64(text)
		// Base64 hides escapes from the matcher, so the usual ones are listed.
		if escaped := url.QueryEscape(text); escaped != text {
			s.addBase64(escaped)
			quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 becomes U+FFFD, as it would at the app
			s.addBase64(string(quoted[1 : len(quoted)-1]))
		}
	}
	return s
}

// addBase64 adds, for each of the three offsets at which text can fall in a
// base64 run, the characters that depend on text alone.
func (s *Scrubber) addBase64(text string) {
	padded := []byte("\x00\x00" + text)
	for offset := range 3 {
		from, to := (offset*8+5)/6, (offset+len(text))*8/6
		core := base64.RawStdEncoding.EncodeToString(padded[2-offset:])[from:to]
		breaks := 2 + len(core)/16
		s.add(needle{core, breaks})
		s.add(needle{strings.ReplaceAll(strings.ReplaceAll(core, "+", "-"), "/", "_"), breaks})
	}
}

func (s *Scrubber) add(n needle) {
	if slices.Contains(s.needles, n) {
		return
	}
	bit := uint16(1) << (len(s.needles) % 16)
	s.needles = append(s.needles, n)
	s.first[n.text[0]] |= bit
	s.second[n.text[1]] |= bit
	for _, c := range []byte("\\%&+\r\n") {
		s.second[c] |= bit
	}
}

// Text returns text with every secret masked.
func (s *Scrubber) Text(text string) string {
	spans := s.find([]byte(text))
	if spans == nil {
		return text
	}
	return string(mask([]byte(text), spans))
}

// Bytes is Text for data of any kind. It returns data itself if that is clean.
func (s *Scrubber) Bytes(data []byte) []byte {
	spans := s.find(data)
	if spans == nil {
		return data
	}
	return mask(data, spans)
}

// JSON masks secrets in the strings, names and numbers of raw, and keeps every
// other byte. Valid JSON stays valid, with no repeated names that it did not
// have. It returns raw itself if that is clean; what is not JSON is treated as
// by Bytes.
func (s *Scrubber) JSON(raw []byte) []byte {
	spans := s.find(raw)
	if spans == nil {
		return raw
	}
	ahead, names := spans, 0
	out, err := rewrite(raw, func(t token) (string, bool, error) {
		for len(ahead) > 0 && ahead[0].end <= t.start {
			ahead = ahead[1:]
		}
		if len(ahead) == 0 || ahead[0].start >= t.end {
			return "", false, nil
		}
		text := s.token(t)
		if t.isName {
			// Two names that differ only in their secrets must stay distinct.
			if names++; names > 1 {
				text += "#" + strconv.Itoa(names)
			}
		}
		return text, true, nil
	}, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return mask(raw, spans)
	}
	return out
}

// token returns what replaces a token that a secret touches. All of it goes if
// it is a number, or holds only part of a secret that spans several tokens.
func (s *Scrubber) token(t token) string {
	if t.raw.Kind() != '"' {
		return Mask
	}
	text := t.text()
	if scrubbed := s.Text(text); scrubbed != text {
		return scrubbed
	}
	return Mask
}

func mask(data []byte, spans []span) []byte {
	out := make([]byte, 0, len(data))
	copied := 0
	for _, sp := range spans {
		out = append(append(out, data[copied:sp.start]...), Mask...)
		copied = sp.end
	}
	return append(out, data[copied:]...)
}

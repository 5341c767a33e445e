package restclient

import (
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxDecodings is more proxies than any real path passes through. A path
	// that still changes after so many is refused.
	maxDecodings = 4
	// maxSegments bounds the work of matching.
	maxSegments = 128
)

// spellings are the ways in which servers might read one path.
type spellings struct {
	// strict is the path as the standard reads it: split, then decoded once.
	strict []string
	// loose are the readings of forgiving servers, folded to lower case.
	loose [][]string
	// plain says that all readings agree on where the segments lie.
	plain bool
}

// spell reads an encoded path, and refuses it if any reading climbs upward.
func spell(encoded string) (spellings, error) {
	s := spellings{strict: split(encoded), plain: true}
	var whole, pieces []string
	// A server that decodes first may end the whole path at a ; or at a ?.
	var toSemicolon, toQuery []string
	for i, segment := range s.strict {
		s.strict[i] = decode(segment)
		folded, ok := fold(s.strict[i])
		if !ok {
			return s, invalid("The path is percent-encoded over and over, or is not UTF-8 text. Encode it once.")
		}
		if folded == "" || strings.ContainsAny(folded, "/\\;?#\x00") {
			s.plain = false
		}
		whole = appendBare(whole, folded)
		for piece := range strings.FieldsFuncSeq(folded, func(r rune) bool { return r == '/' || r == '\\' }) {
			if name := beforeAny(piece, ";?#\x00"); strings.Contains(name, ".") && strings.Trim(name, ". \t\r\n") == "" {
				return s, errOutside
			}
			pieces = appendBare(pieces, piece)
			if toSemicolon == nil && strings.Contains(piece, ";") {
				toSemicolon = append([]string{}, pieces...)
			}
			if toQuery == nil && strings.ContainsAny(piece, "?#\x00") {
				toQuery = append([]string{}, pieces...)
			}
		}
	}
	if max(len(s.strict), len(pieces)) > maxSegments {
		return s, invalid("The path has more than %d segments.", maxSegments)
	}
	cuts := slices.DeleteFunc([][]string{toSemicolon, toQuery}, func(cut []string) bool { return cut == nil })
	for _, reading := range append(cuts, whole, pieces) {
		s.addLoose(reading)
		// Rails and others take /export.json for /export.
		if last := len(reading) - 1; last >= 0 && path.Ext(reading[last]) != "" {
			s.addLoose(appendBare(slices.Clone(reading[:last]), beforeAny(reading[last], ".")))
			s.addLoose(appendBare(slices.Clone(reading[:last]), strings.TrimSuffix(reading[last], path.Ext(reading[last]))))
		}
	}
	return s, nil
}

func (s *spellings) addLoose(reading []string) {
	if !slices.ContainsFunc(s.loose, func(known []string) bool { return slices.Equal(known, reading) }) {
		s.loose = append(s.loose, reading)
	}
}

// split returns the segments of a path, ignoring one slash at either end.
func split(p string) []string {
	if p = strings.TrimPrefix(p, "/"); p == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(p, "/"), "/")
}

// appendBare appends a segment without what servers drop from it: parameters
// (Tomcat), all after a NUL, and trailing dots and space (IIS). It skips one
// that is then empty, as servers merge slashes.
func appendBare(segments []string, segment string) []string {
	if segment = strings.TrimRight(strings.TrimSpace(beforeAny(segment, ";?#\x00")), ". "); segment == "" {
		return segments
	}
	return append(segments, segment)
}

func beforeAny(s, chars string) string {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return s[:i]
	}
	return s
}

// fold decodes until nothing changes, and drops case and Unicode's look-alikes
// (a full-width dot is a dot). It fails on overlong UTF-8, in which old decoders
// find dots and slashes.
func fold(s string) (folded string, ok bool) {
	for range maxDecodings {
		decoded := norm.NFKC.String(decode(s))
		if decoded == s {
			// Through upper case, where a dotless i meets the ASCII one.
			return strings.ToLower(strings.ToUpper(s)), !overlong(s)
		}
		s = decoded
	}
	return s, false
}

func overlong(s string) bool {
	for i := 1; i < len(s); i++ {
		if lead := s[i-1]; lead == 0xC0 || lead == 0xC1 || s[i] == 0x80 && (lead == 0xE0 || lead == 0xF0) {
			return true
		}
	}
	return false
}

// decode undoes each valid %XX and leaves the rest, as forgiving servers do.
func decode(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if longer, err := hex.AppendDecode(out, []byte(s[i+1:i+3])); err == nil {
				out, i = longer, i+2
				continue
			}
		}
		out = append(out, s[i])
	}
	return string(out)
}

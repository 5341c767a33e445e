package restclient

import "strings"

// anyDepth is the segment of a pattern that stands for any number of segments.
const anyDepth = "**"

// pattern is a documented template or an admin's path pattern. Each segment is
// a glob, in which * and {name} have both become *.
type pattern struct{ strict, loose []string }

func parsePattern(text string) pattern {
	var p pattern
	for _, segment := range split(beforeAny(text, "?#")) {
		glob := decode(starPlaceholders(segment))
		folded, _ := fold(glob)
		p.strict = append(p.strict, glob)
		p.loose = appendBare(p.loose, folded)
	}
	return p
}

func starPlaceholders(segment string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(segment, "{")
		_, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + segment
		}
		out.WriteString(before + "*")
		segment = after
	}
}

// matchSegments matches a whole path. Only the latest ** is ever retried, which
// is enough, and keeps the work to the product of the two lengths.
func matchSegments(globs, segments []string, match func(glob, segment string) bool) bool {
	g, s, retryG, retryS := 0, 0, -1, 0
	for s < len(segments) {
		switch {
		case g < len(globs) && globs[g] == anyDepth:
			g++
			retryG, retryS = g, s
		case g < len(globs) && match(globs[g], segments[s]):
			g, s = g+1, s+1
		case retryG >= 0:
			retryS++
			g, s = retryG, retryS
		default:
			return false
		}
	}
	for g < len(globs) && globs[g] == anyDepth {
		g++
	}
	return g == len(globs)
}

func matchGlob(glob, segment string) bool {
	head, glob, starred := strings.Cut(glob, "*")
	if !starred {
		return head == segment
	}
	rest, ok := strings.CutPrefix(segment, head)
	for ok {
		var piece string
		if piece, glob, starred = strings.Cut(glob, "*"); !starred {
			return segment != "" && strings.HasSuffix(rest, piece)
		}
		_, rest, ok = strings.Cut(rest, piece)
	}
	return false
}

package search

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxSuggestions = 3
	// minLikeness keeps out names that share only a few letters by chance.
	minLikeness = 0.4
	// maxNameBytes bounds the work that a wrong name can cause.
	maxNameBytes = 256
)

// Nearest returns up to three candidates that name was probably meant to be,
// best first. It forgives case, punctuation, typing slips and word order.
func Nearest(name string, candidates []string) []string {
	type scored struct {
		name     string
		likeness float64
	}
	want := pairs(name)
	var near []scored
	for _, c := range candidates {
		if l := likeness(want, pairs(c)); l >= minLikeness {
			near = append(near, scored{c, l})
		}
	}
	slices.SortStableFunc(near, func(a, b scored) int { return cmp.Compare(b.likeness, a.likeness) })
	var names []string
	for _, s := range near[:min(len(near), maxSuggestions)] {
		names = append(names, s.name)
	}
	return names
}

// pairs returns the sorted pairs of neighbouring letters in name's words, each
// word padded at both ends.
func pairs(name string) []uint64 {
	var out []uint64
	for word := range words(name[:min(len(name), maxNameBytes)]) {
		last := ' '
		for _, r := range strings.ToLower(word) + " " {
			out = append(out, uint64(last)<<32|uint64(r)) //nolint:gosec // a rune from a string is not negative
			last = r
		}
	}
	slices.Sort(out)
	return out
}

// likeness is the share of pairs in common (the Dice coefficient).
func likeness(a, b []uint64) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return 2 * float64(shared) / float64(max(1, len(a)+len(b)))
}

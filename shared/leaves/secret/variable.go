package secret

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/liaison/liaison/shared/api"
)

const (
	// MinLength is the shortest secret that is scrubbed. Shorter text turns up
	// in replies by chance, and masking it there would corrupt them and give
	// the value away.
	MinLength = 8
	// MaxLength leaves room for a large JWT or a 4096-bit PEM key.
	MaxLength = 8 << 10
	// MaxVariables bounds a connection's credentials, each of which is unsealed
	// and searched for on every call.
	MaxVariables = 32

	maxName = 64
)

// Variable is a credential that a step refers to as ${Name}.
type Variable struct {
	Name  string      `json:"name"`
	Value Value       `json:"value"`
	Allow []api.Place `json:"allow"`
	// Revision tells a replacement, which may be another account's, from the
	// value before it. It is not secret.
	Revision string `json:"revision,omitzero"`
}

// Allows reports whether the variable may go in place.
func (v Variable) Allows(place api.Place) bool { return slices.Contains(v.Allow, place) }

// NewVariable checks a credential as an admin typed it. It forgives space
// around the name and the value, a name written as ${NAME}, and a value that
// starts with "Bearer ". With no places, the credential may go in headers.
// Errors are *api.Error and never quote the value.
func NewVariable(name, value string, allow []api.Place) (Variable, error) {
	name = trim(name)
	if inner, ok := strings.CutPrefix(name, "${"); ok {
		name = strings.TrimSuffix(inner, "}")
	}
	if !validName(name) {
		// Not quoted either: people paste the value into the wrong field.
		return Variable{}, invalid("A credential's name is up to %d letters, digits and underscores, not starting with a digit, such as BILLING_KEY.", maxName)
	}
	places, err := checkPlaces(name, allow)
	if err != nil {
		return Variable{}, err
	}
	v := Variable{Name: name, Value: Pasted(value), Allow: places}
	switch text := v.Value.Reveal(); {
	case len(text) < MinLength:
		return Variable{}, invalid("The value of %s is shorter than %d characters, too short to be removed safely from what the app sends back.", name, MinLength)
	case len(text) > MaxLength:
		return Variable{}, invalid("The value of %s is longer than the limit of %d KiB.", name, MaxLength>>10)
	case !utf8.ValidString(text):
		return Variable{}, invalid("The value of %s is not UTF-8 text.", name)
	case v.Allows(api.PlaceHeader) && strings.ContainsFunc(text, unicode.IsControl):
		return Variable{}, invalid("The value of %s holds a line break or another control character, which a header cannot carry. Paste it on one line, or allow it only in the body.", name)
	}
	return v, nil
}

// Pasted returns a token without what comes along when one is copied: space,
// a byte order mark, and a leading "Authorization:" or "Bearer ".
func Pasted(token string) Value {
	token = trim(token)
	for _, word := range []string{"Authorization:", "Bearer"} {
		if first, rest, _ := strings.Cut(token, " "); strings.EqualFold(first, word) {
			token = trim(rest)
		}
	}
	return New(token)
}

func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

func validName(name string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != "" && len(name) <= maxName
}

// checkPlaces returns allow in a fixed order and without repeats.
func checkPlaces(name string, allow []api.Place) ([]api.Place, error) {
	if len(allow) == 0 {
		return []api.Place{api.PlaceHeader}, nil
	}
	all := []api.Place{api.PlaceHeader, api.PlaceQuery, api.PlacePath, api.PlaceBody}
	for _, place := range allow {
		if !slices.Contains(all, place) {
			return nil, invalid("%s cannot be allowed in %.40q. The places are header, query, path and body.", name, place)
		}
	}
	return slices.DeleteFunc(all, func(p api.Place) bool { return !slices.Contains(allow, p) }), nil
}

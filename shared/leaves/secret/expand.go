package secret

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// Expander puts one connection's credentials into one request, and remembers
// where they went. It makes a single pass, so a value that itself looks like
// ${NAME} stays as it is. Its errors are *api.Error. It is not safe for
// concurrent use.
type Expander struct {
	variables []Variable
	uses      []string
	added     int
}

// maxAdded bounds what expansion may add to a request, as a short reference to
// a long value could otherwise multiply it by a thousand. It is the size limit
// of a whole request, so no call that could be sent reaches it.
const maxAdded = 256 << 10

// NewExpander returns an Expander that knows only these variables.
func NewExpander(variables []Variable) *Expander { return &Expander{variables: variables} }

// Uses names the variables used so far, their revisions and their places,
// as stable text such as "KEY@header KEY@query". It holds no values.
func (e *Expander) Uses() string {
	slices.Sort(e.uses)
	return strings.Join(e.uses, " ")
}

// Text expands text that goes in place. The caller encodes the result.
//
// $${NAME} gives the literal ${NAME}. A name that is not a credential's is
// refused, except in a body, where scripts and templates pass untouched.
func (e *Expander) Text(text string, place api.Place) (string, error) {
	return e.Encoded(text, place, func(value string) string { return value })
}

// Encoded is Text for text that is already encoded for its place, such as a
// path: each value passes through encode, and the rest is left alone.
func (e *Expander) Encoded(text string, place api.Place, encode func(string) string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var out strings.Builder
	for {
		before, name, after, found := CutReference(text)
		if !found {
			return out.String() + text, nil
		}
		written := text[len(before) : len(text)-len(after)]
		text = after
		i := slices.IndexFunc(e.variables, func(v Variable) bool { return v.Name == name })
		switch {
		case i < 0 && place == api.PlaceBody:
			out.WriteString(before + written)
		case strings.HasSuffix(before, "$"):
			out.WriteString(before + written[1:])
		case i < 0:
			return "", e.unknown(name, place)
		default:
			if err := e.use(e.variables[i], place); err != nil {
				return "", err
			}
			out.WriteString(before + encode(e.variables[i].Value.Reveal()))
		}
	}
}

// JSON expands the strings of a JSON body or of MCP arguments. Every other
// byte is kept, and raw itself is returned when nothing changes.
func (e *Expander) JSON(raw []byte) ([]byte, error) {
	if len(e.variables) == 0 || !bytes.ContainsRune(raw, '$') && !bytes.Contains(raw, []byte(`\u0024`)) {
		return raw, nil
	}
	return rewrite(raw, func(t token) (string, bool, error) {
		if t.raw.Kind() != '"' {
			return "", false, nil
		}
		text := t.text()
		expand := e.Text
		if t.isName {
			expand = e.Name
		}
		expanded, err := expand(text, api.PlaceBody)
		return expanded, expanded != text, err
	}, jsontext.AllowDuplicateNames(false))
}

// Name is Text for the name of a field or parameter, where no credential may
// go: its value would decide the shape of the request.
func (e *Expander) Name(name string, place api.Place) (string, error) {
	probe := Expander{variables: e.variables}
	expanded, err := probe.Text(name, place)
	if err == nil && len(probe.uses) > 0 {
		return "", misplaced("A credential can be a value in the %s, but not a name: %.80q.", place, name)
	}
	return expanded, err
}

// CutReference splits text around its first ${name}. It takes any short name,
// valid or not, so that a misspelling is reported rather than sent.
func CutReference(text string) (before, name, after string, found bool) {
	for from := 0; ; {
		i := strings.Index(text[from:], "${")
		if i < 0 {
			return text, "", "", false
		}
		from += i + len("${")
		window := text[from:min(len(text), from+maxName+1)]
		if n := strings.IndexAny(window, "${}"); n > 0 && window[n] == '}' {
			return text[:from-len("${")], window[:n], text[from+n+1:], true
		}
	}
}

func (e *Expander) use(v Variable, place api.Place) error {
	if !v.Allows(place) {
		return misplaced("The credential %[1]s may not go in the %[2]s; an admin allowed it in: %[3]s. To send the text itself, write $${%[1]s}.", v.Name, place, api.JoinPlaces(v.Allow, ", "))
	}
	if e.added += len(v.Value.Reveal()); e.added > maxAdded {
		return api.Errorf(api.CodeTooLarge, "With its credentials put in, the request is larger than the limit of %d KiB.", maxAdded>>10)
	}
	if use := v.Name + v.Revision + "@" + string(place); !slices.Contains(e.uses, use) {
		e.uses = append(e.uses, use)
	}
	return nil
}

func (e *Expander) unknown(name string, place api.Place) error {
	known := "This connection has no credentials."
	if len(e.variables) > 0 {
		names := make([]string, len(e.variables))
		for i, v := range e.variables {
			names[i] = "${" + v.Name + "}"
		}
		known = fmt.Sprintf("This connection has: %s.", strings.Join(names, ", "))
	}
	return misplaced("The %s refers to %q, which is not a credential. %s To send such text itself, double its $.", place, "${"+name+"}", known)
}

func invalid(format string, args ...any) error { return api.Errorf(api.CodeInvalid, format, args...) }

func misplaced(format string, args ...any) error {
	return api.Errorf(api.CodeCredential, format, args...)
}

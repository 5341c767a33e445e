package openapi

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/leaves/restclient"
)

const (
	// maxHops ends a chain of references that goes round in a circle.
	maxHops = 16
	// maxPartBytes bounds one parameter, body or schema, as the library reads a
	// part again at every level of its nesting.
	maxPartBytes = 2 << 20
)

// Why a part could not be read, in Liaison's own words.
var (
	errExternal  = errors.New("it refers to another file, and none is fetched")
	errDangling  = errors.New("it refers to something that the document does not have")
	errMalformed = errors.New("it is not written as OpenAPI requires")
	errOversize  = errors.New("it is too large or too deeply nested")
)

// member is one member of an object, or one item of a list under its index.
type member struct {
	name  string
	value jsontext.Value
}

// members splits an object or a list, in order and without copying. Anything
// else has none. raw must be valid JSON.
func members(raw jsontext.Value) []member {
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient...)
	open, _ := dec.ReadToken()
	if open.Kind() != '{' && open.Kind() != '[' {
		return nil
	}
	var all []member
	for kind := dec.PeekKind(); kind != '}' && kind != ']' && kind != 0; kind = dec.PeekKind() {
		name := strconv.Itoa(len(all))
		if raw.Kind() == '{' {
			token, _ := dec.ReadToken()
			name = token.String()
		}
		value, _ := dec.ReadValue()
		end := int(dec.InputOffset())
		all = append(all, member{name, raw[end-len(value) : end]})
	}
	return all
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// object is a JSON object whose members are not parsed yet.
type object map[string]jsontext.Value

func asObject(raw jsontext.Value) object {
	o := object{}
	for _, m := range members(raw) {
		o[m.name] = m.value
	}
	return o
}

// text returns a member as text. YAML makes a number of "version: 1.0", so
// numbers count.
func (o object) text(name string) string { return asText(o[name]) }

func asText(raw jsontext.Value) string {
	switch raw.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, raw) // a lone surrogate becomes U+FFFD
		return strings.TrimSpace(string(text))
	case '0', 't', 'f':
		return string(raw)
	}
	return ""
}

// node is a place in the document, split the first time that a reference
// passes through it.
type node struct {
	raw      jsontext.Value
	children map[string]*node
}

func (n *node) child(name string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
		for _, m := range members(n.raw) {
			n.children[m.name] = &node{raw: m.value}
		}
	}
	return n.children[name]
}

// get returns the member of that name, or nil.
func (n *node) get(name string) jsontext.Value {
	if c := n.child(name); c != nil {
		return c.raw
	}
	return nil
}

// lookup follows one reference from the root. This is the only way in which a
// $ref is ever followed, so nothing outside the document can be read.
func (r *reader) lookup(ref string) (*node, error) {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil, errExternal
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	n := r.root
	for name := range jsontext.Pointer(pointer).Tokens() {
		if n = n.child(name); n == nil {
			return nil, errDangling
		}
	}
	if n == r.root {
		return nil, errDangling
	}
	return n, nil
}

// follow returns n, or what it refers to if it is a reference.
func (r *reader) follow(n *node) (*node, error) {
	for range maxHops {
		ref := asText(n.get("$ref"))
		if ref == "" {
			return n, nil
		}
		var err error
		if n, err = r.lookup(ref); err != nil {
			return nil, err
		}
	}
	return nil, errDangling
}

// decode reads one part into a type of the library's, once however often it is
// referred to.
func decode[T any](r *reader, n *node) (*T, error) {
	switch known := r.decoded[n].(type) {
	case *T:
		return known, nil
	case error:
		return nil, known
	}
	part := new(T)
	var err error
	if len(n.raw) > maxPartBytes || !restclient.Shallow(n.raw, lenient...) {
		err = errOversize
	} else if stdjson.Unmarshal(n.raw, part) != nil {
		err = errMalformed
	}
	if err != nil {
		r.decoded[n] = err
		return nil, err
	}
	r.decoded[n] = part
	return part, nil
}

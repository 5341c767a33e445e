package openapi

import (
	"bytes"
	"errors"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/liaison/liaison/shared/api"
)

const (
	// maxYAMLMarks bounds the parser's memory, which is some 400 bytes for each
	// mark that can start a node. 32 MiB of real YAML has about half as many.
	maxYAMLMarks = 2_500_000
	// maxExpanded bounds what YAML's aliases may expand to.
	maxExpanded = api.MaxOpenAPIBytes
	// maxYAMLDepth also ends an alias that contains itself.
	maxYAMLDepth = 256
)

// Text returns a file's bytes as UTF-8, going by its byte order mark. JSON and
// YAML allow no other encodings, so anything else is refused rather than guessed.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		bad := bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
		return nil, unreadable("it is not UTF-8 text, from line %d. Save it as UTF-8", lineAt(text, bad))
	}
	return text, nil
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:max(0, min(offset, len(text)))], []byte("\n"))
}

// JSON returns a JSON or YAML document as valid JSON. Its errors give a line
// and never quote the document, which may be an app's words.
func JSON(data []byte) (jsontext.Value, error) {
	if len(data) > api.MaxOpenAPIBytes {
		return nil, api.Errorf(api.CodeTooLarge, "The OpenAPI document is larger than the limit of %d MiB.", api.MaxOpenAPIBytes>>20)
	}
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	switch jsontext.Value(text).Kind() {
	case '{':
		var whole jsontext.Value
		err := json.Unmarshal(text, &whole, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, unreadable("it is not valid JSON at line %d", lineAt(text, int(syntax.ByteOffset)))
		}
		return whole, err
	default:
		if bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
			return nil, unreadable("it is a web page or XML. Use the JSON or YAML file itself")
		}
		return fromYAML(text)
	}
}

func fromYAML(text []byte) (jsontext.Value, error) {
	marks := 0
	for _, mark := range []byte(",:-?[{") {
		marks += bytes.Count(text, []byte{mark})
	}
	if marks > maxYAMLMarks {
		return nil, api.Errorf(api.CodeTooLarge, "The OpenAPI document has too many parts to be read as YAML. Use its JSON form.")
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		where := ""
		if lines := regexp.MustCompile(`(?:line |L)(\d+)`).FindAllStringSubmatch(err.Error(), 2); lines != nil {
			where = " at line " + lines[len(lines)-1][1]
		}
		return nil, unreadable("it is not valid YAML%s", where)
	}
	if len(root.Content) == 0 {
		return nil, unreadable("it is empty")
	}
	var w yamlWriter
	if !w.value(root.Content[0], 0) {
		return nil, unreadable("its YAML nests too deeply, or its aliases expand to more than %d MiB", maxExpanded>>20)
	}
	return w.out, nil
}

// yamlWriter writes nodes as JSON. Decoding them to Go values instead would
// lose the order of paths, turn dates into times, and fail on keys such as 200.
type yamlWriter struct {
	out     []byte
	visited int
}

func (w *yamlWriter) value(n *yaml.Node, depth int) bool {
	if depth > maxYAMLDepth || len(w.out) > maxExpanded {
		return false
	}
	switch n.Kind {
	case yaml.AliasNode:
		return w.value(n.Alias, depth+1)
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		defer w.close('}')
		return w.members(n, map[string]bool{}, depth)
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		defer w.close(']')
		for _, item := range n.Content {
			if !w.value(item, depth+1) {
				return false
			}
			w.out = append(w.out, ',')
		}
	default:
		w.scalar(n)
	}
	return true
}

func (w *yamlWriter) close(bracket byte) {
	w.out = append(bytes.TrimSuffix(w.out, []byte(",")), bracket)
}

// members writes a mapping's own members, then those that it merges in with <<
// and has not written yet.
func (w *yamlWriter) members(n *yaml.Node, written map[string]bool, depth int) bool {
	if w.visited += 1 + len(n.Content); depth > maxYAMLDepth || w.visited > maxExpanded/4 {
		return false
	}
	var merged []*yaml.Node
	switch n.Kind {
	case yaml.AliasNode:
		merged = []*yaml.Node{n.Alias}
	case yaml.SequenceNode:
		merged = n.Content
	default:
		own := len(written) == 0
		for i := 0; i+1 < len(n.Content); i += 2 {
			key, value := n.Content[i], n.Content[i+1]
			if key.ShortTag() == "!!merge" {
				merged = append(merged, value)
			} else if own || !written[key.Value] {
				written[key.Value] = true
				w.out, _ = jsontext.AppendQuote(w.out, key.Value) // Text checked the encoding
				w.out = append(w.out, ':')
				if !w.value(value, depth+1) {
					return false
				}
				w.out = append(w.out, ',')
			}
		}
	}
	for _, m := range merged {
		if !w.members(m, written, depth+1) {
			return false
		}
	}
	return true
}

func (w *yamlWriter) scalar(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		w.out = append(w.out, "null"...)
	case tag == "!!bool" && (n.Value == "True" || n.Value == "TRUE" || n.Value == "False" || n.Value == "FALSE"):
		w.out = append(w.out, bytes.ToLower([]byte(n.Value))...)
	case (tag == "!!bool" || tag == "!!int" || tag == "!!float") && jsontext.Value(n.Value).IsValid():
		w.out = append(w.out, n.Value...)
	default:
		w.out, _ = jsontext.AppendQuote(w.out, n.Value) // as in members
	}
}

func unreadable(format string, args ...any) error {
	return api.Errorf(api.CodeInvalid, "The OpenAPI document cannot be read: "+format+".", args...)
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxInput is above every limit of the API, so that the server names the one
// that applies, and still stops a wrong path such as /dev/zero quickly.
const maxInput = 8 << 20

// read returns the text of the file at path, or of standard input for "-", as
// UTF-8 without a byte order mark or surrounding space. Secrets come this way
// and never as arguments, which other users and the shell's history can see.
func (s *session) read(path string) ([]byte, error) {
	source, name := s.stdin, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usageError(err.Error())
		}
		defer file.Close()
		source, name = file, path
	}
	decoded := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxInput+1))
	if err != nil {
		return nil, usageError(err.Error())
	}
	if len(text) > maxInput {
		return nil, usageError(fmt.Sprintf("%s is larger than %d MiB", name, maxInput>>20))
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return nil, usageError(name + " is empty")
	}
	return text, nil
}

// readIfNamed is read for a flag that may be left out.
func (s *session) readIfNamed(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := s.read(path)
	return string(text), err
}

// value returns an argument itself, or what it points to if it is @FILE or -.
func (s *session) value(arg string) (string, error) {
	if path, ok := strings.CutPrefix(arg, "@"); ok || arg == "-" {
		text, err := s.read(path)
		return string(text), err
	}
	return arg, nil
}

// jsonValue is value for an argument that must be JSON. It is nil if left out.
func (s *session) jsonValue(what, arg string) ([]byte, error) {
	text, err := s.value(arg)
	if err != nil || text == "" {
		return nil, err
	}
	value := jsontext.Value(text)
	if err := value.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)); err != nil {
		return nil, usageError(fmt.Sprintf("%s must be JSON: %v", what, strings.TrimPrefix(err.Error(), "jsontext: ")))
	}
	return value, nil
}

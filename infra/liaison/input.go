package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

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
		file, err := os.Open(path) //nolint:gosec // The user names the file.
		if err != nil {
			return nil, usageError(err.Error())
		}
		defer file.Close() //nolint:errcheck // It was only read.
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

package exportfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/liaison/liaison/shared/leaves/auditrow"
)

// maxLine holds two images of the largest item that DynamoDB takes.
const maxLine = 2 << 20

// Lines calls visit with each line of a data file, numbered from 1. The line is
// valid until visit returns. The file may be empty.
func Lines(file io.Reader, visit func(number int, line []byte) error) error {
	text, err := gzip.NewReader(bufio.NewReaderSize(file, 64<<10))
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for n := 1; lines.Scan(); n++ {
		if err := visit(n, lines.Bytes()); err != nil {
			return errors.Join(lines.Err(), fmt.Errorf("line %d: %w", n, err))
		}
	}
	return lines.Err()
}

// Image is an item at one moment. Equal items give equal images.
type Image struct {
	PK, SK string
	// Expires is in seconds since 1970, and zero for never.
	Expires int64
	Record  auditrow.Record
	// rest sums up the other attributes, in any order.
	rest uint32
}

// Exists reports whether the line had this image.
func (im *Image) Exists() bool { return im.SK != "" }

// Line is an item of a full export, which has only New, or a change.
type Line struct {
	Keys, Old, New Image
	// WrittenAt is when a change was made, if the line says.
	WrittenAt time.Time
}

// Inserts reports, without parsing, that a line adds an item and replaces none.
// If it says no, only parsing can tell.
func Inserts(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"Item"`)) ||
		bytes.Contains(line, []byte(`"NewImage":`)) && !bytes.Contains(line, []byte(`"OldImage"`))
}

// Parser parses lines. It walks the tokens itself because that is the whole cost
// of flattening an export, and it allocates one string a line.
type Parser struct {
	dec  jsontext.Decoder
	in   bytes.Buffer
	text string
	err  error
}

// Parse fills line from text.
func (p *Parser) Parse(text []byte, line *Line) error {
	*line = Line{}
	p.in, p.text, p.err = *bytes.NewBuffer(text), string(text), nil
	p.dec.Reset(&p.in, jsontext.AllowDuplicateNames(true))
	p.object(func(name string) {
		switch name {
		case "Item", "NewImage":
			p.image(&line.New)
		case "OldImage":
			p.image(&line.Old)
		case "Keys":
			p.image(&line.Keys)
		case "Metadata":
			p.object(func(name string) {
				if micros, err := strconv.ParseInt(p.attribute(), 10, 64); err == nil && name == "WriteTimestampMicros" {
					line.WrittenAt = time.UnixMicro(micros).UTC()
				}
			})
		default:
			p.scalar()
		}
	})
	if p.err == nil && !line.New.Exists() && !line.Old.Exists() && !line.Keys.Exists() {
		return errors.New("it is not an item of the audit table")
	}
	return p.err
}

func (p *Parser) image(im *Image) {
	p.object(func(name string) {
		switch value := p.attribute(); name {
		case "pk":
			im.PK = value
		case "sk":
			im.SK = value
		case "ttl":
			im.Expires, _ = strconv.ParseInt(value, 10, 64) // DynamoDB too ignores any other.
		default:
			if c, ok := auditrow.Named(name); ok {
				im.Record[c] = value
			} else {
				im.rest += crc32.ChecksumIEEE([]byte(name + "=" + value))
			}
		}
	})
}

// attribute reads {"S": "text"} and its like. Metadata may also hold bare values.
func (p *Parser) attribute() (value string) {
	if p.dec.PeekKind() != '{' {
		return p.scalar()
	}
	p.object(func(string) { value = p.scalar() })
	return value
}

// object calls member with each name, and member reads the value. Null is empty.
func (p *Parser) object(member func(name string)) {
	if p.dec.PeekKind() != '{' {
		if p.scalar() != "null" && p.err == nil {
			p.err = errors.New("a JSON object was expected")
		}
		return
	}
	_, p.err = p.dec.ReadToken()
	for p.err == nil && p.dec.PeekKind() != '}' {
		if name := p.scalar(); p.err == nil {
			member(name)
		}
	}
	if p.err == nil {
		_, p.err = p.dec.ReadToken()
	}
}

// scalar returns a string's content, or any other value as JSON.
func (p *Parser) scalar() string {
	var raw jsontext.Value
	if raw, p.err = p.dec.ReadValue(); p.err != nil {
		return ""
	}
	end := int(p.dec.InputOffset())
	value := p.text[end-len(raw) : end]
	switch {
	case value[0] != '"':
		return value
	case strings.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	raw, p.err = jsontext.AppendUnquote(nil, raw)
	return string(raw)
}

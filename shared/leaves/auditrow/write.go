package auditrow

import (
	"bufio"
	"encoding/csv"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Writer writes records to a file.
type Writer interface {
	Write(*Record) error
	// Flush must follow the last record.
	Flush() error
}

// CSV returns a writer for spreadsheets, which starts with a header. A value
// that one could take for a formula gets an apostrophe in front.
func CSV(w io.Writer) Writer {
	c := &csvWriter{out: csv.NewWriter(bufio.NewWriterSize(w, 64<<10))}
	_ = c.out.Write(Names[:]) // It fits the buffer.
	return c
}

type csvWriter struct {
	out   *csv.Writer
	cells Record
}

func (c *csvWriter) Write(r *Record) error {
	for i, value := range r {
		c.cells[i] = inert(value)
	}
	return c.out.Write(c.cells[:])
}

func (c *csvWriter) Flush() error {
	c.out.Flush()
	return c.out.Error()
}

// inert keeps a value from starting a formula or moving a terminal's cursor.
// Where the list separator is a semicolon, a spreadsheet starts a new cell
// after each one, so those places count as starts too.
func inert(value string) string {
	var b strings.Builder
	start, copied := true, 0
	for i, r := range value {
		switch {
		case unicode.IsControl(r):
			b.WriteString(value[copied:i] + string(utf8.RuneError))
			start, copied = false, i+utf8.RuneLen(r)
		case start && strings.ContainsRune("=+-@＝＋－＠", r):
			b.WriteString(value[copied:i] + "'")
			start, copied = false, i
		default:
			start = r == ';' || start && (r == '"' || unicode.IsSpace(r))
		}
	}
	if b.Len() == 0 {
		return value
	}
	return b.String() + value[copied:]
}

// JSONLines returns a writer that keeps every value exactly. Each line has
// every column, so a reader that samples the first lines finds them all.
func JSONLines(w io.Writer) Writer { return jsonWriter{bufio.NewWriterSize(w, 64<<10)} }

type jsonWriter struct{ *bufio.Writer }

func (w jsonWriter) Write(r *Record) error {
	line, err := append(w.AvailableBuffer(), '{'), error(nil)
	for c, value := range r {
		line = append(append(append(line, '"'), Names[c]...), '"', ':')
		switch {
		case value == "":
			line = append(line, "null"...)
		case Column(c) == Duration && jsontext.Value(value).Kind() == '0' && jsontext.Value(value).IsValid():
			line = append(line, value...)
		default:
			if line, err = jsontext.AppendQuote(line, value); err != nil {
				return err
			}
		}
		line = append(line, ',')
	}
	_, err = w.Writer.Write(append(line[:len(line)-1], '}', '\n'))
	return err
}

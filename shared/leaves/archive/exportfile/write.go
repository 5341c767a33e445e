package exportfile

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // DynamoDB's manifests use it; digests do not rely on it.
	"encoding/base64"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/store"
)

// linesPerFile keeps a file, which is built in memory, to a few megabytes.
const linesPerFile = 100_000

// AppendImage appends an item as DynamoDB JSON, with the attributes that the
// DynamoDB store would give it.
func AppendImage(dst []byte, it store.Item) []byte {
	dst = appendKeys(dst, it.PK, it.SK)
	dst = appendAttribute(dst, "rev", "S", it.Rev)
	dst = appendAttribute(dst, "v", "N", strconv.Itoa(store.Format))
	if !it.Expires.IsZero() {
		dst = appendAttribute(dst, "ttl", "N", strconv.FormatInt(it.Expires.Unix(), 10))
	}
	if len(it.Data) > 0 {
		dst = appendAttribute(dst, "data", "B", base64.StdEncoding.EncodeToString(it.Data))
	}
	for _, attr := range it.Attrs {
		kind := "S"
		if attr.Number {
			kind = "N"
		}
		dst = appendAttribute(dst, attr.Name, kind, attr.Value)
	}
	return append(dst, '}')
}

// appendKeys leaves its object open.
func appendKeys(dst []byte, pk, sk string) []byte {
	return appendAttribute(appendAttribute(append(dst, '{'), "pk", "S", pk), "sk", "S", sk)
}

// appendAttribute replaces invalid UTF-8, which is all that quoting can object to.
func appendAttribute(dst []byte, name, kind, value string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	dst, _ = jsontext.AppendQuote(dst, name)
	dst, _ = jsontext.AppendQuote(append(dst, `:{"`+kind+`":`...), value)
	return append(dst, '}')
}

// Writer writes one export. Writing the same id again replaces its files.
type Writer struct {
	bucket archive.Bucket
	id     string
	window archive.Window

	line      []byte
	file      bytes.Buffer
	zip       *gzip.Writer
	fileLines int
	entries   []Entry
}

// NewWriter begins an export.
func NewWriter(b archive.Bucket, id string, window archive.Window) *Writer {
	w := &Writer{bucket: b, id: id, window: window}
	w.zip = gzip.NewWriter(&w.file)
	return w
}

// Add writes an item's images, from AppendImage. A full export takes only the
// new one; an insert has no old image, and a delete no new one.
func (w *Writer) Add(ctx context.Context, pk, sk string, oldImage, newImage []byte) error {
	line := w.line[:0]
	if w.window.Full() {
		line = append(append(line, `{"Item":`...), newImage...)
	} else {
		// Only the window is known, so every change gets its last instant.
		line = fmt.Appendf(line, `{"Metadata":{"WriteTimestampMicros":{"N":"%d"}},"Keys":`, w.window.To.Add(-time.Microsecond).UnixMicro())
		line = append(appendKeys(line, pk, sk), '}')
		if newImage != nil {
			line = append(append(line, `,"NewImage":`...), newImage...)
		}
		if oldImage != nil {
			line = append(append(line, `,"OldImage":`...), oldImage...)
		}
	}
	line = append(line, '}', '\n')
	w.line = line
	if _, err := w.zip.Write(w.line); err != nil {
		return err
	}
	if w.fileLines++; w.fileLines == linesPerFile {
		return w.endFile(ctx)
	}
	return nil
}

func (w *Writer) endFile(ctx context.Context) error {
	if err := w.zip.Close(); err != nil {
		return err
	}
	name := path.Join(Root, "data", fmt.Sprintf("%s-%d.json.gz", w.id, len(w.entries)+1))
	if w.window.Full() {
		name = path.Join(Root, w.id, "data", path.Base(name))
	}
	sum := md5.Sum(w.file.Bytes()) //nolint:gosec // See the import.
	w.entries = append(w.entries, Entry{Items: w.fileLines, MD5: sum[:], Name: name})
	err := w.bucket.Put(ctx, name, &w.file)
	w.fileLines = 0
	w.zip.Reset(&w.file)
	return err
}

// Close writes the manifests. The summary is last, and marks the export complete.
func (w *Writer) Close(ctx context.Context) error {
	if w.fileLines > 0 || len(w.entries) == 0 {
		if err := w.endFile(ctx); err != nil {
			return err
		}
	}
	summary := Summary{Version: "2020-06-30", ExportType: "FULL_EXPORT", ExportTime: w.window.To}
	if !w.window.Full() {
		summary = Summary{Version: "2023-08-01", ExportType: "INCREMENTAL_EXPORT", From: w.window.From, To: w.window.To, View: "NEW_AND_OLD_IMAGES"}
	}
	summary.Manifest, summary.Format = path.Join(Root, w.id, ManifestName), "DYNAMODB_JSON"
	for _, e := range w.entries {
		summary.Items += e.Items
	}
	if err := putLines(ctx, w.bucket, summary.Manifest, w.entries...); err != nil {
		return err
	}
	return putLines(ctx, w.bucket, path.Join(Root, w.id, SummaryName), summary)
}

func putLines[T any](ctx context.Context, b archive.Bucket, name string, values ...T) error {
	var text bytes.Buffer
	for _, v := range values {
		if err := json.MarshalWrite(&text, v); err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	return b.Put(ctx, name, &text)
}

package exportfile_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/store"
)

func FuzzAnyTextIsReadAsItWasWrittenAndNoLinePanics(f *testing.F) {
	for _, seed := range []string{"plain", `"OldImage"`, "a\\b\n\u2028", `{"Item":{"sk":{"S":"x"}}}`, `{"Keys":{"sk":[{}]},"Metadata":null}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var parser exportfile.Parser
		var line exportfile.Line
		_ = parser.Parse([]byte(text), &line) // any answer will do

		text = strings.ToValidUTF8(text, "?")
		image := exportfile.AppendImage(nil, store.Item{Key: store.Key{PK: text, SK: "s"}, Attrs: []store.Attr{{Name: "turn", Value: text}}})
		written := bytes.Join([][]byte{[]byte(`{"NewImage":`), image, []byte("}")}, nil)
		if err := parser.Parse(written, &line); err != nil || line.New.PK != text || line.New.Record[auditrow.Turn] != text || line.Old.Exists() {
			t.Errorf("%s was read as %+v, %v", written, line, err)
		}
	})
}

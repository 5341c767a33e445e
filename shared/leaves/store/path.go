package store

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// maxSegment keeps a path of four segments within DynamoDB's 1,024 bytes.
const maxSegment = 240

var escape = strings.NewReplacer("%", "%25", "/", "%2F")

// Path joins segments into a key. Different segments never give the same key,
// whatever they hold, and the Path of some is a prefix of another key only if
// that key starts with the same segments. A long segment is hashed.
func Path(segments ...string) string {
	var b strings.Builder
	b.Grow(64)
	for _, s := range segments {
		if s = escape.Replace(s); len(s) > maxSegment {
			sum := sha256.Sum256([]byte(s))
			s = "%h" + hex.EncodeToString(sum[:])
		}
		b.WriteString(s)
		b.WriteByte('/')
	}
	return b.String()
}

// In returns a key in a workspace's partition of a table.
func In(table Table, workspace string, segments ...string) Key {
	return Key{Table: table, PK: Path("workspace", workspace), SK: Path(segments...)}
}

// Under returns the query for k and every key that extends it.
func Under(k Key) Query { return Query{Table: k.Table, PK: k.PK, Prefix: k.SK} }

// Package archive is the narrow interface to exports of the audit table:
// DynamoDB and S3 on AWS, or the embedded store and a folder.
package archive

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"
)

// ErrTooOld means that the table no longer remembers the start of a window, so
// only a full export can follow.
var ErrTooOld = errors.New("the table's history does not reach back that far")

// The bounds that DynamoDB puts on the window of an incremental export.
const (
	MinWindow = 15 * time.Minute
	MaxWindow = 24 * time.Hour
)

// Bucket holds files under slash-separated names. It is safe for concurrent use.
type Bucket interface {
	// Open fails with fs.ErrNotExist for a missing file.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Put writes a file, whole or not at all.
	Put(ctx context.Context, name string, content io.Reader) error
	// Create is Put, but fails with fs.ErrExist rather than replace a file.
	Create(ctx context.Context, name string, content io.Reader) error
	// List yields the names of all files under a folder, at any depth.
	List(ctx context.Context, folder string) iter.Seq2[string, error]
	// Location is the bucket's s3:// address, or the folder's path.
	Location() string
}

// Window is the stretch of time whose writes an export holds. From is
// inclusive, and zero for a full export; To is exclusive.
type Window struct {
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to"`
}

// Full reports whether the export holds the whole table as it was at To.
func (w Window) Full() bool { return w.From.IsZero() }

// Export is the state of one export.
type Export struct {
	Window
	// Manifest names its manifest-summary.json, once it is complete.
	Manifest string
	// Failure says why it failed, if it did.
	Failure string
}

// Backend exports the audit table to its bucket, in DynamoDB's layout.
type Backend interface {
	Bucket
	// Reach returns the latest end that a window starting at from can have by
	// now, or the zero time if it is too early for any. It may fail with
	// ErrTooOld.
	Reach(ctx context.Context, from time.Time) (time.Time, error)
	// Start begins an export and returns its id. Repeated with the same token,
	// it returns the same export.
	Start(ctx context.Context, w Window, token string) (string, error)
	// Describe reports on an export of this table to this bucket, and refuses
	// any other.
	Describe(ctx context.Context, id string) (Export, error)
	// Retention is how long an export's files are kept. Zero is for ever.
	Retention() time.Duration
}

// ReadFile returns the content of a file that is known to be small, and at most
// limit bytes of any other.
func ReadFile(ctx context.Context, b Bucket, name string, limit int64) ([]byte, error) {
	r, err := b.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, limit))
}

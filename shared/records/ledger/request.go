package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/leaves/archive"
)

// hintName holds the number of a recent request, which spares listing years of
// digests to find the last.
const hintName = RequestFolder + "/latest"

// Request is an export that has been asked for. It is stored before the export
// starts, so a crash or a rival repeats that export and never makes a second.
type Request struct {
	archive.Window
	Token string    `json:"token"`
	Asked time.Time `json:"asked"`
	// ID is set once the export has started.
	ID string `json:"id,omitzero"`
}

// Head is the end of the chain.
type Head struct {
	// Last is the last digest, or the zero Digest. Its signature is unchecked.
	Last Digest
	// Request is the export that is to follow it, if there is one yet.
	Request *Request
}

func requestName(number int) string { return fmt.Sprintf("%s/%08d.json", RequestFolder, number) }

// ReadHead finds the end of the chain.
func ReadHead(ctx context.Context, b archive.Bucket) (Head, error) {
	hint, err := archive.ReadFile(ctx, b, hintName, 32)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Head{}, err
	}
	requested, _ := strconv.Atoi(string(hint)) // With no hint, the search starts at the first.
	var h Head
	for number := max(1, requested-1); ; number++ {
		d, err := readDigest(ctx, b, number)
		if errors.Is(err, fs.ErrNotExist) && number >= requested {
			h.Request, err = readRequest(ctx, b, number)
			return h, err
		}
		if err != nil {
			return Head{}, fmt.Errorf("finding the last digest: %w", err)
		}
		h.Last = *d
	}
}

func readRequest(ctx context.Context, b archive.Bucket, number int) (*Request, error) {
	text, err := archive.ReadFile(ctx, b, requestName(number), 4<<10)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r := new(Request)
	return r, json.Unmarshal(text, r)
}

// Ask stores the request that is to follow h.Last. If h has none and a rival got
// there first, h gets the rival's.
func (h *Head) Ask(ctx context.Context, b archive.Bucket, r Request) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	number, write := h.Last.Number+1, b.Put
	if h.Request == nil {
		write = b.Create
	}
	h.Request = &r
	if err = write(ctx, requestName(number), bytes.NewReader(text)); errors.Is(err, fs.ErrExist) {
		h.Request, err = readRequest(ctx, b, number)
	}
	if err != nil {
		return err
	}
	return b.Put(ctx, hintName, strings.NewReader(strconv.Itoa(number)))
}

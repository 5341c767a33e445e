// Package exportfile reads and writes the files of a DynamoDB export of the
// audit table:
//
//	AWSDynamoDB/ID/manifest-summary.json
//	AWSDynamoDB/ID/manifest-files.json   one line for each data file
//	AWSDynamoDB/ID/data/*.json.gz        a full export's items
//	AWSDynamoDB/data/*.json.gz           the changes of all incremental exports
package exportfile

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/leaves/archive"
)

// The fixed names in an export.
const (
	Root         = "AWSDynamoDB"
	SummaryName  = "manifest-summary.json"
	ManifestName = "manifest-files.json"
)

// maxManifest is room for some 50,000 data files.
const maxManifest = 16 << 20

// Summary is the part of manifest-summary.json that Liaison uses.
type Summary struct {
	Version    string    `json:"version"`
	ExportType string    `json:"exportType"`
	ExportTime time.Time `json:"exportTime,omitzero"`
	From       time.Time `json:"exportFromTime,omitzero"`
	To         time.Time `json:"exportToTime,omitzero"`
	Manifest   string    `json:"manifestFilesS3Key"`
	Items      int       `json:"itemCount"`
	Format     string    `json:"outputFormat"`
	View       string    `json:"outputView,omitzero"`
}

// Entry is one line of manifest-files.json.
type Entry struct {
	Items int    `json:"itemCount"`
	MD5   []byte `json:"md5Checksum"`
	Name  string `json:"dataFileS3Key"`
}

// ReadSummary reads a manifest-summary.json.
func ReadSummary(ctx context.Context, b archive.Bucket, name string) (Summary, error) {
	var s Summary
	data, err := archive.ReadFile(ctx, b, name, maxManifest)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return s, fmt.Errorf("reading %s: %w", name, err)
	}
	return s, nil
}

// ManifestOf names the manifest-files.json that goes with a summary.
func ManifestOf(summary string) string { return path.Join(path.Dir(summary), ManifestName) }

// ReadManifest reads a manifest-files.json.
func ReadManifest(ctx context.Context, b archive.Bucket, name string) ([]Entry, error) {
	data, err := archive.ReadFile(ctx, b, name, maxManifest)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	var entries []Entry
	for line := range bytes.Lines(data) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var e Entry
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		e.Name = Relative(e.Name)
		entries = append(entries, e)
	}
	return entries, nil
}

// Relative drops the prefix under which DynamoDB was asked to export.
func Relative(key string) string { return key[max(0, strings.LastIndex(key, Root+"/")):] }

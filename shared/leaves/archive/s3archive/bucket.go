// Package s3archive keeps exports in S3, and has DynamoDB make them.
package s3archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// Scheme starts the location of a bucket.
const Scheme = "s3://"

// Bucket implements archive.Bucket.
type Bucket struct {
	client       *s3.Client
	name, prefix string
}

// NewBucket returns the bucket at s3://NAME or s3://NAME/PREFIX.
func NewBucket(cfg aws.Config, location string) *Bucket {
	name, prefix, _ := strings.Cut(strings.TrimPrefix(location, Scheme), "/")
	// DynamoDB's files carry no checksum that the SDK knows, which it would log for each.
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	return &Bucket{client: client, name: name, prefix: strings.Trim(prefix, "/")}
}

// Location implements archive.Bucket.
func (b *Bucket) Location() string { return Scheme + path.Join(b.name, b.prefix) }

func (b *Bucket) key(name string) *string { return new(path.Join(b.prefix, name)) }

// Open implements archive.Bucket.
func (b *Bucket) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(name)})
	if err != nil {
		return nil, translate(name, err)
	}
	return out.Body, nil
}

// Put implements archive.Bucket.
func (b *Bucket) Put(ctx context.Context, name string, content io.Reader) error {
	return b.put(ctx, name, content, nil)
}

// Create implements archive.Bucket.
func (b *Bucket) Create(ctx context.Context, name string, content io.Reader) error {
	return b.put(ctx, name, content, new("*"))
}

// put holds the file in memory, so that the SDK can sign and resend it. Only
// DynamoDB writes large ones.
func (b *Bucket) put(ctx context.Context, name string, content io.Reader, ifNoneMatch *string) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	_, err = b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: b.key(name), Body: bytes.NewReader(data), IfNoneMatch: ifNoneMatch})
	return translate(name, err)
}

// List implements archive.Bucket.
func (b *Bucket) List(ctx context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		prefix := *b.key(folder) + "/"
		for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield("", err)
				return
			}
			for _, object := range page.Contents {
				if !yield(folder+"/"+strings.TrimPrefix(aws.ToString(object.Key), prefix), nil) {
					return
				}
			}
		}
	}
}

func translate(name string, err error) error {
	switch code(err) {
	case "NoSuchKey":
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case "PreconditionFailed":
		return fmt.Errorf("%s: %w", name, fs.ErrExist)
	}
	return err
}

func code(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

package s3archive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
)

// Backend implements archive.Backend.
type Backend struct {
	*Bucket
	db        *dynamodb.Client
	tableARN  string
	retention time.Duration
}

// New returns a backend that exports a table to the bucket at location, whose
// lifecycle rule deletes files after retention.
func New(cfg aws.Config, tableARN, location string, retention time.Duration) *Backend {
	return &Backend{NewBucket(cfg, location), dynamodb.NewFromConfig(cfg), tableARN, retention}
}

// Retention implements archive.Backend.
func (b *Backend) Retention() time.Duration { return b.retention }

// Reach implements archive.Backend. Windows end on whole seconds, which survive
// the floating-point times of DynamoDB's protocol.
func (b *Backend) Reach(ctx context.Context, from time.Time) (time.Time, error) {
	out, err := b.db.DescribeContinuousBackups(ctx, &dynamodb.DescribeContinuousBackupsInput{TableName: &b.tableARN})
	if err != nil {
		return time.Time{}, err
	}
	var history *types.PointInTimeRecoveryDescription
	if backups := out.ContinuousBackupsDescription; backups != nil {
		history = backups.PointInTimeRecoveryDescription
	}
	if history == nil || history.PointInTimeRecoveryStatus != types.PointInTimeRecoveryStatusEnabled {
		return time.Time{}, errors.New("point-in-time recovery is off for the audit table, so it cannot be exported")
	}
	earliest, latest := aws.ToTime(history.EarliestRestorableDateTime), aws.ToTime(history.LatestRestorableDateTime).UTC().Truncate(time.Second)
	switch {
	case !from.IsZero() && from.Before(earliest):
		return time.Time{}, archive.ErrTooOld
	case latest.Before(earliest), latest.Sub(from) < archive.MinWindow:
		return time.Time{}, nil
	case !from.IsZero() && latest.Sub(from) > archive.MaxWindow:
		return from.Add(archive.MaxWindow), nil
	}
	return latest, nil
}

// Start implements archive.Backend.
func (b *Backend) Start(ctx context.Context, w archive.Window, token string) (string, error) {
	in := &dynamodb.ExportTableToPointInTimeInput{
		TableArn: &b.tableARN, S3Bucket: &b.name, ClientToken: &token,
		ExportFormat: types.ExportFormatDynamodbJson, S3SseAlgorithm: types.S3SseAlgorithmAes256,
	}
	if b.prefix != "" {
		in.S3Prefix = &b.prefix
	}
	if w.Full() {
		in.ExportType, in.ExportTime = types.ExportTypeFullExport, &w.To
	} else {
		in.ExportType = types.ExportTypeIncrementalExport
		in.IncrementalExportSpecification = &types.IncrementalExportSpecification{
			ExportFromTime: &w.From, ExportToTime: &w.To, ExportViewType: types.ExportViewTypeNewAndOldImages,
		}
	}
	out, err := b.db.ExportTableToPointInTime(ctx, in)
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ExportDescription.ExportArn), nil
}

// Describe implements archive.Backend. What is signed rests on its answer, which
// comes from DynamoDB and not from anything in the bucket.
func (b *Backend) Describe(ctx context.Context, id string) (archive.Export, error) {
	out, err := b.db.DescribeExport(ctx, &dynamodb.DescribeExportInput{ExportArn: &id})
	if code(err) == "ExportNotFoundException" {
		return archive.Export{Failure: "DynamoDB no longer knows of it"}, nil
	}
	if err != nil {
		return archive.Export{}, err
	}
	d := out.ExportDescription
	switch d.ExportStatus {
	case types.ExportStatusFailed:
		return archive.Export{Failure: aws.ToString(d.FailureCode) + ": " + aws.ToString(d.FailureMessage)}, nil
	case types.ExportStatusInProgress:
		return archive.Export{}, nil
	}
	if aws.ToString(d.TableArn) != b.tableARN || aws.ToString(d.S3Bucket) != b.name || aws.ToString(d.S3Prefix) != b.prefix {
		return archive.Export{}, fmt.Errorf("%s is not an export of the audit table to %s", id, b.Location())
	}
	e := archive.Export{Manifest: exportfile.Relative(aws.ToString(d.ExportManifest))}
	e.To = aws.ToTime(d.ExportTime).UTC()
	if spec := d.IncrementalExportSpecification; d.ExportType == types.ExportTypeIncrementalExport {
		if spec == nil || spec.ExportViewType != types.ExportViewTypeNewAndOldImages {
			return archive.Export{}, fmt.Errorf("%s lacks the old images that would show a changed row", id)
		}
		e.From, e.To = aws.ToTime(spec.ExportFromTime).UTC(), aws.ToTime(spec.ExportToTime).UTC()
	}
	return e, nil
}

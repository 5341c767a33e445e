package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/liaison/liaison/infra/auditsql"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/s3archive"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/records/ledger"
)

// bucketAt opens exports that are in S3 or in a folder.
func bucketAt(ctx context.Context, location string) (archive.Bucket, error) {
	if strings.HasPrefix(location, s3archive.Scheme) {
		settings, err := config.LoadDefaultConfig(ctx)
		return s3archive.NewBucket(settings, location), err
	}
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		return nil, usageError(location + " is not a folder on this machine, nor an s3:// address")
	}
	return archive.Folder(location), nil
}

type exportAuditCmd struct {
	Out string `required:"" placeholder:"DIR" help:"Where to copy them. What is there already is kept."`
}

// exportPoll is how often to ask after an export, which takes DynamoDB minutes.
const exportPoll = 15 * time.Second

func (c *exportAuditCmd) Run(ctx context.Context, s *session) error {
	var sealed api.SealAuditReply
	for started := (api.ExportAuditReply{More: true}); started.More; {
		var err error
		if started, err = do(ctx, s, api.ExportAudit, api.ExportAuditInput{Now: true}); err != nil {
			return err
		}
		if sealed, err = s.awaitSeal(ctx, started.Until); err != nil {
			return err
		}
	}
	source, err := bucketAt(ctx, sealed.Location)
	if err != nil {
		return err
	}
	reply := struct {
		Copied int       `json:"copied"`
		Until  time.Time `json:"until"`
	}{Until: sealed.Until}
	if reply.Copied, err = ledger.Copy(ctx, source, archive.Folder(c.Out)); err != nil {
		return err
	}
	return s.show(reply, func(p *page) {
		p.line("%s has the record up to %s. Exports copied: %d.", c.Out, instant(reply.Until), reply.Copied)
	})
}

func (s *session) awaitSeal(ctx context.Context, until time.Time) (api.SealAuditReply, error) {
	for {
		sealed, err := do(ctx, s, api.SealAudit, api.Empty{})
		if err != nil || !sealed.Until.Before(until) {
			return sealed, err
		}
		s.warn("waiting for DynamoDB to export up to " + instant(until))
		select {
		case <-ctx.Done():
			return sealed, ctx.Err()
		case <-time.After(exportPoll):
		}
	}
}

func instant(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

type auditKeyCmd struct{}

func (auditKeyCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.SealAudit, api.Empty{}, func(p *page, out api.SealAuditReply) { p.text.WriteString(harmless(out.PublicKey)) })
}

type verifyAuditCmd struct {
	Location string `arg:"" help:"A folder, or s3://BUCKET."`
	Key      string `required:"" placeholder:"FILE" help:"The public key, which you keep apart from the exports."`
	Since    moment `placeholder:"WHEN" help:"Pass over the exports that end by this time."`
	Through  moment `placeholder:"WHEN" help:"Fail unless the record reaches this time."`
}

func (c *verifyAuditCmd) Run(ctx context.Context, s *session) error {
	text, err := s.read(c.Key)
	if err != nil {
		return err
	}
	check := ledger.Check{Now: time.Now(), Since: c.Since.time, Through: c.Through.time}
	if check.Key, err = ledger.ParseKey(text); err != nil {
		return usageError(fmt.Sprintf("%s: %v", c.Key, err))
	}
	bucket, err := bucketAt(ctx, c.Location)
	if err != nil {
		return err
	}
	reported := time.Now()
	check.Progress = func(done, total int) {
		if time.Since(reported) > time.Second || done == total {
			reported = time.Now()
			s.warn(fmt.Sprintf("checked %d of %d files", done, total))
		}
	}
	report, err := ledger.Verify(ctx, bucket, check)
	if err != nil {
		return err
	}
	status := api.Succeeded
	if len(report.Faults) > 0 {
		status = api.Failed
	}
	return s.outcome(report, status, func(p *page) { p.report(report) })
}

func (p *page) report(r ledger.Report) {
	for _, fault := range r.Faults {
		p.line("FAULT %s: %s", fault.Place, fault.Problem)
	}
	for _, name := range r.Unsealed {
		p.line("Not sealed yet: %s", name)
	}
	p.line("Exports: %d. Items: %d. Faults: %d.", r.Exports, r.Items, len(r.Faults))
	switch {
	case r.Until.IsZero():
		p.line("Nothing is proven.")
	case r.Since.IsZero():
		p.line("The record is proven whole from its beginning up to %s.", instant(r.Until))
	default:
		p.line("The record is proven whole from %s up to %s.", instant(r.Since), instant(r.Until))
	}
}

type auditRowsCmd struct {
	Location   string `arg:"" help:"A folder, or s3://BUCKET."`
	Format     string `default:"csv" enum:"csv,jsonl" help:"csv or jsonl. --json also means jsonl."`
	auditFlags `embed:""`
}

func (c *auditRowsCmd) Run(ctx context.Context, s *session) error {
	if c.Status != "" && !slices.Contains(c.Status.Values(), string(c.Status)) {
		return usageError("--status is one of: " + strings.Join(c.Status.Values(), ", "))
	}
	bucket, err := bucketAt(ctx, c.Location)
	if err != nil {
		return err
	}
	if s.Workspace != "" {
		s.warn("only rows of the workspace " + s.Workspace + `; for all, give --workspace=""`)
	}
	filter := ledger.Filter{Since: c.Since.time, Until: c.Until.time, Equal: auditrow.Record{
		auditrow.Workspace: s.Workspace, auditrow.Connection: c.Connection, auditrow.User: c.By,
		auditrow.Status: string(c.Status), auditrow.Action: c.Action,
	}}
	out := auditrow.CSV(s.stdout)
	if s.JSON || c.Format == "jsonl" {
		out = auditrow.JSONLines(s.stdout)
	}
	if err := ledger.Rows(ctx, bucket, filter, time.Now(), out.Write); err != nil {
		return err
	}
	return out.Flush()
}

type auditSQLCmd struct {
	Folder string `arg:"" type:"existingdir" help:"The folder of exports."`
	Query  string `arg:"" optional:"" help:"A saved query, such as calls-by-app."`
}

func (c *auditSQLCmd) Run(s *session) error {
	script := auditsql.DuckDB(filepath.ToSlash(c.Folder))
	var names []string
	for _, q := range auditsql.Queries() {
		if names = append(names, q.Name); q.Name == c.Query {
			script += "\n" + q.SQL + ";\n"
		}
	}
	if c.Query != "" && !slices.Contains(names, c.Query) {
		return usageError("the saved queries are: " + strings.Join(names, ", "))
	}
	_, err := io.WriteString(s.stdout, script)
	return err
}

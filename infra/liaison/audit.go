package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
)

func init() { register[auditCmd](groupManage, "audit", "Read, export or verify the audit log.") }

type auditCmd struct {
	List listAuditCmd `cmd:"" default:"withargs" help:"Print the log, newest first (the default)."`

	Export exportAuditCmd `cmd:"" help:"Bring the sealed exports up to date, and copy them to a folder."`
	Key    auditKeyCmd    `cmd:"" help:"Print the public key that verifies the exports."`
	Verify verifyAuditCmd `cmd:"" help:"Check that the exports in a folder or a bucket are whole."`
	Rows   auditRowsCmd   `cmd:"" help:"Flatten exports to CSV or JSON Lines."`
	SQL    auditSQLCmd    `cmd:"" name:"sql" help:"Print the views, and a saved query, for DuckDB to run over exports."`
}

// auditFlags narrow the log, in the table or in exports.
type auditFlags struct {
	Connection string     `placeholder:"HANDLE" help:"Only this connection."`
	By         string     `placeholder:"ID" help:"Only this member."`
	Status     api.Status `help:"Only this status."`
	Action     string     `help:"Only this action, such as call or decide-approval."`
	Since      moment     `placeholder:"WHEN" help:"From this time, date (UTC) or span ago, such as 2h."`
	Until      moment     `placeholder:"WHEN" help:"Before this time, date or span ago."`
}

type listAuditCmd struct {
	auditFlags `embed:""`
	Page       pageFlags `embed:""`
}

func (c *listAuditCmd) Run(ctx context.Context, s *session) error {
	in := api.ListAuditInput{AuditFilter: api.AuditFilter{
		Connection: c.Connection, User: c.By, Status: c.Status, Action: c.Action, Since: c.Since.time, Until: c.Until.time,
	}}
	log, next, err := collect(api.PageInput{Limit: c.Page.Limit, Next: c.Page.Next}, func(page api.PageInput) ([]api.AuditRow, string, error) {
		in.PageInput = page
		out, err := do(ctx, s, api.ListAudit, in)
		return out.Rows, out.Next, err
	})
	if err != nil {
		return err
	}
	return s.show(api.ListAuditReply{Rows: log, Next: next}, func(p *page) {
		p.audit(log)
		p.more(next)
	})
}

func (p *page) audit(log []api.AuditRow) {
	p.table("WHEN WHO ACTION CONNECTION TOOL STATUS MS DETAIL", rows(log, func(r api.AuditRow) []string {
		return []string{
			when(r.At), cmp.Or(r.User, "(host)"), r.Action, r.Connection, r.Tool, string(r.Status),
			strconv.FormatInt(r.DurationMS, 10), auditDetail(r),
		}
	}))
}

func auditDetail(r api.AuditRow) string {
	var parts []string
	for _, part := range [][2]string{
		{"", string(r.Code)}, {"", r.Subject}, {"", r.Detail}, {"approver=", r.Approver}, {"loosened_by=", r.LoosenedBy},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, " ")
}

// moment is a flag that names a point in time.
type moment struct{ time time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	if days, err := strconv.Atoi(strings.TrimSuffix(string(text), "d")); err == nil && strings.HasSuffix(string(text), "d") {
		m.time = time.Now().AddDate(0, 0, -days)
		return nil
	}
	if ago, err := time.ParseDuration(string(text)); err == nil {
		m.time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if m.time, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return errors.New("give a time (2027-01-31T09:00:00Z), a date (2027-01-31) or a span ago (2h, 7d)")
}

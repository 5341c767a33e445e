package console

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/auditrow"
)

const (
	rowsPerPage = 50
	// maxReadsPerPage bounds the search for rows that a rare filter keeps. The
	// page then offers to look further back.
	maxReadsPerPage = 4
	// maxDownloadRows and maxDownloadTime keep a download within what a Lambda
	// may return, and how long an HTTP API waits.
	maxDownloadRows = 20_000
	maxDownloadTime = 20 * time.Second
)

var ranges = map[string]time.Duration{"24h": 24 * time.Hour, "7d": 7 * 24 * time.Hour, "30d": 30 * 24 * time.Hour, "90d": 90 * 24 * time.Hour}

type activityView struct {
	Rows  []api.AuditRow
	Next  string
	Chart chart
	Usage api.Usage
	// Busiest lists the connections that were called in the last minute.
	Busiest     []string
	Connections []api.Connection
	People      people
	Statuses    []api.Status
	// Download is the address of the same rows as CSV.
	Download string
}

// App is a connection's name, or the handle of one that has been removed.
func (a activityView) App(handle string) string {
	if i := slices.IndexFunc(a.Connections, func(c api.Connection) bool { return c.Handle == handle }); i >= 0 {
		return a.Connections[i].Name
	}
	return handle
}

// auditFilter reads the filter form. Its dates are whole days in UTC, as the
// chart's are.
func (v *visit) auditFilter() (api.AuditFilter, error) {
	filter := api.AuditFilter{Connection: v.field("connection"), User: v.Form.Get("user"), Status: api.Status(v.field("status"))}
	v.suggest("range", "24h")
	if span, ok := ranges[v.field("range")]; ok {
		filter.Since = v.env.Now().Add(-span)
		return filter, nil
	}
	today := v.env.Now().UTC()
	v.Form.Set("from", cmp.Or(v.field("from"), today.AddDate(0, 0, -6).Format(time.DateOnly)))
	v.Form.Set("to", cmp.Or(v.field("to"), today.Format(time.DateOnly)))
	from, fromErr := time.Parse(time.DateOnly, v.field("from"))
	to, toErr := time.Parse(time.DateOnly, v.field("to"))
	if fromErr != nil || toErr != nil || to.Before(from) {
		return filter, api.Errorf(api.CodeInvalid, "Choose a first day and a last day, in that order.")
	}
	filter.Since, filter.Until = from, to.AddDate(0, 0, 1)
	return filter, nil
}

func showActivity(v *visit) error {
	view := activityView{Download: "/console/activity.csv?" + v.r.URL.RawQuery}
	for _, status := range api.Status("").Values() {
		view.Statuses = append(view.Statuses, api.Status(status))
	}
	var group errgroup.Group
	var logErr, chartErr error
	filter, filterErr := v.auditFilter()
	if filterErr == nil {
		group.Go(func() error { logErr = v.readLog(filter, &view); return nil })
		group.Go(func() error { view.Chart, chartErr = v.readChart(filter); return nil })
	}
	group.Go(func() (err error) { view.Usage, err = ask(v, api.GetUsage, api.Empty{}); return err })
	group.Go(func() (err error) { view.People, err = v.people(); return err })
	group.Go(func() error {
		list, err := ask(v, api.ListConnections, api.Empty{})
		view.Connections = list.Connections
		return err
	})
	err := group.Wait()
	if api.CodeOf(logErr) == api.CodeForbidden {
		return logErr
	}
	if err != nil {
		return err
	}
	// With a filter that cannot be used, the form is still there to correct.
	if err := cmp.Or(filterErr, logErr, chartErr); err != nil {
		v.Problem = v.explain(err)
	}
	view.Busiest = busiest(view.Usage)
	return v.render("activity", "Activity", view)
}

func (v *visit) readLog(filter api.AuditFilter, view *activityView) error {
	view.Next = v.field("next")
	for range maxReadsPerPage {
		page := api.PageInput{Next: view.Next, Limit: rowsPerPage - len(view.Rows)}
		list, err := ask(v, api.ListAudit, api.ListAuditInput{AuditFilter: filter, PageInput: page})
		view.Rows, view.Next = append(view.Rows, list.Rows...), list.Next
		if err != nil || list.Next == "" || len(view.Rows) >= rowsPerPage {
			return err
		}
	}
	return nil
}

func (v *visit) readChart(filter api.AuditFilter) (chart, error) {
	summary, err := ask(v, api.SummarizeAudit, api.SummarizeAuditInput{AuditFilter: filter})
	return chartOf(summary), err
}

// busiest picks the few connections that are nearest their limit.
func busiest(usage api.Usage) []string {
	const shown = 2
	used := func(handle string) int { return usage.ByConnection[handle].Used }
	handles := slices.SortedFunc(maps.Keys(usage.ByConnection), func(a, b string) int {
		return cmp.Or(used(b)-used(a), cmp.Compare(a, b))
	})
	handles = slices.DeleteFunc(handles, func(handle string) bool { return used(handle) == 0 })
	return handles[:min(shown, len(handles))]
}

// downloadActivity gives every row that the filter keeps, or none: a file that
// stopped short would pass for the whole record.
func downloadActivity(v *visit) error {
	filter, err := v.auditFilter()
	if err != nil {
		return err
	}
	tooMany := api.Errorf(api.CodeTooLarge, "That is more than one download can hold (%s rows). "+
		"Choose a shorter time or more filters, or use the audit exports.", number(maxDownloadRows))
	ctx, cancel := context.WithTimeout(v.r.Context(), maxDownloadTime)
	defer cancel()
	read := 0
	rows, err := collect(func(next string) ([]api.AuditRow, string, error) {
		list, err := ask(v, api.ListAudit, api.ListAuditInput{AuditFilter: filter, PageInput: api.PageInput{Next: next, Limit: 1000}})
		if read += len(list.Rows); read > maxDownloadRows || ctx.Err() != nil {
			err = tooMany
		}
		return list.Rows, list.Next, err
	})
	if err != nil {
		return err
	}
	var file bytes.Buffer
	sheet := auditrow.CSV(&file)
	for i := range rows {
		record := auditrow.Of(&rows[i])
		if err := sheet.Write(&record); err != nil {
			return err
		}
	}
	if err := sheet.Flush(); err != nil {
		return err
	}
	v.w.Header().Set("Content-Disposition", `attachment; filename="liaison-activity-`+v.env.Now().UTC().Format(time.DateOnly)+`.csv"`)
	send(v.w, v.r, http.StatusOK, "text/csv; charset=utf-8", file.Bytes())
	return nil
}

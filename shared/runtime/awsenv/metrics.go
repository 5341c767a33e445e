package awsenv

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// directive is CloudWatch's embedded metric format: it names the fields of a log
// line that are metrics and dimensions. Metrics so cost no request.
type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []metric
}

type metric struct{ Name, Unit string }

func embed(dimensions []string, metrics ...metric) slog.Attr {
	return slog.Group("_aws", "Timestamp", time.Now().UnixMilli(),
		"CloudWatchMetrics", []directive{{wiring.Namespace, [][]string{dimensions}, metrics}})
}

// counted is the part of a log line that adds one to a metric of the stack.
func counted(name string) []slog.Attr {
	return []slog.Attr{slog.Int(name, 1), embed([]string{wiring.StackDimension}, metric{name, "Count"})}
}

// newLog writes JSON lines as Lambda's own log format has them.
func newLog(w io.Writer, prefix string) *slog.Logger {
	lines := slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey && len(groups) == 0 {
			a.Key = "timestamp"
		}
		return a
	}})
	return slog.New(lambdaLog{lines}).With(wiring.StackDimension, prefix)
}

// lambdaLog adds the request's id to each line, and counts each error as a fault.
type lambdaLog struct{ slog.Handler }

func (l lambdaLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return lambdaLog{l.Handler.WithAttrs(attrs)}
}

func (l lambdaLog) Handle(ctx context.Context, r slog.Record) error {
	r = r.Clone()
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		r.AddAttrs(slog.String("requestId", invocation.AwsRequestID))
	}
	if r.Level >= slog.LevelError {
		r.AddAttrs(counted(wiring.Faults)...)
	}
	return l.Handler.Handle(ctx, r)
}

// metered takes the metrics of calls from their audit rows. Every way in which a
// call can end writes one, so no handler can forget to count.
type metered struct {
	store.Store
	log *slog.Logger
}

func (m metered) Put(ctx context.Context, it store.Item, cond store.Cond) error {
	err := m.Store.Put(ctx, it, cond)
	// A conflict is a repeat of a row that has been counted. After any other
	// error the call has still happened.
	if it.Table == store.Audit && !errors.Is(err, store.ErrConflict) {
		m.count(ctx, it.Attrs)
	}
	return err
}

func (m metered) count(ctx context.Context, attrs []store.Attr) {
	get := func(c auditrow.Column) string {
		for _, a := range attrs {
			if a.Name == auditrow.Names[c] {
				return a.Value
			}
		}
		return ""
	}
	status := api.Status(get(auditrow.Status))
	if get(auditrow.Action) != api.Call.Name || status == api.Running {
		return
	}
	workspace, connection := slog.String("workspace", get(auditrow.Workspace)), slog.String("connection", get(auditrow.Connection))
	ms, _ := strconv.Atoi(get(auditrow.Duration)) // a row leaves out a duration of zero
	m.log.LogAttrs(ctx, slog.LevelInfo, "call", workspace, connection,
		slog.String(wiring.StatusDimension, string(status)), slog.Int(wiring.Calls, 1), slog.Int(wiring.CallDuration, ms),
		embed([]string{wiring.StackDimension, wiring.StatusDimension}, metric{wiring.Calls, "Count"}, metric{wiring.CallDuration, "Milliseconds"}))

	isRead := get(auditrow.Access) == string(api.ReadOnly) && get(auditrow.LoosenedBy) == ""
	if status == api.Unknown && !isRead {
		m.log.LogAttrs(ctx, slog.LevelWarn, "unknown write", append(counted(wiring.UnknownWrites),
			workspace, connection, slog.String("approval", get(auditrow.Approval)), slog.String("row", get(auditrow.ID)))...)
	}
}

// Package auditrow is the flat form of an audit row. The table's attributes,
// the exports, the SQL views and the CSV files all have these columns.
package auditrow

import (
	"strconv"
	"time"

	"github.com/liaison/liaison/shared/api"
)

// Column is a place in a Record.
type Column int

// The columns, in the order in which they are shown.
const (
	At Column = iota
	Workspace
	Action
	User
	Connection
	Tool
	Access
	Status
	Code
	Duration
	Approver
	LoosenedBy
	Subject
	Detail
	Approval
	Turn
	CallID
	Token
	ID

	columns
)

// Record holds a row's values as text. An empty value is an absent one.
type Record [columns]string

// Names holds each column's name. None needs quoting in Athena or DuckDB,
// which "at" and "user" would.
var Names = Record{
	At: "occurred_at", Workspace: "workspace", Action: "action", User: "user_id",
	Connection: "connection", Tool: "tool", Access: "access", Status: "status", Code: "code",
	Duration: "duration_ms", Approver: "approver", LoosenedBy: "loosened_by", Subject: "subject", Detail: "detail",
	Approval: "approval_id", Turn: "turn", CallID: "call_id", Token: "token_id", ID: "id",
}

// Named finds a column by its name.
func Named[T string | []byte](name T) (Column, bool) {
	for c := range Names {
		if Names[c] == string(name) {
			return Column(c), true
		}
	}
	return 0, false
}

// Time writes t at a fixed width, so that times sort as text.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// Of flattens a row.
func Of(row *api.AuditRow) Record {
	r := Record{
		At: Time(row.At), Workspace: row.Workspace, Action: row.Action, User: row.User,
		Connection: row.Connection, Tool: row.Tool, Access: string(row.Access), Status: string(row.Status), Code: string(row.Code),
		Approver: row.Approver, LoosenedBy: row.LoosenedBy, Subject: row.Subject, Detail: row.Detail,
		Approval: row.Approval, Turn: row.Turn, CallID: row.CallID, Token: row.Token, ID: row.ID,
	}
	if row.DurationMS > 0 {
		r[Duration] = strconv.FormatInt(row.DurationMS, 10)
	}
	return r
}

// Row is the reverse of Of.
func (r *Record) Row() (api.AuditRow, error) {
	row := api.AuditRow{
		Workspace: r[Workspace], Action: r[Action], User: r[User],
		Connection: r[Connection], Tool: r[Tool], Access: api.Access(r[Access]), Status: api.Status(r[Status]), Code: api.Code(r[Code]),
		Approver: r[Approver], LoosenedBy: r[LoosenedBy], Subject: r[Subject], Detail: r[Detail],
		Approval: r[Approval], Turn: r[Turn], CallID: r[CallID], Token: r[Token], ID: r[ID],
	}
	var err error
	if row.At, err = time.Parse(time.RFC3339, r[At]); err == nil && r[Duration] != "" {
		row.DurationMS, err = strconv.ParseInt(r[Duration], 10, 64)
	}
	return row, err
}

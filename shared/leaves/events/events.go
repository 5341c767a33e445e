// Package events is the narrow interface through which Liaison tells the host
// that something happened.
package events

import (
	"context"
	"log/slog"
)

// Type is an event's name.
type Type string

// The events.
const (
	ApprovalFiled    Type = "approval.filed"
	ApprovalDecided  Type = "approval.decided"
	ApprovalFinished Type = "approval.finished"
	NeedsSignIn      Type = "connection.needs_sign_in"
)

// Event holds ids and a status, and nothing else.
type Event struct {
	Type       Type   `json:"type"`
	Workspace  string `json:"workspace"`
	User       string `json:"user,omitzero"`
	Connection string `json:"connection,omitzero"`
	Approval   string `json:"approval,omitzero"`
	Status     string `json:"status"`
}

// Publisher delivers events at least once, in no order.
type Publisher interface {
	Publish(ctx context.Context, e Event) error
}

// Log publishes to a log, for a Liaison without an event bus.
type Log struct{ *slog.Logger }

// Publish implements Publisher.
func (l Log) Publish(ctx context.Context, e Event) error {
	l.InfoContext(ctx, "event", "type", e.Type, "workspace", e.Workspace, "user", e.User,
		"connection", e.Connection, "approval", e.Approval, "status", e.Status)
	return nil
}

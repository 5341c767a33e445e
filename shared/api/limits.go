package api

import "time"

// The limits that every caller meets.
const (
	// RateWindow is the sliding window of both call limits.
	RateWindow         = time.Minute
	CallsPerWorkspace  = 60
	CallsPerConnection = 20

	// CallTimeout covers a whole call, from its first read to the app's last byte.
	CallTimeout = 20 * time.Second
	// MaxRequestBytes and MaxReplyBytes bound what goes to an app and what
	// comes back, after decompression.
	MaxRequestBytes = 256 << 10
	MaxReplyBytes   = 1 << 20
	// MaxPayloadBytes is Lambda's bound on an input or a reply.
	MaxPayloadBytes = 6 << 20
	MaxJSONDepth    = 64

	MaxConnections      = 200
	MaxTools            = 2000
	MaxPendingApprovals = 100
	MaxTokens           = 100
	MaxSharedMembers    = 500
	// MaxIDBytes bounds the ids that a host chooses: workspace, member and turn.
	MaxIDBytes = 256

	MaxOpenAPIInlineBytes = 4 << 20
	MaxOpenAPIBytes       = 32 << 20

	// ApprovalTimeout is how long an approval waits for a decision.
	ApprovalTimeout = 24 * time.Hour
	// TurnLifetime is how long a turn stays marked.
	TurnLifetime = 30 * 24 * time.Hour
)

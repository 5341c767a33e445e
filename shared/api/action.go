// Package api is Liaison's public contract: the wire types, and the table of
// actions from which routes, IAM grants, the client and the OpenAPI document
// are all derived. It imports only the standard library.
//
// A field that is not marked omitzero is required in an input and always
// present in a reply. The inputs of GET and DELETE actions are flat, since
// they travel in the path and the query.
package api

import (
	"reflect"
	"slices"
	"time"
)

// Action is one row of the table, and one Lambda function.
type Action struct {
	// Name is the function's name without the stack's prefix.
	Name    string
	Summary string
	// Method and Path are the HTTP route, if it has one. A {segment} fills the
	// input field of that name. A Raw action may leave Method empty to take
	// every method, and may end Path in {proxy+} to take the rest of the path.
	Method, Path string
	// Also lists further paths that lead to a Raw action.
	Also   []string
	Caller Caller
	Needs  Need
	// Raw marks an action that answers HTTP by itself, not in these JSON types.
	Raw bool
	// Every is how often a scheduled action runs, with an empty input.
	Every time.Duration
	// Timeout and MemoryMB size the function.
	Timeout  time.Duration
	MemoryMB int
	// In and Out are the input and reply types. They are nil if Raw.
	In, Out reflect.Type
}

// Caller says who may invoke an action. Each admits the ones listed before it,
// down to Host.
type Caller int

// The callers of an action.
const (
	// System is the workflow or a schedule. The payload is the bare input.
	System Caller = iota
	// Host is the host product, by direct Invoke only.
	Host
	// Manager is a person with a manage token or a console sign-in.
	Manager
	// Assistant is Chief, by an assistant token or its own IAM policy.
	Assistant
	// Anyone is an action that checks a credential of its own, or needs none.
	Anyone
)

// MayInvoke reports whether Chief's policy, or the host's, covers a direct Invoke
// of a. The host may also bring the audit exports up to date.
func (c Caller) MayInvoke(a *Action) bool {
	return !a.Raw && a.Caller != Anyone && a.Caller >= c || c == Host && a.Needs.Has(Export)
}

// Need is a set of grants. A function gets only those that it declares.
type Need uint32

// The grants. ReadSecrets gives only ciphertext and hashes; Unseal opens them.
const (
	ReadMain Need = 1 << iota
	WriteMain
	ReadSecrets
	WriteSecrets
	ReadAudit
	WriteAudit
	Seal
	Unseal
	StartWorkflow
	WakeWorkflow
	Publish
	// Egress is the way out to apps, through the address guard.
	Egress
	// CallAPI is the way to Liaison's own HTTP API, as any other client.
	CallAPI
	// Export starts exports of the audit table, and reads and writes their bucket.
	Export
	// Sign uses the key that signs export digests.
	Sign
)

// Sets of grants that many actions share.
const (
	// Identify reads who is calling: the token, the workspace and the member.
	Identify = ReadMain | ReadSecrets
	// Change also alters records, with an audit row.
	Change = Identify | WriteMain | WriteSecrets | WriteAudit
	// ReachApp also talks to an app under its sign-in, and renews that sign-in.
	ReachApp = Change | Seal | Unseal | Egress | Publish
	// EndApprovals also cancels approvals, and tells the workflow and the host.
	EndApprovals = Change | WakeWorkflow | Publish
)

// Has reports whether n includes all of want.
func (n Need) Has(want Need) bool { return n&want == want }

// Op is an action whose input and reply types are known to the compiler.
type Op[In, Out any] struct{ *Action }

// Empty is the input or reply of an action that has none.
type Empty struct{}

// Function sizes, unless an action sets its own. The timeout is the longest
// that an HTTP API waits for.
const (
	defaultTimeout  = 29 * time.Second
	defaultMemoryMB = 256
)

var table []*Action

// Actions returns the whole table. Callers must not change its rows.
func Actions() []*Action { return slices.Clone(table) }

func define[In, Out any](a Action) Op[In, Out] {
	a.In, a.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	return Op[In, Out]{add(a)}
}

func defineRaw(a Action) *Action {
	a.Raw = true
	return add(a)
}

func add(a Action) *Action {
	if a.Timeout == 0 {
		a.Timeout = defaultTimeout
	}
	if a.MemoryMB == 0 {
		a.MemoryMB = defaultMemoryMB
	}
	table = append(table, &a)
	return &a
}

// Invocation is the payload of a direct Invoke. IAM has authorised the caller,
// who is trusted to name the workspace and the person.
type Invocation[In any] struct {
	Workspace string `json:"workspace"`
	User      string `json:"user,omitzero"`
	Input     In     `json:"input"`
}

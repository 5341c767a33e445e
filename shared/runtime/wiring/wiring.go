// Package wiring holds the names on which the stack and its functions must
// agree. It imports nothing, so that both can use it.
package wiring

// The environment variables. The stack gives a function only those that go
// with its action's needs.
const (
	BaseURL      = "LIAISON_BASE_URL"
	Prefix       = "LIAISON_PREFIX"
	MainTable    = "LIAISON_MAIN_TABLE"
	SecretsTable = "LIAISON_SECRETS_TABLE"
	AuditTable   = "LIAISON_AUDIT_TABLE"
	Key          = "LIAISON_KEY"
	StateMachine = "LIAISON_STATE_MACHINE"
	EventBus     = "LIAISON_EVENT_BUS"

	// These go to the functions that export the audit table.
	AuditTableARN = "LIAISON_AUDIT_TABLE_ARN"
	Exports       = "LIAISON_EXPORTS"
	ExportDays    = "LIAISON_EXPORT_DAYS"
	SigningKey    = "LIAISON_SIGNING_KEY"

	// TrustOrigins lists, with spaces between, origins that the address guard
	// exempts. It is for tests: the stack never sets it.
	TrustOrigins = "LIAISON_TRUST_ORIGINS"
)

// Resources lists the variables that name a resource of the stack.
var Resources = []string{MainTable, SecretsTable, AuditTable, Key, StateMachine, EventBus}

// The namespace and dimensions of the metrics. Stack holds the prefix, which
// keeps two stacks in one account apart.
const (
	Namespace       = "Liaison"
	StackDimension  = "Stack"
	StatusDimension = "Status"
)

// The metrics that functions embed in their log.
const (
	// Calls counts calls by status, and CallDuration is their milliseconds.
	Calls        = "Calls"
	CallDuration = "CallDuration"
	// UnknownWrites counts writes that were sent and got no usable answer.
	UnknownWrites = "UnknownWrites"
	// Faults counts errors of Liaison's own. A caller gets those as an ordinary
	// reply, so Lambda's Errors metric does not see them.
	Faults = "Faults"
)

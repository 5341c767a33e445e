package api

import "time"

// Actions that export the audit table. They are two so that the function that
// can write exports cannot sign, and the one that signs cannot write exports.
// Both look more often than hourly, since DynamoDB takes minutes to export.
var (
	ExportAudit = define[ExportAuditInput, ExportAuditReply](Action{
		Name: "export-audit", Summary: "Start the next export of the audit table, once an hour.",
		Caller: System, Needs: Export, Every: 10 * time.Minute, Timeout: 9 * time.Minute,
	})
	SealAudit = define[Empty, SealAuditReply](Action{
		Name: "seal-audit", Summary: "Sign the digest of a finished export.",
		Caller: System, Needs: Export | Sign, Every: 10 * time.Minute, Timeout: 9 * time.Minute, MemoryMB: 1024,
	})
)

// ExportAuditInput asks for the next export.
type ExportAuditInput struct {
	// Now starts it without waiting for the hour.
	Now bool `json:"now,omitzero"`
}

// ExportAuditReply describes the export that is waiting to be sealed.
type ExportAuditReply struct {
	// Until is the end of its window, and absent if there is no such export.
	Until time.Time `json:"until,omitzero"`
	// More says that another export could reach further, once this one is sealed.
	More bool `json:"more,omitzero"`
}

// SealAuditReply says where the sealed exports stand.
type SealAuditReply struct {
	// Location is their s3:// address, or their folder on a local server.
	Location string `json:"location"`
	// Until is the end of the last one's window.
	Until time.Time `json:"until,omitzero"`
	// PublicKey verifies their digests. It is PEM.
	PublicKey string `json:"public_key"`
}

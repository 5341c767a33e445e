// Package workflow is the narrow interface to what waits and times an approval.
//
// An execution runs await-decision and waits to be woken, for TimeoutS at most.
// It then runs run-approval until that is done. The approval's row is the
// truth: an execution decides nothing, so running two for one approval is safe.
package workflow

import (
	"context"

	"github.com/liaison/liaison/shared/api"
)

// Workflow is safe for concurrent use, and both methods are safe to repeat.
type Workflow interface {
	// Start begins an execution under a name of at most 80 letters, digits and
	// dashes. A name that has been used is success.
	Start(ctx context.Context, name string, e api.Execution) error
	// Wake ends the wait that the task token belongs to. A wait that has
	// already closed is success.
	Wake(ctx context.Context, taskToken string) error
}

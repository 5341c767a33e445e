// Package export keeps the audit table's exports contiguous, and has them sealed.
//
// One export is under way at a time, and the next starts where the last sealed
// one ended. So there is no schedule to fall behind: after an outage the windows
// are just longer, until they have caught up.
package export

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/ledger"
)

// overdue is long for an export, and within the eight hours for which DynamoDB
// remembers a client token.
const overdue = 6 * time.Hour

// Start is the export-audit function.
func Start() action.Function { return action.Bind(api.ExportAudit, New, (*Service).Start) }

// Seal is the seal-audit function.
func Seal() action.Function { return action.Bind(api.SealAudit, New, (*Service).Seal) }

// Functions lists the package's functions.
func Functions() []action.Function { return []action.Function{Start(), Seal()} }

// Service implements the actions.
type Service struct{ env action.Env }

// New returns the service.
func New(env action.Env) *Service { return &Service{env} }

// Start starts the next export if it is due, and again if it has failed. What an
// operator must hear of is logged as a fault, which raises the alarm.
func (s *Service) Start(ctx context.Context, _ access.Caller, in api.ExportAuditInput) (api.ExportAuditReply, error) {
	var reply api.ExportAuditReply
	head, err := ledger.ReadHead(ctx, s.env.Archive)
	if err != nil {
		return reply, err
	}
	failed, err := s.failed(ctx, head.Request)
	if err != nil {
		return reply, err
	}
	if reply.More = head.Request != nil && !failed; !reply.More {
		window, err := s.next(ctx, head.Last.To)
		onTheHour := window.To.Truncate(time.Hour).After(window.From)
		if err != nil || window.To.IsZero() || !onTheHour && !in.Now && !failed {
			return reply, err
		}
		request := ledger.Request{Window: window, Token: strings.ToLower(rand.Text()), Asked: s.env.Now()}
		if err := head.Ask(ctx, s.env.Archive, request); err != nil {
			return reply, err
		}
		reply.More = window.To.Sub(window.From) == archive.MaxWindow
	}
	request := *head.Request
	reply.Until = request.To
	if request.ID != "" {
		return reply, nil
	}
	if request.ID, err = s.env.Archive.Start(ctx, request.Window, request.Token); err != nil {
		return reply, fmt.Errorf("starting an export: %w", err)
	}
	return reply, head.Ask(ctx, s.env.Archive, request)
}

// failed reports whether a request must be replaced.
func (s *Service) failed(ctx context.Context, r *ledger.Request) (bool, error) {
	if r == nil {
		return false, nil
	}
	late := s.env.Now().Sub(r.Asked) > overdue
	if r.ID == "" {
		return late, nil
	}
	export, err := s.env.Archive.Describe(ctx, r.ID)
	switch {
	case err != nil:
		return false, err
	case export.Failure != "":
		s.env.Fault(ctx, fmt.Errorf("export %s failed, and will be made again: %s", r.ID, export.Failure))
		return true, nil
	case late:
		s.env.Fault(ctx, fmt.Errorf("export %s is still not sealed after %v", r.ID, overdue))
	}
	return false, nil
}

// next returns the longest window that can follow from. Its To is zero if none can yet.
func (s *Service) next(ctx context.Context, from time.Time) (archive.Window, error) {
	to, err := s.env.Archive.Reach(ctx, from)
	if errors.Is(err, archive.ErrTooOld) && !from.IsZero() {
		s.env.Fault(ctx, fmt.Errorf("changes since %s are lost, and a full export follows: %w", from.Format(time.RFC3339), err))
		return s.next(ctx, time.Time{})
	}
	return archive.Window{From: from, To: to}, err
}

// Seal signs the requested export if it is complete.
func (s *Service) Seal(ctx context.Context, _ access.Caller, _ api.Empty) (api.SealAuditReply, error) {
	reply := api.SealAuditReply{Location: s.env.Archive.Location()}
	head, err := ledger.ReadHead(ctx, s.env.Archive)
	if err != nil {
		return reply, err
	}
	faults, err := head.Seal(ctx, s.env.Archive, s.env.Signer)
	if err != nil {
		return reply, err
	}
	if len(faults) > 0 {
		s.env.Fault(ctx, errors.New("audit rows were changed or deleted in the table; run liaison audit verify"), "first", faults[0].Place)
	}
	key, err := s.env.Signer.PublicKey(ctx)
	if err != nil {
		return reply, err
	}
	reply.Until = head.Last.To
	reply.PublicKey, err = ledger.EncodeKey(key)
	return reply, err
}

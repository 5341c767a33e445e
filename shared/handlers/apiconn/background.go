package apiconn

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/due"
)

const (
	imports   due.Queue = "imports"
	importJob due.Kind  = "import"

	// startAfter is when the request that asked for an import must have ended,
	// so that its connection is there to be found.
	startAfter = 35 * time.Second
	// readBudget bounds fetching and reading one document in the background.
	readBudget = 3 * time.Minute

	// fromAddress starts the name of an import that has no stored text.
	fromAddress = "address-"
)

// schedule leaves an import to the background. Pasted text waits as a version
// that no connection points to, which the sweep deletes in time.
func (s *Service) schedule(ctx context.Context, c *connection.Connection, text []byte) (err error) {
	c.Import, c.Problem = fromAddress+store.NewRev(), ""
	if text != nil {
		if c.Import, err = s.book.PutDocs(ctx, *c, string(text)); err != nil {
			return err
		}
	}
	return due.Add(ctx, s.env.Store, due.Job{
		At: s.env.Now().Add(startAfter), Queue: imports, Kind: importJob, Workspace: c.Workspace, ID: c.Handle, Ref: c.Import,
	})
}

// ImportOpenAPI finishes the imports that are waiting.
func (s *Service) ImportOpenAPI(ctx context.Context, _ access.Caller, _ api.Empty) (api.Empty, error) {
	var oneAtATime sync.Mutex // a document can take most of the function's memory
	return api.Empty{}, due.Drain(ctx, s.env.Store, imports, s.env.Now(), func(ctx context.Context, j due.Job) (time.Time, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		err := s.finishImport(ctx, j)
		if errors.Is(err, errOvertaken) || api.CodeOf(err) == api.CodeNotFound {
			err = nil
		}
		return time.Time{}, err
	})
}

var errOvertaken = errors.New("apiconn: the import was replaced, or its connection disconnected")

// finishImport stores a document's operations, or else keeps the old ones and
// says on the connection what went wrong.
func (s *Service) finishImport(ctx context.Context, j due.Job) error {
	c, err := s.book.Get(ctx, j.Workspace, j.ID)
	if err != nil || c.Import != j.Ref {
		return err
	}
	u := &Update{s: s}
	problem := u.readWaiting(ctx, c)
	if api.CodeOf(problem) == api.CodeUnavailable || ctx.Err() != nil {
		return errors.Join(problem, ctx.Err()) // not the document's fault, so try again
	}
	row := api.AuditRow{Workspace: c.Workspace, Connection: c.Handle, Action: api.ImportOpenAPI.Name}
	if problem != nil {
		row.Status, row.Code = api.Failed, api.CodeOf(problem)
	}
	err = s.env.Audit().Change(ctx, row, func() error {
		_, err := s.book.Update(ctx, c, func(c *connection.Connection) (err error) {
			switch {
			case c.Import != j.Ref:
				return errOvertaken
			case problem != nil:
				c.Import, c.Problem = "", api.AsError(problem).Message
			default:
				_, err = u.Apply(ctx, c)
			}
			return err
		})
		return err
	})
	if err == nil {
		upkeep.After(ctx, s.env, c)
	}
	return err
}

func (u *Update) readWaiting(ctx context.Context, c connection.Connection) error {
	creds, err := u.s.book.Credentials(ctx, c)
	if err != nil {
		return err
	}
	var text []byte
	if !strings.HasPrefix(c.Import, fromAddress) {
		c.Docs = c.Import
		pasted, err := u.s.book.Docs(ctx, c)
		if errors.Is(err, store.ErrNotFound) {
			return invalid("The OpenAPI document could not be imported in time. Give it again.")
		} else if err != nil {
			return err
		}
		text = []byte(pasted)
	}
	ctx, cancel := context.WithTimeout(ctx, readBudget)
	defer cancel()
	if err = u.read(ctx, creds, text); err != nil && ctx.Err() != nil {
		return api.Errorf(api.CodeTimeout, "The OpenAPI document could not be fetched and read within %.0f minutes.", readBudget.Minutes())
	}
	return err
}

package connection

import (
	"context"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/search"
	"github.com/liaison/liaison/shared/records/access"
)

// NoSuch is the answer for a handle that p cannot use, with the nearest that they can.
func (b *Book) NoSuch(ctx context.Context, p access.Person, handle string) error {
	all, err := b.All(ctx, p.Workspace.ID)
	if err != nil {
		return err
	}
	var usable []string
	for _, c := range all {
		if p.Can(c.Sharing).Use {
			usable = append(usable, c.Handle)
		}
	}
	return suggest(access.NoConnection(handle), handle, usable)
}

// NoSuchTool is the answer for a name that is not in c's list, with the nearest that are.
func (b *Book) NoSuchTool(ctx context.Context, c Connection, name string) error {
	index, err := b.Index(ctx, c)
	if err != nil {
		return err
	}
	return suggest(api.Errorf(api.CodeNotFound, "The connection %q has no tool %.80q.", c.Handle, name), name, index.Names())
}

func suggest(err *api.Error, wrong string, names []string) error {
	if nearest := search.Nearest(wrong, names); len(nearest) > 0 {
		err.Message += " The nearest: " + strings.Join(nearest, ", ") + "."
	}
	return err
}

package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
)

// people is a workspace's members, in the order of their names.
type people struct {
	All   []api.Member
	names map[string]string
}

func (v *visit) people() (people, error) {
	members, err := collect(func(next string) ([]api.Member, string, error) {
		list, err := ask(v, api.ListMembers, api.PageInput{Next: next})
		return list.Members, list.Next, err
	})
	p := people{All: members, names: make(map[string]string, len(members))}
	for _, m := range members {
		p.names[m.ID] = memberName(m)
	}
	slices.SortStableFunc(p.All, func(a, b api.Member) int { return alphabetical(memberName(a), memberName(b)) })
	return p, err
}

// Name is a member's name, or the id of someone who is no longer one.
func (p people) Name(id string) string { return cmp.Or(p.names[id], id) }

func alphabetical(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

package apiconn

import (
	"context"
	"fmt"
	"slices"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// SetAccessRules replaces an API's rules.
func (s *Service) SetAccessRules(ctx context.Context, caller access.Caller, in api.SetAccessRulesInput) (api.AccessRules, error) {
	p, c, err := s.editAPI(ctx, caller, in.Handle)
	if err != nil {
		return api.AccessRules{}, err
	}
	if len(in.Rules) > api.MaxAccessRules {
		return api.AccessRules{}, api.Errorf(api.CodeLimitReached, "A connection can have %d rules at most.", api.MaxAccessRules)
	}
	row := c.Row(p, api.SetAccessRules.Action)
	row.Detail = fmt.Sprintf("rules=%d", len(in.Rules))
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		c, err = s.book.Update(ctx, c, func(c *connection.Connection) (err error) {
			c.Rules, err = signRules(p, c.Rules, in.Rules)
			return err
		})
		return err
	})
	if err != nil {
		return api.AccessRules{}, err
	}
	upkeep.After(ctx, s.env, c)
	return api.AccessRules{Rules: c.Rules}, nil
}

// signRules checks rules, and puts p's name to the new ones. One that was there
// already keeps the name of whoever set it.
func signRules(p access.Person, old, given []api.AccessRule) ([]api.AccessRule, error) {
	var rules []api.AccessRule
	for _, rule := range given {
		rule, err := restclient.CheckRule(rule)
		if err != nil {
			return nil, err
		}
		same := func(r api.AccessRule) bool { return r.Method == rule.Method && r.Path == rule.Path }
		if slices.ContainsFunc(rules, same) {
			return nil, invalid("There are two rules for %s %q. Keep one.", rule.Method, rule.Path)
		}
		if i := slices.IndexFunc(old, same); i >= 0 && old[i].Access == rule.Access {
			rules = append(rules, old[i])
			continue
		}
		if rule.Access == api.ReadOnly && restclient.DefaultAccess(rule.Method) != api.ReadOnly {
			if err := p.MayAdminister("let a write run without approval"); err != nil {
				return nil, err
			}
		}
		rule.SetBy, rule.SetByName = p.ID, p.Name
		rules = append(rules, rule)
	}
	return rules, nil
}

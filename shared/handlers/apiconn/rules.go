package apiconn

import (
	"context"
	"net/url"
	"slices"
	"strings"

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
	rules, err := signRules(p, c, in.Rules)
	if err != nil {
		return api.AccessRules{}, err
	}
	was := c.Rules
	change := func() (err error) {
		c, err = s.book.Update(ctx, c, func(next *connection.Connection) error {
			if !slices.Equal(next.Rules, was) {
				return api.Errorf(api.CodeConflict, "Someone else has just changed the rules, so nothing was changed. Look at them again.")
			}
			next.Rules = rules
			return nil
		})
		return err
	}
	for _, row := range ruleRows(c.Row(p, api.SetAccessRules.Action), was, rules) {
		inner := change
		change = func() error { return s.env.Audit().Change(ctx, row, inner) }
	}
	err = change()
	if err != nil {
		return api.AccessRules{}, err
	}
	upkeep.After(ctx, s.env, c)
	return api.AccessRules{Rules: c.Rules}, nil
}

// ruleRows gives each rule that is set or deleted an audit row of its own.
func ruleRows(row api.AuditRow, was, now []api.AccessRule) (rows []api.AuditRow) {
	add := func(detail string, rules, others []api.AccessRule) {
		for _, r := range rules {
			if !slices.Contains(others, r) {
				row.Tool, row.Access, row.Detail = r.Method+" "+r.Path, r.Access, detail
				rows = append(rows, row)
			}
		}
	}
	add("rule=set", now, was)
	add("rule=deleted", was, now)
	return rows
}

// signRules checks rules, and puts p's name to the new ones. One that was there
// already keeps the name of whoever set it.
func signRules(p access.Person, c connection.Connection, given []api.AccessRule) ([]api.AccessRule, error) {
	old := c.Rules
	// Even a new rule can make an exception to another's.
	if slices.ContainsFunc(old, func(r api.AccessRule) bool { return r.SetBy != p.ID }) {
		if err := p.MayAdminister("change rules once an admin has set one"); err != nil {
			return nil, err
		}
	}
	base, err := url.Parse(c.URL)
	if err != nil {
		return nil, err
	}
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
		if prefix := strings.TrimRight(base.Path, "/"); prefix != "" && strings.HasPrefix(rule.Path+"/", prefix+"/") {
			return nil, invalid("The rule for %.80q starts with the base URL's own path, so it would miss its requests. Leave %.80q out.", rule.Path, prefix)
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

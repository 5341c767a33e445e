//go:build interop

package stack_test

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// policy is the part of IAM's language that the stack's identity policies use.
type policy struct {
	Statement []statement
}

type statement struct {
	Effect           string
	Action, Resource oneOrMany
}

type oneOrMany []string

func (l *oneOrMany) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*l = oneOrMany{decode[string](data)}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(l))
}

func (l oneOrMany) matches(name string) bool {
	return slices.ContainsFunc(l, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
	})
}

// effects lists what the statements that match a request say.
func (p policy) effects(action, resource string) []string {
	var effects []string
	for _, s := range p.Statement {
		if s.Action.matches(action) && s.Resource.matches(resource) {
			effects = append(effects, s.Effect)
		}
	}
	return effects
}

func (p policy) allows(action, resource string) bool {
	effects := p.effects(action, resource)
	return slices.Contains(effects, "Allow") && !slices.Contains(effects, "Deny")
}

// actionsOn lists the actions that the policy names for a resource, sorted.
func (p policy) actionsOn(resource string) []string {
	var actions []string
	for _, s := range p.Statement {
		if s.Resource.matches(resource) {
			actions = append(actions, s.Action...)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// role returns all that the role behind a reference may do.
func (tp *template) role(reference string) policy {
	var all policy
	type role struct {
		Policies []struct{ PolicyDocument policy }
	}
	for _, inline := range resolved[role](tp, tp.Resources[id(reference)].Properties).Policies {
		all.Statement = append(all.Statement, inline.PolicyDocument.Statement...)
	}
	return all
}

// managedPolicy returns the policy that an output names.
func (tp *template) managedPolicy(output string) policy {
	return resolved[struct{ PolicyDocument policy }](tp, tp.Resources[id(tp.output(output))].Properties).PolicyDocument
}

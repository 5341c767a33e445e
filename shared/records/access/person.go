package access

import (
	"slices"

	"github.com/liaison/liaison/shared/api"
)

// Person is a proven caller. A method that returns an error gives the reason
// for a refusal, in words fit to show.
type Person struct {
	Member
	Workspace Workspace
	// Token and Scope are those of the token in use. Both are empty in a direct Invoke.
	Token string
	Scope api.TokenScope
}

// Sharing is what the rules need to know of a connection.
type Sharing struct {
	Scope api.Scope `json:"scope"`
	// Owner is empty once the connection has passed to the admins.
	Owner   string   `json:"owner,omitzero"`
	Members []string `json:"members,omitzero"`
	// ByMember says that it was added as a member's personal connection.
	ByMember bool `json:"by_member,omitzero"`
}

// Known reports whether the workspace and the person's id can go in an audit row.
func (p Person) Known() bool { return p.Workspace.ID != "" }

// Present reports whether a person is at the controls, in the console or with a
// manage token. Otherwise the reader may be a model: a direct Invoke does not
// say whether it comes from Chief.
func (p Person) Present() bool { return p.Scope == api.TokenManage || p.Scope == scopeSession }

// InConsole reports whether the token in use is a console sign-in.
func (p Person) InConsole() bool { return p.Scope == scopeSession }

// Row begins the audit row of something that the person does.
func (p Person) Row(a *api.Action) api.AuditRow {
	return api.AuditRow{Workspace: p.Workspace.ID, Action: a.Name, User: p.ID, Token: p.Token}
}

// Rights is what the person's role allows, whatever the plan.
func (p Person) Rights() api.Rights {
	admin := p.Role == api.RoleOwner || p.Role == api.RoleAdmin
	agents := p.Role == api.RoleMember && slices.Contains(p.Capabilities, api.ManageAgents)
	return api.Rights{
		SeeConnections: admin || p.Role == api.RoleMember,
		Call:           admin || agents,
		AddConnections: admin || agents && p.Workspace.PersonalConnections,
		Administer:     admin,
	}
}

// Active says whether Liaison works in the workspace.
func (w Workspace) Active() error {
	plans := w.Plan.Values()
	switch {
	case slices.Index(plans, string(w.Plan)) < slices.Index(plans, string(api.PlanPro)):
		return api.Errorf(api.CodePlanRequired, "Outside apps need the Pro plan or higher, and this workspace is on the %s plan.", w.Plan)
	case !w.Enabled:
		return api.Errorf(api.CodeNotEnabled, "Outside apps are not enabled for this workspace yet.")
	}
	return nil
}

// MayAdminister says whether the person may do what only admins may, which
// completes the sentence "Only an owner or admin can ...".
func (p Person) MayAdminister(what string) error {
	if !p.Rights().Administer {
		return api.Errorf(api.CodeForbidden, "Only an owner or admin can %s.", what)
	}
	return nil
}

// MayCall says whether Chief may call apps for the person at all.
func (p Person) MayCall() error {
	if !p.Rights().Call {
		return api.Errorf(api.CodeForbidden, "Chief can call outside apps only for owners, admins and members with the manage_agents capability.")
	}
	return p.Workspace.Active()
}

// MayAdd says whether the person may add a connection of a scope.
func (p Person) MayAdd(scope api.Scope) error {
	switch r := p.Rights(); {
	case !r.Call:
		return p.MayAdminister("add a connection")
	case !r.AddConnections:
		return api.Errorf(api.CodeForbidden, "This workspace does not allow personal connections. Ask an admin to add the app.")
	case !r.Administer && scope != api.ScopePersonal:
		return p.MayAdminister("add a connection that is not personal")
	}
	return p.Workspace.Active()
}

// MayShare says whether the person may give a scope to a connection that they
// may edit.
func (p Person) MayShare(s Sharing, scope api.Scope) error {
	switch {
	case scope == api.ScopeWorkspace:
		return p.MayAdminister("give the whole workspace the use of a connection")
	case scope == api.ScopePersonal && s.Owner != p.ID:
		return api.Errorf(api.CodeForbidden, "Only the person who added a connection can make it personal.")
	}
	return nil
}

// DefaultScope is the scope of a connection that the person adds without naming one.
func (p Person) DefaultScope() api.Scope {
	if p.Rights().Administer {
		return api.ScopeWorkspace
	}
	return api.ScopePersonal
}

// Can is what the person may do with a connection. If it is the zero value, the
// connection does not exist as far as they can tell.
func (p Person) Can(s Sharing) api.Can {
	r, own := p.Rights(), s.Owner == p.ID
	personal := s.Scope == api.ScopePersonal
	use := r.SeeConnections && (s.Scope == api.ScopeWorkspace || own ||
		s.Scope == api.ScopeShared && (slices.Contains(s.Members, p.ID) || s.Owner == "" && r.Administer))
	// Sharing a member's own connection does not take it out of the workspace's say.
	barred := personal && !r.AddConnections ||
		s.Scope == api.ScopeShared && s.ByMember && s.Owner != "" && !p.Workspace.PersonalConnections
	can := api.Can{Use: use, Call: use && r.Call && !barred}
	if p.Scope != api.TokenAssistant {
		// A member keeps control of a personal connection that they have shared.
		theirs := own && s.Scope != api.ScopeWorkspace
		can.Edit = r.Administer && !personal || theirs && r.AddConnections
		// They can take their sign-in back even once personal ones are switched off.
		can.Remove = r.Administer || theirs && r.Call
	}
	return can
}

// MaySee says whether a connection exists as far as the person can tell.
func (p Person) MaySee(handle string, s Sharing) error {
	if p.Can(s) == (api.Can{}) {
		return NoConnection(handle)
	}
	return nil
}

// MayUse says whether Chief may call a connection for the person.
func (p Person) MayUse(handle string, s Sharing) error {
	if err := p.MayCall(); err != nil {
		return err
	}
	switch can := p.Can(s); {
	case !can.Use:
		return NoConnection(handle)
	case !can.Call:
		return api.Errorf(api.CodeForbidden, "This workspace no longer allows personal connections.")
	}
	return nil
}

// MayEdit says whether the person may refresh, share, reconnect or otherwise
// change a connection.
func (p Person) MayEdit(handle string, s Sharing) error {
	can := p.Can(s)
	if err := refusal(handle, can, can.Edit); err != nil {
		return err
	}
	return p.Workspace.Active()
}

// MayRemove says whether the person may disconnect or remove a connection,
// which works on any plan.
func (p Person) MayRemove(handle string, s Sharing) error {
	can := p.Can(s)
	return refusal(handle, can, can.Remove)
}

func refusal(handle string, can api.Can, allowed bool) error {
	switch {
	case allowed:
		return nil
	case can == api.Can{}:
		return NoConnection(handle)
	case can.Remove && !can.Use:
		return api.Errorf(api.CodeForbidden, "This is another person's personal connection. You can disconnect or remove it, but not change it.")
	}
	return api.Errorf(api.CodeForbidden, "Only an owner or admin can change this connection.")
}

// NoConnection is the one answer for a connection that is missing or out of scope.
func NoConnection(handle string) *api.Error {
	return api.Errorf(api.CodeNotFound, "There is no connection %.64q that you can use.", handle)
}

// Petition is what the rules need to know of an approval.
type Petition struct {
	// User is who asked.
	User string `json:"user"`
	// Personal says that it is on their personal connection.
	Personal bool `json:"personal,omitzero"`
}

// SeesAllApprovals reports whether the person sees more than their own approvals.
func (p Person) SeesAllApprovals() bool {
	return p.Rights().Administer && p.Scope != api.TokenAssistant
}

// Sees reports whether an approval exists as far as the person can tell.
func (p Person) Sees(a Petition) bool {
	return a.User == p.ID && p.Rights().SeeConnections || p.SeesAllApprovals() && !a.Personal
}

// MayDecide says whether the person may decide an approval that they see.
func (p Person) MayDecide(a Petition) error {
	if p.Scope == api.TokenAssistant || !p.Sees(a) || !p.Rights().Call {
		return api.Errorf(api.CodeForbidden, "Only an owner, an admin, or the member with manage_agents who asked can decide this.")
	}
	return nil
}

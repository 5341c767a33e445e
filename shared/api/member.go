package api

import (
	"cmp"
	"time"
)

// Actions on workspaces and members. The host owns both.
var (
	PutWorkspace = define[PutWorkspaceInput, WorkspaceReply](Action{
		Name: "put-workspace", Summary: "Create a workspace or replace its settings.",
		Caller: Host, Needs: ReadMain | WriteMain | WriteAudit,
	})
	RemoveWorkspace = define[Empty, Empty](Action{
		Name: "remove-workspace", Summary: "Delete a workspace and all but its audit rows.",
		Caller: Host, Needs: EndApprovals, Timeout: 5 * time.Minute,
	})
	PutMember = define[Member, MemberReply](Action{
		Name: "put-member", Summary: "Add a member or replace their role and details.",
		Caller: Host, Needs: ReadMain | WriteMain | WriteAudit,
	})
	RemoveMember = define[IDInput, Empty](Action{
		Name: "remove-member", Summary: "Remove a member with their tokens, personal connections and sign-ins.",
		Caller: Host, Needs: EndApprovals, Timeout: 5 * time.Minute,
	})
	ListMembers = define[PageInput, ListMembersReply](Action{
		Name: "list-members", Summary: "List the workspace's members.",
		Method: "GET", Path: "/v1/members", Caller: Manager, Needs: Identify,
	})
	GetMe = define[Empty, Me](Action{
		Name: "get-me", Summary: "Say who is calling and what they may do.",
		Method: "GET", Path: "/v1/me", Caller: Assistant, Needs: Identify,
	})
)

// Plan is what a workspace pays for. Liaison works from PlanPro up.
type Plan string

// The plans, lowest first.
const (
	PlanFree       Plan = "free"
	PlanStarter    Plan = "starter"
	PlanPro        Plan = "pro"
	PlanBusiness   Plan = "business"
	PlanEnterprise Plan = "enterprise"
)

// Values lists the plans, lowest first. An input type with a Values method
// accepts nothing else.
func (Plan) Values() []string { return []string{"free", "starter", "pro", "business", "enterprise"} }

// Role is a member's standing in a workspace.
type Role string

// The roles.
const (
	RoleOwner  Role = "owner"
	RoleAdmin  Role = "admin"
	RoleMember Role = "member"
	RoleGuest  Role = "guest"
)

// Values lists the roles.
func (Role) Values() []string { return []string{"owner", "admin", "member", "guest"} }

// ManageAgents is the capability that lets a member have Chief call apps.
const ManageAgents = "manage_agents"

// IDInput names a member, a token or an approval.
type IDInput struct {
	ID string `json:"id"`
}

// PageInput asks for one page of a list.
type PageInput struct {
	// Next is the previous reply's next.
	Next  string `json:"next,omitzero"`
	Limit int    `json:"limit,omitzero"`
}

// Size is how many items the page holds: usual if no limit is given, and never
// more than most.
func (p PageInput) Size(usual, most int) (int, error) {
	if p.Limit < 0 {
		return 0, Errorf(CodeInvalid, `"limit" must be from 1 to %d.`, most)
	}
	return min(cmp.Or(p.Limit, usual), most), nil
}

// PutWorkspaceInput is the whole of a workspace's settings.
type PutWorkspaceInput struct {
	Name    string `json:"name,omitzero"`
	Plan    Plan   `json:"plan"`
	Enabled bool   `json:"enabled,omitzero"`
	// PersonalConnections lets members with manage_agents add their own.
	PersonalConnections bool `json:"personal_connections,omitzero"`
	// SignInURL is where the console sends signed-out visitors.
	SignInURL string `json:"sign_in_url,omitzero"`
}

// Workspace is a workspace and its settings.
type Workspace struct {
	ID string `json:"id"`
	PutWorkspaceInput
}

// WorkspaceReply is a workspace as stored.
type WorkspaceReply struct {
	Workspace Workspace `json:"workspace"`
}

// Member is a person in a workspace.
type Member struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitzero"`
	Email string `json:"email,omitzero"`
	Role  Role   `json:"role"`
	// Capabilities are the host's own; Liaison heeds only manage_agents.
	Capabilities []string `json:"capabilities,omitzero"`
}

// MemberReply is a member as stored.
type MemberReply struct {
	Member Member `json:"member"`
}

// ListMembersReply is a page of members, by id.
type ListMembersReply struct {
	Members []Member `json:"members"`
	Next    string   `json:"next,omitzero"`
}

// Me is the caller.
type Me struct {
	Workspace Workspace `json:"workspace"`
	Member    Member    `json:"member"`
	// Unavailable says why Liaison does not work in this workspace, if so.
	Unavailable *Error `json:"unavailable,omitzero"`
	Can         Rights `json:"can"`
	// Token is the id of the token or console sign-in in use, if any.
	Token string `json:"token,omitzero"`
}

// Rights is what a person's role allows, whatever the plan.
type Rights struct {
	SeeConnections bool `json:"see_connections"`
	Call           bool `json:"call"`
	// AddConnections is true for personal ones alone unless Administer is.
	AddConnections bool `json:"add_connections"`
	// Administer covers all connections and approvals, and the audit log.
	Administer bool `json:"administer"`
}

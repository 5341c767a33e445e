package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// A token reads lia_WORKSPACE.USER.ID.SECRET, the first two in base64. Its row
// holds only a hash, and is in the secrets table so that restoring a backup
// cannot bring back a revoked one.
const tokenPrefix = "lia_"

// Console sign-ins and the links that lead to them are tokens too.
const (
	scopeSession api.TokenScope = "session"
	scopeLink    api.TokenScope = "link"

	sessionLife = 12 * time.Hour
	linkLife    = 15 * time.Minute
)

type bearer struct {
	id   string
	hash [sha256.Size]byte
}

type token struct {
	api.TokenInfo
	Hash []byte `json:"hash"`
	Term string `json:"term"`
	// Next is the path that a link opens.
	Next string `json:"next,omitzero"`
}

func tokenKey(workspace string, userAndID ...string) store.Key {
	return store.In(store.Secrets, workspace, append([]string{"token"}, userAndID...)...)
}

func errBadToken() error {
	return api.Errorf(api.CodeUnauthenticated, "This token is not valid: it is mistyped, has expired or was revoked. Sign in again, or create a new one.")
}

func parseToken(text string) (Caller, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Caller{}, api.Errorf(api.CodeUnauthenticated, "A token is required. Send it as \"Authorization: Bearer TOKEN\".")
	}
	rest, ok := strings.CutPrefix(text, tokenPrefix)
	parts := strings.SplitN(rest, ".", 4)
	if !ok || len(parts) != 4 || parts[2] == "" {
		return Caller{}, errBadToken()
	}
	workspace, err1 := base64.RawURLEncoding.DecodeString(parts[0])
	user, err2 := base64.RawURLEncoding.DecodeString(parts[1])
	c := Caller{Workspace: string(workspace), User: string(user), bearer: bearer{id: parts[2], hash: sha256.Sum256([]byte(text))}}
	if errors.Join(err1, err2, CheckID("", c.Workspace), CheckID("", c.User), CheckID("", c.bearer.id)) != nil {
		return Caller{}, errBadToken()
	}
	return c, nil
}

// open returns the token in row if the caller holds it and it is live.
func (d Directory) open(c Caller, row store.Item) (token, error) {
	t, err := store.Decode[token](row)
	if err != nil && row.Exists() {
		return t, err
	}
	if subtle.ConstantTimeCompare(t.Hash, c.bearer.hash[:]) != 1 || !d.Now().Before(t.ExpiresAt) {
		return t, errBadToken()
	}
	return t, nil
}

// NewTokenID returns an id for IssueToken or IssueSession. The caller picks it
// first, so that the audit row can name it before the token exists.
func NewTokenID() string { return strings.ToLower(rand.Text()[:12]) }

func (d Directory) issue(ctx context.Context, p Person, t token, life time.Duration) (api.CreateTokenReply, error) {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	text := tokenPrefix + strings.Join([]string{encode(p.Workspace.ID), encode(p.ID), t.ID, rand.Text()}, ".")
	hash := sha256.Sum256([]byte(text))
	t.User, t.Term, t.Hash = p.ID, p.Term, hash[:]
	t.CreatedAt = d.Now().UTC().Truncate(time.Millisecond)
	t.ExpiresAt = t.CreatedAt.Add(life)
	row, err := store.Encode(tokenKey(p.Workspace.ID, p.ID, t.ID), t)
	if err != nil {
		return api.CreateTokenReply{}, err
	}
	row.Expires = t.ExpiresAt
	return api.CreateTokenReply{Token: api.Secret(text), TokenInfo: t.TokenInfo}, d.Store.Put(ctx, row, store.IfAbsent)
}

// IssueToken makes a token for p.
func (d Directory) IssueToken(ctx context.Context, p Person, id, name string, scope api.TokenScope, life time.Duration) (api.CreateTokenReply, error) {
	return d.issue(ctx, p, token{TokenInfo: api.TokenInfo{ID: id, Name: name, Scope: scope}}, life)
}

// IssueSession signs p in to the console.
func (d Directory) IssueSession(ctx context.Context, p Person, id string) (api.Session, error) {
	made, err := d.IssueToken(ctx, p, id, "", scopeSession, sessionLife)
	return api.Session{Token: made.Token, ExpiresAt: made.ExpiresAt, Next: api.ConsolePath}, err
}

// IssueLink makes the one-use code of a sign-in link that opens next as p.
func (d Directory) IssueLink(ctx context.Context, p Person, next string) (api.CreateTokenReply, error) {
	return d.issue(ctx, p, token{TokenInfo: api.TokenInfo{ID: NewTokenID(), Scope: scopeLink}, Next: next}, linkLife)
}

// RedeemLink uses up a link's code, and returns its person and the path to open.
func (d Directory) RedeemLink(ctx context.Context, code api.Secret) (Person, string, error) {
	spent := api.Errorf(api.CodeUnauthenticated, "This sign-in link has been used or has expired. Ask for a new one.")
	c, err := parseToken(string(code))
	if err != nil {
		return Person{}, "", spent
	}
	p, rows, err := d.Person(ctx, c.Workspace, c.User, tokenKey(c.Workspace, c.User, c.bearer.id))
	if api.CodeOf(err) == api.CodeUnavailable {
		return Person{}, "", err
	}
	t, tokenErr := d.open(c, rows[0])
	if err != nil || tokenErr != nil || t.Scope != scopeLink || t.Term != p.Term {
		return Person{}, "", spent
	}
	err = d.Store.Delete(ctx, rows[0].Key, store.IfRev(rows[0].Rev))
	if errors.Is(err, store.ErrConflict) {
		return Person{}, "", spent
	}
	return p, t.Next, err
}

// Tokens lists a member's live tokens, oldest first, without console sign-ins.
func (d Directory) Tokens(ctx context.Context, workspace, user string) ([]api.TokenInfo, error) {
	all, err := store.All[token](ctx, d.Store, store.Under(tokenKey(workspace, user)))
	live := []api.TokenInfo{}
	for _, t := range all {
		if t.Scope != scopeSession && t.Scope != scopeLink && d.Now().Before(t.ExpiresAt) {
			live = append(live, t.TokenInfo)
		}
	}
	slices.SortFunc(live, func(a, b api.TokenInfo) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return live, err
}

// HasToken reports whether a member has a token or console sign-in of that id.
func (d Directory) HasToken(ctx context.Context, workspace, user, id string) (bool, error) {
	row, err := store.Find(ctx, d.Store, tokenKey(workspace, user, id))
	return row.Exists(), err
}

// RevokeToken deletes a token or console sign-in.
func (d Directory) RevokeToken(ctx context.Context, workspace, user, id string) error {
	return d.Store.Delete(ctx, tokenKey(workspace, user, id), store.Always)
}

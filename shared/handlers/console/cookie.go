package console

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
)

// cookie is one of the console's cookies. Each is named after the session's, so
// that over https all have the prefix that stops a sibling host planting one.
type cookie struct {
	suffix   string
	lifetime time.Duration
}

var (
	sessionCookie = cookie{}
	// workspaceCookie outlives the session, to know where to sign in again.
	workspaceCookie = cookie{"-workspace", 365 * 24 * time.Hour}
	// returnCookie holds the page that was asked for, while its visitor signs in.
	returnCookie = cookie{"-return", 15 * time.Minute}
	oidcCookie   = cookie{"-oidc", 15 * time.Minute}
	flashCookie  = cookie{"-flash", time.Minute}
)

func (v *visit) setCookie(c cookie, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // it is Secure wherever the address is https
		Name: api.SessionCookie(v.env.BaseURL) + c.suffix, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: strings.HasPrefix(v.env.BaseURL, "https://"),
		// Strict would be dropped on the way back from an app or a provider.
		SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) readCookie(c cookie) string {
	found, err := v.r.Cookie(api.SessionCookie(v.env.BaseURL) + c.suffix)
	if err != nil {
		return ""
	}
	return found.Value
}

func (v *visit) token() string { return v.readCookie(sessionCookie) }

func (v *visit) remember(c cookie, values url.Values) { v.setCookie(c, values.Encode(), c.lifetime) }

func (v *visit) forget(c cookie) { v.setCookie(c, "", -time.Second) }

// recall reads what remember kept. A damaged cookie is as good as none.
func (v *visit) recall(c cookie) url.Values {
	values, _ := url.ParseQuery(v.readCookie(c))
	return values
}

// take is recall for what is used once.
func (v *visit) take(c cookie) url.Values {
	values := v.recall(c)
	if len(values) > 0 {
		v.forget(c)
	}
	return values
}

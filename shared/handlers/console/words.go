package console

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/liaison/liaison/shared/api"
)

// tone is the class that colours something, and the name of its icon.
type tone string

const (
	plain tone = "plain"
	good  tone = "good"
	info  tone = "info"
	warn  tone = "warn"
	bad   tone = "bad"
)

// badge is how one of the API's fixed words is shown.
type badge struct {
	Label string
	Tone  tone
	Icon  string
}

// badges is keyed by the typed constants, so equal words of two types differ.
var badges = map[any]badge{
	api.Connected:    {"Connected", good, ""},
	api.NeedsSignIn:  {"Needs sign-in", warn, ""},
	api.Disconnected: {"Disconnected", plain, ""},

	api.ReadOnly:      {"Read-only", good, "eye"},
	api.NeedsApproval: {"Needs approval", warn, "shield"},
	api.Off:           {"Off", plain, "lock"},

	api.Succeeded:       {"Succeeded", good, ""},
	api.Failed:          {"Failed", bad, ""},
	api.NeedsInput:      {"Needs input", info, ""},
	api.PendingApproval: {"Sent for approval", info, ""},
	api.Approved:        {"Approved", good, ""},
	api.Running:         {"Running", info, ""},
	api.Denied:          {"Denied", plain, ""},
	api.Expired:         {"Expired", plain, ""},
	api.Cancelled:       {"Cancelled", plain, ""},
	api.Refused:         {"Refused", plain, ""},
	api.NotSent:         {"Not sent", bad, ""},
	api.Unknown:         {"Unknown", warn, ""},
	api.Allowed:         {"Allowed", good, ""},

	api.TypeMCP: {"MCP app", plain, ""},
	api.TypeAPI: {"API", plain, ""},
}

// badgeOf spells any word that has no entry as a label: "add-connection" is
// "Add connection".
func badgeOf(word any) badge {
	if b, ok := badges[word]; ok {
		return b
	}
	label := strings.NewReplacer("-", " ", "_", " ").Replace(fmt.Sprint(word))
	if label != "" {
		label = strings.ToUpper(label[:1]) + label[1:]
	}
	return badge{Label: label, Tone: plain}
}

// deeds names the actions whose own names are for programs.
var deeds = map[string]string{
	api.PutWorkspace.Name: "Set up workspace", api.PutMember.Name: "Add or change member", api.PutCredential.Name: "Save credential",
	api.RedeemSignInLink.Name: "Sign in to console", api.FinishOIDC.Name: "Sign in to console", api.CreateSignInLink.Name: "Create console link",
	api.StartSignIn.Name: "Start sign-in to app", api.OAuthCallback.Name: "Sign in to app", api.SetOAuth.Name: "Change OAuth settings",
	api.UpdateAPI.Name: "Change API settings", api.ImportOpenAPI.Name: "Import OpenAPI document", api.PutIdentityProvider.Name: "Set up single sign-on",
	api.DecideApproval.Name: "Decision", api.GuardChange.Name: "Change to the workspace’s data",
}

func deed(action string) string { return cmp.Or(deeds[action], badgeOf(action).Label) }

func errorTitle(code api.Code) string {
	switch code {
	case api.CodeNotFound:
		return "Not found"
	case api.CodeForbidden:
		return "You can’t do that here"
	case api.CodePlanRequired, api.CodeNotEnabled:
		return "Not available in this workspace"
	case api.CodeUnauthenticated:
		return "You are not signed in"
	default:
		return "That didn’t work"
	}
}

// tile stands in for a logo or a portrait, which would have to be fetched.
type tile struct {
	Letter string
	Hue    uint32
}

func tileOf(name string) tile {
	const hues = 6
	t := tile{Letter: "?", Hue: crc32.ChecksumIEEE([]byte(name)) % hues}
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			t.Letter = string(unicode.ToUpper(r))
			break
		}
	}
	return t
}

// moment is a time in UTC, and how the script should say it in local time.
type moment struct{ Machine, Text, Style string }

// when's style is day, minute, second, left for a countdown, or date for a day
// that stays in UTC.
func when(style string, t time.Time) moment {
	layout := "Jan 2, 15:04 UTC"
	switch style {
	case "day":
		layout = "Jan 2, 2006"
	case "date":
		layout = "Jan 2"
	case "second":
		layout = "Jan 2, 15:04:05 UTC"
	case "left":
		layout = "until Jan 2, 15:04 UTC"
	}
	return moment{t.UTC().Format(time.RFC3339), t.UTC().Format(layout), style}
}

// number groups the digits of a count in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// count is "1 tool" or "2,000 tools".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func workspaceName(w api.Workspace) string { return cmp.Or(w.Name, w.ID) }

func memberName(m api.Member) string { return cmp.Or(m.Name, m.Email, m.ID) }

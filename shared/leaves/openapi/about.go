package openapi

import (
	"fmt"
	"slices"
	"strings"
)

// about returns the document's introduction, and its ways to sign in.
func (r *reader) about() string {
	info := asObject(r.root.get("info"))
	parts := []string{
		clip(strings.TrimSpace(info.text("title")+" "+info.text("version")), maxSummaryBytes),
		clip(info.text("description"), maxAboutBytes),
	}
	var ways []string
	schemes := r.root.get("securityDefinitions")
	if n, err := r.lookup("#/components/securitySchemes"); err == nil {
		schemes = n.raw
	}
	for _, m := range members(schemes) {
		if way := signIn(asObject(m.value)); way != "" && len(ways) < 8 && !slices.Contains(ways, way) {
			ways = append(ways, way)
		}
	}
	if ways != nil {
		parts = append(parts, "Signs in with "+strings.Join(ways, ", or ")+".")
	}
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n\n")
}

func signIn(scheme object) string {
	switch scheme.text("type") {
	case "apiKey":
		return fmt.Sprintf("a key in the %.10s %.80s", scheme.text("in"), scheme.text("name"))
	case "http":
		return fmt.Sprintf("HTTP %.20s authentication", strings.ToLower(scheme.text("scheme")))
	case "basic":
		return "HTTP basic authentication"
	case "oauth2", "openIdConnect":
		return "OAuth"
	}
	return ""
}

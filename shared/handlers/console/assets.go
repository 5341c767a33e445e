package console

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

//go:embed assets templates
var files embed.FS

// asset is the embedded files of one extension, joined in the order of their names.
type asset struct {
	kind string
	body []byte
	// version changes with the body, so a browser may keep each one for good.
	version string
}

var assets = sync.OnceValue(func() map[string]asset {
	return map[string]asset{
		"console.css": join("*.css", "text/css; charset=utf-8"),
		"console.js":  join("*.js", "text/javascript; charset=utf-8"),
		"logo.svg":    join("logo.svg", "image/svg+xml"),
	}
})

func join(pattern, kind string) asset {
	a := asset{kind: kind}
	// Embedded files always read, and the patterns are constants.
	names, _ := fs.Glob(files, path.Join("assets", pattern))
	for _, name := range names {
		part, _ := files.ReadFile(name)
		a.body = append(a.body, part...)
	}
	sum := sha256.Sum256(a.body)
	a.version = hex.EncodeToString(sum[:6])
	return a
}

func assetURL(name string) string { return "/console/assets/" + name + "?v=" + assets()[name].version }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	a, ok := assets()[r.PathValue("file")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	// During a deploy, a new page can ask an old function for the new version.
	if r.URL.Query().Get("v") == a.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	send(w, r, http.StatusOK, a.kind, a.body)
}

//go:build interop

// Package console_test uses the console in Chromium. With SCREENSHOTS=DIR it also
// saves a picture of each page that it inspects.
package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
)

// tab is a page in a browser that can reach only loopback.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) tab {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(interop.Tool(t, "chromium")),
		chromedp.NoSandbox, chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b, messages, done := tab{t, ctx}, chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m := range messages {
			if m.IsException() || m.Source == "security" {
				t.Errorf("the browser reports: %s", m)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	b.view(1280, "light")
	return b
}

// open signs a new browser in as a person.
func open(t *testing.T, p *lt.Person) tab {
	b := newBrowser(t)
	b.visit(lt.Do(t, p.Direct, api.CreateSignInLink, api.CreateSignInLinkInput{}).URL)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) visit(url string) { b.t.Helper(); b.do(chromedp.Navigate(url)) }

func (b tab) view(width int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 800))
	lt.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))(b.t)
}

func (b tab) text() string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`)) // the page may be on its way
	return text
}

// until waits for an expression to be true, through any navigation.
func (b tab) until(what, expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		if ok, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`)); ok {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s did not appear. The page says:\n%s", what, b.text())
		}
	}
}

func (b tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(text, fmt.Sprintf(`document.body.innerText.includes(%q)`, text))
	}
}

func (b tab) lacks(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		if page := b.text(); strings.Contains(page, text) {
			b.t.Errorf("%q is on the page:\n%s", text, page)
		}
	}
}

// control is the first visible control whose label starts with a text. An open
// dialog hides the rest of the page.
const control = `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll(%q)].find((e) =>
	e.checkVisibility() && !e.disabled && (e.ariaLabel ?? e.labels?.[0]?.innerText ?? (e.innerText || e.placeholder || "")).trim().replace(/^.\n/, "").startsWith(%q))`

// reach moves to a control by the Tab key alone, as every step of these tests does.
func (b tab) reach(kinds, label string) {
	b.t.Helper()
	target := fmt.Sprintf(control, kinds, label)
	b.until("the control "+label, target)
	// Tab stops at one radio button of a group, and arrows move within it.
	const next = `((t, at) => t === at ? "" : t.type === "radio" && t.name === at.name ? "arrow" : "tab")(%s, document.activeElement)`
	for range 200 {
		switch lt.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(next, target))))(b.t) {
		case "":
			return
		case "arrow":
			b.do(chromedp.KeyEvent(kb.ArrowDown))
		default:
			b.do(chromedp.KeyEvent(kb.Tab))
		}
	}
	b.t.Fatalf("the keyboard cannot reach %s", label)
}

func (b tab) press(label string) {
	b.t.Helper()
	b.reach("a, button, summary", label)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func (b tab) fill(label, text string) {
	b.t.Helper()
	b.reach("input, textarea, select", label)
	b.do(chromedp.KeyEvent(text))
}

func (b tab) tick(label string) { b.t.Helper(); b.fill(label, " ") }

const violations = `axe.run().then(({ violations }) => violations.filter((v) => ["serious", "critical"].includes(v.impact))
	.map((v) => v.id + ": " + v.nodes.map((n) => n.html.slice(0, 150)).join(" | "))
	.concat(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []))`

// inspect checks the page with axe-core, wide and narrow, light and dark.
func (b tab) inspect(name string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](string(lt.Must(os.ReadFile(interop.Module(b.t, "axe-core/axe.min.js")))(b.t))))
	for _, width := range []int64{375, 1280} {
		for _, scheme := range []string{"dark", "light"} {
			b.view(width, scheme)
			for _, problem := range lt.Must(chromedp.Run(b.ctx, chromedp.Evaluate[[]string](violations, chromedp.EvalAwaitPromise)))(b.t) {
				b.t.Errorf("%s, %d px, %s: %s", name, width, scheme, problem)
			}
			if dir := os.Getenv("SCREENSHOTS"); dir != "" {
				picture := lt.Must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t)
				if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o600); err != nil {
					b.t.Fatal(err)
				}
			}
		}
	}
}

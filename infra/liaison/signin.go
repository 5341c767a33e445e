package main

import (
	"context"
	"net/url"
	"os"

	"github.com/liaison/liaison/shared/api"
)

func init() {
	register[consoleCmd](groupRun, "console", "Print a one-use link that opens the console.")
	register[signInCmd](groupConnect, "sign-in", "Print the link that signs a connection in to its app.")
	register[signOutCmd](groupConnect, "sign-out", "Delete your own sign-in, where each person signs in.")
}

type consoleCmd struct {
	Page string `arg:"" optional:"" help:"The page to open, such as an approval's address."`
}

func (c *consoleCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.CreateSignInLink, api.CreateSignInLinkInput{Next: c.Page}, (*page).link)
}

func (p *page) link(l api.Link) { p.line("%s", l.URL) }

type signInCmd struct {
	Handle string `arg:"" help:"The connection."`
}

// Run prints one link. The app's answer counts only in a browser that is signed
// in to the console, so with the host's rights the link does that first.
func (c *signInCmd) Run(ctx context.Context, s *session) error {
	window, err := do(ctx, s, api.StartSignIn, api.HandleInput{Handle: c.Handle})
	if err != nil {
		return err
	}
	if s.TokenFile != "" || s.User == "" && os.Getenv("LIAISON_TOKEN") != "" {
		s.warn("open this in a browser where you are signed in to the console")
		return s.show(window, func(p *page) { p.link(window) })
	}
	address, err := url.Parse(window.URL)
	if err != nil {
		return err
	}
	next := api.OAuthOpenPath + "?state=" + url.QueryEscape(address.Query().Get("state"))
	return perform(ctx, s, api.CreateSignInLink, api.CreateSignInLinkInput{Next: next}, (*page).link)
}

type signOutCmd struct {
	Handle string `arg:"" help:"The connection."`
}

func (c *signOutCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.SignOut, api.HandleInput{Handle: c.Handle}, func(p *page, _ api.Empty) {
		p.line("Your sign-in to %s is deleted.", c.Handle)
	})
}

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

func init() {
	register[smokeCmd](groupRun, "smoke", "Check a deployment from end to end, in a workspace that is then removed.")
}

type smokeCmd struct {
	Wait time.Duration `default:"1m" help:"How long each check may take."`
}

// smokeResult is the outcome of one check.
type smokeResult struct {
	Check string `json:"check"`
	MS    int64  `json:"ms"`
	Error string `json:"error,omitzero"`
}

// Run stops at the first check that fails, since each builds on those before it.
func (c smokeCmd) Run(ctx context.Context, s *session) error {
	s.Workspace, s.User = "smoke-"+strings.ToLower(rand.Text()[:12]), smokeUser
	host, err := s.host(ctx)
	if err != nil {
		return err
	}
	var results []smokeResult
	try := func(ctx context.Context, check smokeCheck) bool {
		ctx, cancel := context.WithTimeout(ctx, c.Wait)
		defer cancel()
		began := time.Now()
		err := check.run(ctx)
		result := smokeResult{Check: check.name, MS: time.Since(began).Milliseconds()}
		if err != nil {
			result.Error = err.Error()
		}
		results = append(results, result)
		switch {
		case s.JSON:
		case err != nil:
			s.say("FAIL  %s: %s", check.name, result.Error)
		default:
			s.say("ok    %s (%d ms)", check.name, result.MS)
		}
		return err == nil
	}

	test := &smokeTest{host: host}
	passed := true
	for _, check := range test.checks() {
		if passed = try(ctx, check); !passed {
			break
		}
	}
	if test.created {
		passed = try(context.WithoutCancel(ctx), smokeCheck{"the workspace " + s.Workspace + " is removed", test.remove}) && passed
	}
	if err := s.show(results, func(*page) {}); err != nil || passed {
		return err
	}
	return exitCode(exitFailed)
}

func (t *smokeTest) remove(ctx context.Context) error {
	if _, err := client.Do(ctx, t.host, api.RemoveWorkspace, api.Empty{}); err != nil || t.person == nil {
		return err
	}
	_, err := client.Do(ctx, t.person, api.GetMe, api.Empty{})
	if err == nil {
		return errors.New("its token still works")
	}
	return unless(api.CodeUnauthenticated, err)
}

// unless returns err, unless it is the refusal that was expected.
func unless(expected api.Code, err error) error {
	if api.CodeOf(err) == expected {
		return nil
	}
	return err
}

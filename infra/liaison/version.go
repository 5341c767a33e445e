package main

import (
	"errors"
	"runtime/debug"
)

func init() { register[versionCmd](groupRun, "version", "Print this command's version.") }

type versionCmd struct{}

func (versionCmd) Run(s *session) error {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return errors.New("this binary was built without module information")
	}
	reply := struct {
		Version string `json:"version"`
		Go      string `json:"go"`
	}{build.Main.Version, build.GoVersion}
	return s.show(reply, func(p *page) { p.line("liaison %s (%s)", reply.Version, reply.Go) })
}

// Liaison is the command that runs a local server and works with any Liaison,
// local or deployed. docs/command.md is its manual.
//
// Each topic has a file, which adds its subcommands with [register].
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// Exit codes. A script can tell "it ran" from "it has not run yet" and from
// "it may have run" without reading the output.
const (
	exitOK      = 0
	exitFailed  = 1 // refused, or answered with an error
	exitUsage   = 2 // the command line is wrong; nothing was sent
	exitWaiting = 3 // waits for a person, or is still under way
	exitUnknown = 4 // sent, with no usable answer: it may have run
)

// exitCode is the error of a command that has already printed its outcome.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// usageError is a mistake in the command line that the parser cannot see.
type usageError string

func (e usageError) Error() string { return string(e) }

// group is a heading in the help, which lists them in this order.
type group int

const (
	groupRun group = iota
	groupConnect
	groupUse
	groupManage
)

func (g group) String() string {
	return [...]string{"Run Liaison:", "Connect apps:", "Use apps:", "Manage a workspace:"}[g]
}

type command struct {
	group      group
	name, help string
	grammar    func() any
}

var commands []command

// register adds a subcommand. T is its kong grammar. T, or each of its own
// subcommands, has a method Run(context.Context, *session) error.
func register[T any](g group, name, help string) {
	commands = append(commands, command{g, name, help, func() any { return new(T) }})
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// run carries out one command line and returns its exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &session{stdin: stdin, stdout: stdout, stderr: stderr}
	helped := false
	options := []kong.Option{
		kong.Name("liaison"),
		kong.Description("Let an assistant use outside apps. Reads run at once; writes wait for a person."),
		kong.Writers(stdout, stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
	}
	byGroup := func(a, b command) int { return int(a.group - b.group) }
	for _, c := range slices.SortedStableFunc(slices.Values(commands), byGroup) {
		options = append(options, kong.DynamicCommand(c.name, c.help, c.group.String(), c.grammar()))
	}
	switch {
	case len(args) == 0 || args[0] == "help":
		args = append(slices.Clone(args[min(1, len(args)):]), "--help")
	case args[0] == "--version":
		args = []string{"version"}
	}
	line, err := kong.Must(s, options...).Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		return s.fail(usageError(err.Error() + " (see liaison --help)"))
	}
	if err := line.Run(s); err != nil {
		return s.fail(err)
	}
	return exitOK
}

// fail reports err and returns the exit code that it deserves.
func (s *session) fail(err error) int {
	if code, printed := errors.AsType[exitCode](err); printed {
		return int(code)
	}
	s.warn(err.Error())
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && s.JSON {
		_ = s.show(api.ErrorReply{Error: refusal}, nil) // standard error has it too
	}
	if fault, ok := errors.AsType[*client.Fault](err); ok && fault.Sent {
		return exitUnknown
	}
	return exitFailed
}

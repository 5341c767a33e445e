package main

import "io"

// session is what every subcommand gets: the global flags and the streams.
type session struct {
	JSON bool `help:"Print the reply as JSON."`

	stdin          io.Reader
	stdout, stderr io.Writer
}

// Build compiles every function for Lambda, into dist/functions/ACTION/bootstrap.
// Run it from the top of the checkout.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/liaison/liaison/shared/api"
)

const (
	// linked keeps the binaries under the names that Go gives them, so that it
	// links again only those that have changed.
	linked = "dist/linked/"
	staged = "dist/functions"
)

func main() {
	if err := build(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "build:", err)
		os.Exit(1)
	}
}

func build(ctx context.Context) error {
	// With no path or commit inside, an unchanged function keeps its hash, and a
	// deploy leaves it alone.
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-tags=lambda.norpc", "-ldflags=-s -w", "-o", linked, "./functions/...")
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	if err := os.RemoveAll(staged); err != nil {
		return err
	}
	for _, a := range api.Actions() {
		dir := filepath.Join(staged, a.Name)
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		if err := os.Link(linked+a.Name, filepath.Join(dir, "bootstrap")); err != nil {
			return err
		}
	}
	return nil
}

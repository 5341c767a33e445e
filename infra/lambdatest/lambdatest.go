// Package lambdatest runs a function's real binary as Lambda does: as a process
// that asks the Runtime API for one invocation at a time.
package lambdatest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/liaison/liaison/infra/interop"
)

// Build compiles main packages, named from the top of the checkout, for this
// machine. It returns the folder that holds each under its own folder's name.
//
// The folder is kept, so Go links only what has changed since the last run. The
// flags spare the build cache that the tests have filled.
func Build(ctx context.Context, packages ...string) (dir string, err error) {
	dir = filepath.Join(interop.Root(), "dist", "native") + string(filepath.Separator)
	cmd := exec.CommandContext(ctx, "go", append([]string{"build", "-buildvcs=false", "-tags=lambda.norpc", "-ldflags=-s -w", "-o", dir}, packages...)...)
	cmd.Dir = interop.Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return dir, nil
}

// Reply is what a function answered.
type Reply struct {
	Payload []byte
	// Failed says that Payload describes a function error.
	Failed bool
}

// Environment is one running process. It takes one invocation at a time.
type Environment struct {
	timeout  time.Duration
	payloads chan []byte
	replies  chan Reply
	api      *httptest.Server
	kill     context.CancelFunc
	// running ends when the process does.
	running context.Context
}

// Start runs binary with only the given environment. Its output goes to log.
func Start(binary string, env []string, timeout time.Duration, log io.Writer) (*Environment, error) {
	e := &Environment{timeout: timeout, payloads: make(chan []byte), replies: make(chan Reply, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /2018-06-01/runtime/invocation/next", e.next)
	mux.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{outcome}", e.finish)
	e.api = httptest.NewServer(mux)

	wanted, kill := context.WithCancel(context.Background())
	running, exited := context.WithCancelCause(context.Background())
	e.kill, e.running = kill, running
	cmd := exec.CommandContext(wanted, binary)
	cmd.Env = append([]string{"AWS_LAMBDA_RUNTIME_API=" + e.api.Listener.Addr().String(), "AWS_EC2_METADATA_DISABLED=true"}, env...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		exited(err)
		e.Close()
		return nil, err
	}
	go func() { exited(cmd.Wait()) }()
	return e, nil
}

func (e *Environment) next(w http.ResponseWriter, r *http.Request) {
	select {
	case payload := <-e.payloads:
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", rand.Text())
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(e.timeout).UnixMilli(), 10))
		_, _ = w.Write(payload)
	case <-r.Context().Done():
	}
}

func (e *Environment) finish(w http.ResponseWriter, r *http.Request) {
	payload, err := io.ReadAll(r.Body)
	e.replies <- Reply{Payload: payload, Failed: err != nil || r.PathValue("outcome") == "error"}
	w.WriteHeader(http.StatusAccepted)
}

// Invoke returns an error if the process ends or ctx does. The environment is
// then of no further use.
func (e *Environment) Invoke(ctx context.Context, payload []byte) (Reply, error) {
	for payloads := e.payloads; ; payloads = nil {
		select {
		case payloads <- payload:
		case reply := <-e.replies:
			return reply, nil
		case <-e.running.Done():
			return Reply{}, fmt.Errorf("the function's process ended: %w", context.Cause(e.running))
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

// Close kills the process, as Lambda may at any time.
func (e *Environment) Close() {
	e.kill()
	<-e.running.Done()
	e.api.Close()
}

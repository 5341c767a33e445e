package local

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/client/invoke"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// Options say how to Serve.
type Options struct {
	Dir, Listen string
	// PublicURL is where browsers reach the server, if that is not where it listens.
	PublicURL string
	// Trusted lists the origins that the address guard exempts.
	Trusted []string
	Log     *slog.Logger
}

// Endpoint is a server's address and its keys.
type Endpoint struct {
	URL         string
	Host, Chief Key
}

// Client invokes the server with a key, for a person. It uses the stock AWS SDK.
func (e Endpoint) Client(key Key, workspace, user string) *client.Client {
	sdk := lambda.New(lambda.Options{
		Region: Region, BaseEndpoint: aws.String(e.URL), HTTPClient: http.DefaultClient,
		Credentials: credentials.StaticCredentialsProvider{Value: key.Credentials()},
	})
	return client.New(invoke.Lambda{Client: sdk, Workspace: workspace, User: user})
}

// Serve runs a server on a data folder until ctx ends or ready fails. It calls
// ready once requests are being answered, and finishes those under way before it returns.
func Serve(ctx context.Context, o Options, ready func(Endpoint) error) (err error) {
	guard, err := egress.New(egress.Options{Trusted: o.Trusted})
	if err != nil {
		return err
	}
	folder, err := Open(o.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return err
	}
	address := reachable(listener.Addr())
	config := folder.Config(action.Env{Egress: guard, BaseURL: cmp.Or(strings.TrimRight(o.PublicURL, "/"), address), Now: time.Now, Log: o.Log})
	liaison := New(config)
	defer liaison.Close()

	ctx, stop := context.WithCancelCause(ctx)
	var background sync.WaitGroup
	server := &http.Server{Handler: liaison, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	background.Go(func() { stop(server.Serve(listener)) })
	background.Go(func() { liaison.Schedule(ctx) })
	background.Go(func() { folder.Tend(ctx, func(err error) { config.Env.Fault(ctx, err) }) })
	if err = folder.Announce(ctx, address); err == nil {
		err = ready(Endpoint{URL: address, Host: config.Host, Chief: config.Chief})
	}
	if err == nil {
		if <-ctx.Done(); !errors.Is(context.Cause(ctx), context.Canceled) {
			err = context.Cause(ctx)
		}
	}
	stop(nil)
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), api.Call.Timeout)
	defer cancel()
	err = errors.Join(err, server.Shutdown(last))
	background.Wait()
	return err
}

// reachable is the address of a listener for a caller on this machine.
func reachable(addr net.Addr) string {
	host, port, _ := net.SplitHostPort(addr.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

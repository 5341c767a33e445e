// Package awsenv starts a function on Lambda, with DynamoDB, KMS, Step Functions
// and EventBridge behind its Env.
package awsenv

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/events/bridge"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/dynamo"
	"github.com/liaison/liaison/shared/leaves/vault/kmskeys"
	"github.com/liaison/liaison/shared/leaves/workflow/stepfn"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// Backend adds to a function's Env what only that function uses, so that the
// others do not pay for it at every cold start.
type Backend func(cfg aws.Config, env *action.Env) error

// Start serves the function until Lambda ends the process.
func Start(f action.Function, backends ...Backend) {
	log := newLog(os.Stdout, os.Getenv(wiring.Prefix))
	slog.SetDefault(log)
	env, err := newEnv(f.Action, log, backends)
	if err != nil {
		log.Error("cannot start", "action", f.Action.Name, "error", err)
		os.Exit(1)
	}
	lambda.Start(f.Start(env))
}

func newEnv(a *api.Action, log *slog.Logger, backends []Backend) (action.Env, error) {
	var missing []string
	// setting reads a variable, which must be set if the action has any of needs.
	setting := func(name string, needs api.Need) string {
		value := os.Getenv(name)
		if value == "" && a.Needs&needs != 0 {
			missing = append(missing, name)
		}
		return value
	}
	cfg := config()
	env := action.Env{BaseURL: setting(wiring.BaseURL, a.Needs), Now: time.Now, Log: log, API: http.DefaultTransport}
	env.Store = metered{log: log.With("action", a.Name), Store: dynamo.New(dynamodb.NewFromConfig(cfg), map[store.Table]string{
		store.Main:    setting(wiring.MainTable, api.ReadMain|api.WriteMain),
		store.Secrets: setting(wiring.SecretsTable, api.ReadSecrets|api.WriteSecrets),
		store.Audit:   setting(wiring.AuditTable, api.ReadAudit|api.WriteAudit),
	})}
	if key := setting(wiring.Key, api.Seal|api.Unseal); key != "" {
		env.Keys = kmskeys.New(kms.NewFromConfig(cfg), key)
	}
	if machine := setting(wiring.StateMachine, api.StartWorkflow|api.WakeWorkflow); machine != "" {
		env.Workflow = stepfn.New(sfn.NewFromConfig(cfg), machine)
	}
	if bus := setting(wiring.EventBus, api.Publish); bus != "" {
		env.Events = bridge.New(eventbridge.NewFromConfig(cfg), bus)
	}
	if missing != nil {
		return env, fmt.Errorf("the stack has not set %s", strings.Join(missing, ", "))
	}

	var err error
	if env.Egress, err = egress.New(egress.Options{Trusted: strings.Fields(os.Getenv(wiring.TrustOrigins))}); err != nil {
		return env, err
	}
	for _, add := range backends {
		if err := add(cfg, &env); err != nil {
			return env, err
		}
	}
	return env, nil
}

// The SDK would wait for ever for an answer, and up to 20 s between attempts.
// A call has 20 s in all.
const (
	attemptTimeout = 4 * time.Second
	maxBackoff     = 250 * time.Millisecond
)

// config reads the variables that Lambda sets. The SDK's config package would
// find the same values, and load SSO, STS and the metadata client to do so.
func config() aws.Config {
	keys := aws.Credentials{
		AccessKeyID:     os.Getenv("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    os.Getenv("AWS_SESSION_TOKEN"),
	}
	cfg := aws.Config{
		Region:      os.Getenv("AWS_REGION"),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil }),
		HTTPClient: awshttp.NewBuildableClient().
			WithDialerOptions(func(d *net.Dialer) { d.Timeout = attemptTimeout }).
			WithTransportOptions(func(t *http.Transport) {
				t.TLSHandshakeTimeout, t.ResponseHeaderTimeout = attemptTimeout, attemptTimeout
			}),
		Retryer: func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), maxBackoff) },
	}
	if endpoint := os.Getenv("AWS_ENDPOINT_URL"); endpoint != "" {
		cfg.BaseEndpoint = &endpoint
	}
	return cfg
}

package local

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// Region is the one that a local server tells its callers to use. Any is accepted.
const Region = "us-east-1"

// maxSkew is how old a signature may be, as on AWS.
const maxSkew = 5 * time.Minute

// Key is an AWS access key that only this server knows.
type Key struct {
	ID     string
	Secret api.Secret
}

// Credentials is the key as the AWS SDK takes it.
func (k Key) Credentials() aws.Credentials {
	return aws.Credentials{AccessKeyID: k.ID, SecretAccessKey: string(k.Secret)}
}

// invoked returns the function that a request to Lambda's Invoke API names.
func invoked(r *http.Request) (string, bool) {
	name, ok := strings.CutPrefix(r.URL.Path, "/2015-03-31/functions/")
	if !ok || r.Method != http.MethodPost {
		return "", false
	}
	name, ok = strings.CutSuffix(name, "/invocations")
	if _, bare, isARN := strings.Cut(name, "function:"); isARN {
		name = bare
	}
	return strings.TrimSuffix(name, ":$LATEST"), ok
}

func (s *Server) invoke(w http.ResponseWriter, r *http.Request, name string) {
	payload, err := action.ReadBody(w, r)
	if err != nil {
		lambdaError(w, http.StatusRequestEntityTooLarge, "RequestTooLargeException", err.Error())
		return
	}
	caller, ok := s.signer(r, payload)
	actionName, prefixed := strings.CutPrefix(name, "liaison-")
	switch h, kind := s.handlers[actionName], r.Header.Get("X-Amz-Invocation-Type"); {
	case !ok:
		lambdaError(w, http.StatusForbidden, "UnrecognizedClientException", "The request is not signed with a key from this server's host.env or chief.env.")
	case h == nil || !prefixed:
		lambdaError(w, http.StatusNotFound, "ResourceNotFoundException", "Function not found: "+strconv.Quote(name))
	case !caller.MayInvoke(h.Action):
		lambdaError(w, http.StatusForbidden, "AccessDeniedException", "This key is not authorized to perform lambda:InvokeFunction on "+name+".")
	case kind == "DryRun":
		w.WriteHeader(http.StatusNoContent)
	case kind == "Event":
		// It has run by the time that it is acknowledged, so a crash cannot lose it.
		_, _ = h.Invoke(r.Context(), payload)
		w.WriteHeader(http.StatusAccepted)
	default:
		reply, err := h.Invoke(r.Context(), payload)
		if err != nil {
			w.Header().Set("X-Amz-Function-Error", "Unhandled")
			reply, _ = json.Marshal(map[string]string{"errorMessage": err.Error()})
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		w.Header().Set("X-Amz-Executed-Version", "$LATEST")
		_, _ = w.Write(reply) //nolint:gosec // it is JSON, and says so
	}
}

func lambdaError(w http.ResponseWriter, status int, kind, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Amzn-Errortype", kind)
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, map[string]string{"Type": "User", "message": message})
}

var (
	authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\w+)/\d{8}/([\w-]+)/lambda/aws4_request, ?SignedHeaders=([\w;-]+), ?Signature=([0-9a-f]{64})$`)
	sigV4         = v4.NewSigner()
)

// signer finds whose key signed a request, by having the SDK sign it again.
func (s *Server) signer(r *http.Request, payload []byte) (api.Caller, bool) {
	parts := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if parts == nil || err != nil || time.Since(at).Abs() > maxSkew {
		return 0, false
	}
	id, region, signed, signature := parts[1], parts[2], parts[3], parts[4]
	caller, key := api.Host, s.config.Host
	if id != key.ID {
		caller, key = api.Assistant, s.config.Chief
	}
	address := *r.URL
	again := &http.Request{Method: r.Method, URL: &address, Host: r.Host, Header: http.Header{}}
	for name := range strings.SplitSeq(signed, ";") {
		if name == "content-length" {
			again.ContentLength = r.ContentLength
		} else if name != "host" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	sum := sha256.Sum256(payload)
	if id != key.ID || sigV4.SignHTTP(context.Background(), key.Credentials(), again, hex.EncodeToString(sum[:]), "lambda", region, at) != nil {
		return 0, false
	}
	_, want, _ := strings.Cut(again.Header.Get("Authorization"), "Signature=")
	return caller, subtle.ConstantTimeCompare([]byte(want), []byte(signature)) == 1
}

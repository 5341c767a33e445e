package bridge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"

	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/events/bridge"
)

// publish sends one event to a bus that fails its first entries inside an HTTP 200.
func publish(t *testing.T, failures int32) error {
	t.Helper()
	var seen atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply := `{"FailedEntryCount":0,"Entries":[{"EventId":"1"}]}`
		if seen.Add(1) <= failures {
			reply = `{"FailedEntryCount":1,"Entries":[{"ErrorCode":"InternalFailure"}]}`
		}
		_, _ = fmt.Fprint(w, reply)
	}))
	defer server.Close()
	client := eventbridge.New(eventbridge.Options{Region: "us-east-1", BaseEndpoint: &server.URL})
	return bridge.New(client, "bus").Publish(t.Context(), events.Event{Type: events.ApprovalFiled, Workspace: "acme"})
}

func TestAFailedEntryIsSentAgain(t *testing.T) {
	if err := publish(t, 2); err != nil {
		t.Fatal(err)
	}
}

func TestAnEntryThatKeepsFailingIsAnErrorThatNamesTheCause(t *testing.T) {
	if err := publish(t, 100); err == nil || !strings.Contains(err.Error(), "InternalFailure") {
		t.Fatalf("got %v", err)
	}
}

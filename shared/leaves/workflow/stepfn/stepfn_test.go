package stepfn_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/workflow/stepfn"
)

func on(t *testing.T, service http.HandlerFunc) *stepfn.Workflow {
	t.Helper()
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	return stepfn.New(sfn.New(sfn.Options{Region: "us-east-1", BaseEndpoint: &server.URL}), "arn")
}

func refusing(t *testing.T, code string) *stepfn.Workflow {
	t.Helper()
	return on(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, fmt.Sprintf(`{"__type":%q}`, code), http.StatusBadRequest)
	})
}

func TestOnlyAUsedNameCountsAsStarted(t *testing.T) {
	for code, started := range map[string]bool{
		"ExecutionAlreadyExists": true, "ExecutionLimitExceeded": false, "AccessDeniedException": false,
	} {
		if err := refusing(t, code).Start(t.Context(), "a1", api.Execution{}); (err == nil) != started {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestOnlyAClosedWaitCountsAsWoken(t *testing.T) {
	for code, woken := range map[string]bool{
		"TaskTimedOut": true, "TaskDoesNotExist": true, "InvalidToken": true, "AccessDeniedException": false,
	} {
		if err := refusing(t, code).Wake(t.Context(), "token"); (err == nil) != woken {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestAnOverdueApprovalStillGetsAValidTimeout(t *testing.T) {
	inputs := make(chan string, 1)
	workflow := on(t, func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Input string `json:"input"`
		}
		if err := json.UnmarshalRead(r.Body, &body); err != nil {
			t.Error(err)
		}
		inputs <- body.Input
		_, _ = fmt.Fprint(w, "{}")
	})
	if err := workflow.Start(t.Context(), "a1", api.Execution{Workspace: "acme", Approval: "a1", TimeoutS: -30}); err != nil {
		t.Fatal(err)
	}
	if got, want := <-inputs, `{"workspace":"acme","approval":"a1","timeout_s":1}`; got != want {
		t.Errorf("started with %s, want %s", got, want)
	}
}

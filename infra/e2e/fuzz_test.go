package e2e_test

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
)

// The input is given to an action in a workspace whose apps are all on loopback.
// Actions that take an address are left out, so that none is ever dialled.
func FuzzAnyInputGetsAnAnswerAndIsNoFault(f *testing.F) {
	actions := []*api.Action{
		api.Call.Action, api.GuardChange.Action, api.ReadResource.Action, api.SearchTools.Action, api.ListAudit.Action, api.SummarizeAudit.Action,
		api.ListApprovals.Action, api.GetApproval.Action, api.ListMembers.Action, api.SetAccessRules.Action, api.SetToolAccess.Action, api.CreateSignInLink.Action,
	}
	l := lt.Start(f, lt.Options{})
	scene := l.Cast(f).Scene(f, "acme")
	for i, a := range actions {
		f.Add(uint8(i), []byte(decode[api.Invocation[jsontext.Value]](f, scene.Event(a)).Input))
		f.Add(uint8(i), []byte(`{"next":"x","limit":1}`))
	}
	f.Add(uint8(0), []byte(`{"type":"call_api_endpoint","turn":"t","connection":"billing","method":"GET","path":"/invoices","query":{"a":[1]},"headers":{"A":"b"}}`))
	f.Fuzz(func(t *testing.T, i uint8, input []byte) {
		payload := slices.Concat([]byte(`{"workspace":"acme","user":"ana","input":`), input, []byte("}"))
		reply, err := l.Server().Run(t.Context(), actions[int(i)%len(actions)], payload)
		if err != nil || !jsontext.Value(reply).IsValid() {
			t.Fatalf("%s, %v", reply, err)
		}
		lacks(t, "the reply", reply, `"code":"unavailable"`, lt.AppKey)
	})
}

package awsenv

import (
	"bytes"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
	"github.com/liaison/liaison/shared/records/audit"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// extract sums the metrics in a log as CloudWatch would, by name and dimensions.
func extract(t *testing.T, log *bytes.Buffer) map[string]float64 {
	t.Helper()
	sums := map[string]float64{}
	for line := range bytes.Lines(log.Bytes()) {
		var entry struct {
			AWS struct {
				Timestamp         int64
				CloudWatchMetrics []directive
			} `json:"_aws"`
			Fields map[string]any `json:",embed"`
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatal(err)
		}
		for _, d := range entry.AWS.CloudWatchMetrics {
			if d.Namespace != wiring.Namespace || entry.AWS.Timestamp == 0 {
				t.Errorf("CloudWatch would drop %s", line)
			}
			for _, m := range d.Metrics {
				key := m.Name
				for _, dimension := range d.Dimensions[0] {
					key += " " + entry.Fields[dimension].(string)
				}
				sums[key] += entry.Fields[m.Name].(float64)
			}
		}
	}
	return sums
}

func TestEachCallCountsOnceAndOnlyAWriteRaisesTheUnknownAlarm(t *testing.T) {
	var out bytes.Buffer
	log := audit.New(metered{storetest.New(t), newLog(&out, "test")}, time.Now)
	for _, row := range []audit.Row{
		{Action: "call", Status: api.Succeeded, Access: api.ReadOnly, DurationMS: 40},
		{Action: "call", Status: api.Unknown, Access: api.ReadOnly},
		{Action: "call", Status: api.Unknown, Access: api.ReadOnly, LoosenedBy: "ana"},
		{Action: "call", Status: api.Unknown, Access: api.NeedsApproval},
		{Action: "put-member", Status: api.Unknown},
	} {
		row.Workspace = "acme"
		row = log.Stamp(row)
		if err := errors.Join(log.Start(t.Context(), row), log.Write(t.Context(), row), log.Write(t.Context(), row)); err != nil {
			t.Fatal(err)
		}
	}
	want := map[string]float64{
		"Calls test succeeded": 1, "CallDuration test succeeded": 40,
		"Calls test unknown": 3, "CallDuration test unknown": 0, "UnknownWrites test": 2,
	}
	if got := extract(t, &out); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyErrorsCountAsFaults(t *testing.T) {
	var out bytes.Buffer
	log := newLog(&out, "test").With("action", "call")
	log.Warn("slow")
	log.Error("fault")
	if got, want := extract(t, &out), map[string]float64{"Faults test": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMissingSettingIsNamedAtStartIfTheActionNeedsIt(t *testing.T) {
	for _, name := range []string{wiring.BaseURL, wiring.MainTable, wiring.SecretsTable} {
		t.Setenv(name, "set")
	}
	log := slog.New(slog.DiscardHandler)
	if _, err := newEnv(api.GetMe.Action, log, nil); err != nil {
		t.Error(err)
	}
	if _, err := newEnv(api.ReviewApproval.Action, log, nil); err == nil || !strings.HasSuffix(err.Error(), "not set "+wiring.Key) {
		t.Errorf("got %v", err)
	}
}

//go:build interop

package stack_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/archive/s3archive"
	"github.com/liaison/liaison/shared/records/audit"
)

// exporter answers DynamoDB's three requests about exports, since moto has no
// incremental ones and writes no manifests. Each export holds one made-up call.
type exporter struct {
	mu       sync.Mutex
	latest   time.Time
	failNext bool
	made     []exportDescription
}

type exportDescription struct {
	ExportArn, ExportStatus, ExportManifest, ExportType, TableArn, S3Bucket string
	ExportTime                                                              float64        `json:",omitzero"`
	IncrementalExportSpecification                                          jsontext.Value `json:",omitzero"`
}

func (e *exporter) set(latest time.Time, failNext bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.latest, e.failNext = latest, failNext
}

// answer returns nil for any other request.
func (e *exporter) answer(r *rig, action string, body []byte) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	describe := func(d exportDescription) []byte {
		return must(json.Marshal(struct{ ExportDescription exportDescription }{d}))
	}
	switch action {
	case "dynamodb:DescribeContinuousBackups":
		return fmt.Appendf(nil, `{"ContinuousBackupsDescription":{"PointInTimeRecoveryDescription":{"PointInTimeRecoveryStatus":"ENABLED",
			"EarliestRestorableDateTime":%d,"LatestRestorableDateTime":%d}}}`, e.latest.AddDate(0, 0, -35).Unix(), e.latest.Unix())
	case "dynamodb:ExportTableToPointInTime":
		return describe(e.export(r, decode[exportDescription](body)))
	case "dynamodb:DescribeExport":
		for _, d := range e.made {
			if d.ExportArn == decode[exportDescription](body).ExportArn {
				return describe(d)
			}
		}
	}
	return nil
}

func (e *exporter) export(r *rig, d exportDescription) exportDescription {
	id := fmt.Sprintf("%014d-abcdef12", len(e.made))
	d.ExportArn, d.ExportStatus, d.ExportManifest = d.TableArn+"/export/"+id, "COMPLETED", path.Join(exportfile.Root, id, exportfile.SummaryName)
	window := archive.Window{To: time.Unix(int64(d.ExportTime), 0)}
	if d.IncrementalExportSpecification != nil {
		spec := decode[struct{ ExportFromTime, ExportToTime float64 }](d.IncrementalExportSpecification)
		window = archive.Window{From: time.Unix(int64(spec.ExportFromTime), 0), To: time.Unix(int64(spec.ExportToTime), 0)}
	}
	if e.failNext {
		d.ExportStatus, e.failNext = "FAILED", false
	} else {
		out := exportfile.NewWriter(s3archive.NewBucket(interop.AWS(r.moto), s3archive.Scheme+d.S3Bucket), id, window)
		for _, it := range audit.Items(api.AuditRow{ID: id, At: window.To.Add(-time.Second), Workspace: "acme", Action: "call", Status: api.Succeeded}) {
			check(out.Add(r.t.Context(), it.PK, it.SK, nil, exportfile.AppendImage(nil, it)))
		}
		check(out.Close(r.t.Context()))
	}
	e.made = append(e.made, d)
	return d
}

func exportsAreSealed(t *testing.T, r *rig) {
	now, folder := time.Now(), t.TempDir()
	run := func(args ...string) string {
		t.Helper()
		out, err := r.liaison(t, append([]string{"audit"}, args...)...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	r.exporter.set(now.Add(-50*time.Hour), false)
	run("export", "--out", folder)

	r.exporter.set(now, true)
	for range 2 {
		r.run(api.ExportAudit.Name, []byte("{}"))
	}
	if !strings.Contains(r.logged(), "failed, and will be made again") {
		t.Error("a failed export raised no fault")
	}
	run("export", "--out", folder)

	key := filepath.Join(t.TempDir(), "key.pem")
	check(os.WriteFile(key, []byte(run("key")), 0o600))
	for _, location := range []string{folder, r.output("Exports")} {
		if out := run("verify", location, "--key", key); !strings.Contains(out, "Exports: 4. Items: 8. Faults: 0.") {
			t.Errorf("a full export and three windows should be in %s", location)
		}
	}
}

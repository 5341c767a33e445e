package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// audited is a Liaison with three sealed exports, copied to a folder.
type audited struct {
	shell
	l           *lt.Liaison
	folder, key string
}

func startAudited(t *testing.T) audited {
	l := lt.Start(t, lt.Options{Faulty: true})
	a := audited{l: l, folder: t.TempDir(), shell: shell{t: t}.with("AWS_ENDPOINT_URL_LAMBDA="+l.URL, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID="+l.Config.Host.ID, "AWS_SECRET_ACCESS_KEY="+string(l.Config.Host.Secret))}
	for _, id := range []string{"acme", "globex", "initech"} {
		w := l.Workspace(t, id)
		w.Helpdesk()
		w.Call(lt.Use("helpdesk", "search_tickets", ""), api.Succeeded)
		a.run(exitOK, "audit", "export", "--out", a.folder)
	}
	a.key = write(t, filepath.Join(t.TempDir(), "key.pem"), a.run(exitOK, "audit", "key"))
	return a
}

func gzipped(t *testing.T, path string, lines ...string) {
	var file bytes.Buffer
	zip := gzip.NewWriter(&file)
	lt.Must(io.WriteString(zip, strings.Join(lines, "")))(t)
	if err := zip.Close(); err != nil {
		t.Fatal(err)
	}
	write(t, path, file.String())
}

func TestVerifyNamesThePlaceOfEachFault(t *testing.T) {
	t.Parallel()
	a := startAudited(t)
	holds(t, a.run(exitOK, "audit", "verify", a.folder, "--key", a.key), "Exports: 3.", "proven whole from its beginning up to 20")
	holds(t, a.run(exitFailed, "audit", "verify", a.folder, "--key", a.key, "--through", "2999-01-01"), "missing window")
	holds(t, a.run(exitFailed, "audit", "verify", a.folder, "--key", startAudited(t).key), "forged digest", "Nothing is proven")

	holds(t, a.run(exitFailed, "audit", "verify", a.folder, "--key", a.key, "--since", "2999-01-01"), "nothing to prove")

	second := strings.TrimPrefix(lt.Must(filepath.Glob(a.folder + "/AWSDynamoDB/data/*.gz"))(t)[0], a.folder+"/")
	const digest = "digests/00000002.json"
	read := func(path string) string { return string(lt.Must(os.ReadFile(path))(t)) }
	lines := func() []string {
		text := lt.Must(io.ReadAll(lt.Must(gzip.NewReader(strings.NewReader(read(filepath.Join(a.folder, second)))))(t)))(t)
		return slices.Collect(strings.Lines(string(text)))
	}
	for want, damage := range map[string]func(dir string){
		second + ":3: edited row": func(dir string) {
			edited := lines()
			edited[2] = strings.ReplaceAll(edited[2], `"globex"`, `"nobody"`)
			gzipped(t, dir+second, edited...)
		},
		second + ":4: removed row":  func(dir string) { gzipped(t, dir+second, slices.Delete(lines(), 3, 4)...) },
		second + ": removed file":   func(dir string) { _ = os.Remove(dir + second) },
		digest + ": missing window": func(dir string) { _ = os.Remove(dir + digest) },
		digest + ": forged digest": func(dir string) {
			write(t, dir+digest, strings.Replace(read(dir+digest), `"lines": `, `"lines": 1`, 1))
		},
		"extra.json.gz: no digest": func(dir string) { gzipped(t, dir+"AWSDynamoDB/data/extra.json.gz", lines()...) },
	} {
		damaged := t.TempDir()
		if err := os.CopyFS(damaged, os.DirFS(a.folder)); err != nil {
			t.Fatal(err)
		}
		damage(damaged + "/")
		holds(t, a.run(exitFailed, "audit", "verify", damaged, "--key", a.key), want)
	}
}

func TestVerifyNamesARowThatWasChangedInTheTable(t *testing.T) {
	t.Parallel()
	for want, damage := range map[string]func(store.Store, store.Item) error{
		"was changed in the table": func(db store.Store, row store.Item) error {
			row.Attrs = append(row.Attrs, store.Attr{Name: "approver", Value: "ben"})
			return db.Put(t.Context(), row, store.Always)
		},
		"before its expiry": func(db store.Store, row store.Item) error { return db.Delete(t.Context(), row.Key, store.Always) },
	} {
		a := startAudited(t)
		db := a.l.Config.Env.Store
		if err := damage(db, lt.Must(db.Query(t.Context(), store.Under(store.In(store.Audit, "acme"))))(t).Items[0]); err != nil {
			t.Fatal(err)
		}
		a.run(exitOK, "audit", "export", "--out", a.folder)
		holds(t, a.run(exitFailed, "audit", "verify", a.folder, "--key", a.key), want, `workspace "acme"`, ".json.gz:1", "proven whole from its beginning up to")
		holds(t, a.l.Log(), "audit rows were changed or deleted")
	}
}

func TestARowThatExpiresIsNoFault(t *testing.T) {
	t.Parallel()
	a := startAudited(t)
	db := a.l.Config.Env.Store
	a.l.Advance(401 * 24 * time.Hour)
	if err := db.Delete(t.Context(), lt.Must(db.Query(t.Context(), store.Under(store.In(store.Audit, "acme"))))(t).Items[0].Key, store.Always); err != nil {
		t.Fatal(err)
	}
	a.run(exitOK, "audit", "export", "--out", a.folder)
	holds(t, a.run(exitOK, "audit", "verify", a.folder, "--key", a.key), "Exports: 4.")
}

func TestRowsFlattensAndFilters(t *testing.T) {
	t.Parallel()
	a := startAudited(t)
	rows := lt.Must(csv.NewReader(strings.NewReader(a.run(exitOK, "audit", "rows", a.folder, "--action", "call"))).ReadAll())(t)
	var got []string
	for _, row := range rows {
		got = append(got, row[1]+" "+row[5]+" "+row[7])
	}
	if want := "[workspace tool status acme search_tickets succeeded globex search_tickets succeeded initech search_tickets succeeded]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	one := a.run(exitOK, "audit", "rows", a.folder, "--workspace", "globex", "--format", "jsonl")
	holds(t, one, `"workspace":"globex"`)
	lacks(t, one, "acme", "initech")
}

// The lines follow DynamoDB's documented form, with both of its shapes of Metadata.
func TestRowsReadsDynamoDBsIncrementalForm(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	line := func(metadata, id, phase, status string) string {
		keys := fmt.Sprintf(`"pk":{"S":"acme"},"sk":{"S":"2027-01-01/%s/%s"}`, id, phase)
		return fmt.Sprintf(`{"Metadata":{"WriteTimestampMicros":%s},"Keys":{%s},"NewImage":{"status":{"S":%q},%[2]s,"id":{"S":%[4]q},`+
			`"occurred_at":{"S":"2027-01-01T09:00:00.000000Z"},"duration_ms":{"N":"12"},"v":{"N":"1"}}}`+"\n", metadata, keys, status, id)
	}
	for _, folder := range []string{"data", "01693685827463-2d8752fd"} {
		if err := os.MkdirAll(filepath.Join(dir, "AWSDynamoDB", folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	gzipped(t, dir+"/AWSDynamoDB/data/a.json.gz", line(`"1798794000000000"`, "one", "0", "running"), line(`{"N":"1798794000000000"}`, "two", "0", "running"))
	gzipped(t, dir+"/AWSDynamoDB/data/b.json.gz", line(`{"N":"1798794000000001"}`, "one", "1", "succeeded"))
	gzipped(t, dir+"/AWSDynamoDB/data/empty.json.gz")
	var manifest string
	for _, name := range []string{"a", "b", "empty"} {
		manifest += `{"itemCount":1,"md5Checksum":"sQMSpEILNgoQmarvDFonGQ==","etag":"af83d6f217c19b8b0fff8023d8ca4716-1","dataFileS3Key":"prefix/AWSDynamoDB/data/` + name + `.json.gz"}` + "\n"
	}
	write(t, dir+"/AWSDynamoDB/01693685827463-2d8752fd/manifest-files.json", manifest)
	out := shell{t: t}.run(exitOK, "audit", "rows", dir, "--json")
	rows := strings.Split(strings.TrimSpace(out), "\n")
	if len(rows) != 2 {
		t.Fatal(out)
	}
	holds(t, rows[0], `"id":"one"`, `"status":"succeeded"`, `"duration_ms":12`)
	holds(t, rows[1], `"id":"two"`, `"status":"unknown"`)
}

package ledger

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
)

// Check says what to verify.
type Check struct {
	Key *ecdsa.PublicKey
	// Now decides which files are past their retention.
	Now time.Time
	// Since, if set, passes over the windows that end by then.
	Since time.Time
	// Through, if set, makes it a fault for the record to end earlier. Nothing
	// else can show that the newest exports were removed whole.
	Through time.Time
	// Progress, if set, is called after each file, one call at a time.
	Progress func(done, total int)
}

// Report is the result of Verify. The record is sound if there are no Faults.
type Report struct {
	Exports int `json:"exports"`
	// Items counts lines. A call or a change is two: its start and its outcome.
	Items int `json:"items"`
	// The record is proven from Since, which is zero for its very beginning, up
	// to Until, which stops short of the first fault and is zero if nothing is.
	Since  time.Time `json:"proven_since,omitzero"`
	Until  time.Time `json:"proven_until,omitzero"`
	Faults []Fault   `json:"faults"`
	// Unsealed are the files that no digest lists while an export is under way.
	Unsealed []string `json:"unsealed,omitzero"`
}

// link is one digest and what was found about it.
type link struct {
	*Digest
	number  int
	genuine bool
	// lapsed is a window that is not part of the proof: too early, or expired.
	lapsed bool
	faults []Fault
}

// Verify checks every digest and file in a bucket. An error means that it could
// not finish, and says nothing about the record.
func Verify(ctx context.Context, b archive.Bucket, c Check) (Report, error) {
	// Listed first, so that an export that starts meanwhile is not taken for a stray.
	present, err := exportFiles(ctx, b)
	if err != nil {
		return Report{}, err
	}
	chain, err := readChain(ctx, b, c.Key)
	if err != nil {
		return Report{}, err
	}
	checkChain(chain, c.Since)
	if err := checkFiles(ctx, b, chain, c); err != nil {
		return Report{}, err
	}
	r := conclude(chain)
	last := chain[len(chain)-1]
	if last.To.Before(c.Through) {
		r.Faults = append(r.Faults, Fault{digestName(last.number + 1), fmt.Sprintf("missing window: the record ends at %s, before %s", stamp(last.To), stamp(c.Through))})
	}
	if r.Until.IsZero() && r.Faults == nil {
		r.Faults = []Fault{{digestName(last.number + 1), "missing window: there is nothing to prove, as the record ends at " + stamp(last.To)}}
	}
	request, err := readRequest(ctx, b, last.number+1)
	if r.Unsealed = unlisted(present, chain); request == nil {
		for _, name := range r.Unsealed {
			r.Faults = append(r.Faults, Fault{name, "no digest lists this file: it was added, or its export failed or lost its digest"})
		}
		r.Unsealed = nil
	}
	return r, err
}

func readChain(ctx context.Context, b archive.Bucket, key *ecdsa.PublicKey) ([]link, error) {
	numbers, err := digestNumbers(ctx, b)
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 {
		return nil, noDigests(b)
	}
	chain := make([]link, len(numbers))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, number := range numbers {
		group.Go(func() (err error) {
			l := &chain[i]
			l.number = number
			if l.Digest, err = readDigest(ctx, b, number); errors.Is(err, errMalformed) {
				l.fault(number, "forged or damaged digest: %v", errMalformed)
				return nil
			}
			if err == nil {
				l.genuine, err = l.signed(ctx, b, number, key)
			}
			if !l.genuine {
				l.fault(number, "forged digest: this key did not sign it as number %d", number)
			}
			return err
		})
	}
	return chain, group.Wait()
}

func (l *link) fault(number int, format string, args ...any) {
	l.faults = append(l.faults, Fault{digestName(number), fmt.Sprintf(format, args...)})
}

// checkChain compares each genuine digest with the one before it.
func checkChain(chain []link, since time.Time) {
	before := &link{Digest: &Digest{}, genuine: true}
	for i := range chain {
		l := &chain[i]
		l.lapsed = l.genuine && !l.To.After(since)
		start := "the beginning"
		if i > 0 {
			start = stamp(before.To)
		}
		switch missing := l.number - before.number - 1; {
		case l.lapsed:
		case missing > 0:
			end := l.From
			if l.Full() {
				end = l.To
			}
			if since.IsZero() || end.After(since) {
				l.fault(before.number+1, "missing window: %d of the chain's digests are gone, from %s to %s", missing, start, stamp(end))
			}
		case i == 0 || !l.genuine || !before.genuine:
		case l.Previous != hashOf(before.text):
			l.fault(l.number, "broken chain: it was signed to follow another digest than %s", digestName(before.number))
		case !l.From.Equal(before.To):
			l.fault(l.number, "missing window: changes from %s to %s were never exported", start, stamp(l.To))
		}
		before = l
	}
}

func checkFiles(ctx context.Context, b archive.Bucket, chain []link, c Check) error {
	type task struct {
		link   *link
		index  int
		file   File
		faults []Fault
		gone   bool
	}
	var tasks []task
	for i := range chain {
		if l := &chain[i]; l.genuine && !l.lapsed {
			for index, file := range l.files() {
				tasks = append(tasks, task{link: l, index: index, file: file})
			}
		}
	}
	var progress sync.Mutex
	done := 0
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range tasks {
		group.Go(func() (err error) {
			t := &tasks[i]
			if t.faults, err = checkFile(ctx, b, t.link.Digest, t.index, t.file); errors.Is(err, fs.ErrNotExist) {
				t.gone, err = true, nil
			}
			progress.Lock()
			defer progress.Unlock()
			if done++; c.Progress != nil {
				c.Progress(done, len(tasks))
			}
			return err
		})
	}
	err := group.Wait()
	for _, t := range tasks {
		if t.gone && t.link.expired(c.Now) {
			t.link.lapsed = true
		} else if t.gone {
			t.faults = []Fault{{t.file.Name, "removed file: " + digestName(t.link.number) + " lists it"}}
		}
		t.link.faults = append(t.link.faults, t.faults...)
	}
	return err
}

// checkFile checks the file at an index of d.files().
func checkFile(ctx context.Context, b archive.Bucket, d *Digest, index int, file File) ([]Fault, error) {
	in := inspector{fileFaults: fileFaults{name: file.Name}, window: d.Window}
	isData := index < len(d.Data)
	var unreadable error
	sum, err := hashFile(ctx, b, file.Name, func(r io.Reader) {
		if isData && !d.Full() { // A full export has no changes to inspect.
			unreadable = exportfile.Lines(r, func(n int, line []byte) error {
				in.inspect(n, line)
				return ctx.Err()
			})
		}
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	if sum == file.SHA256 {
		return in.list(), unreadable
	}
	if isData {
		if faults := locate(ctx, b, d, index); len(faults) > 0 {
			return faults, nil
		}
	}
	return []Fault{{file.Name, "edited file: its SHA-256 is not the one in " + digestName(d.Number)}}, nil
}

func conclude(chain []link) Report {
	var r Report
	for _, l := range chain {
		r.Faults = append(r.Faults, l.faults...)
		switch {
		case len(r.Faults) > 0:
		case l.lapsed:
			r = Report{Since: l.To}
		default:
			r.Exports, r.Until = r.Exports+1, l.To
			if r.Exports == 1 && !l.Full() {
				r.Since = l.From
			}
			for _, file := range l.Data {
				r.Items += file.Lines
			}
		}
	}
	return r
}

// exportFiles lists the files that a query over the bucket would read rows from.
func exportFiles(ctx context.Context, b archive.Bucket) ([]string, error) {
	var names []string
	for name, err := range b.List(ctx, exportfile.Root) {
		if err != nil {
			return nil, err
		}
		// Athena passes over names that start with these, as with DynamoDB's _started.
		if base := path.Base(name); !strings.ContainsAny(base[:1], "_.") && !manifestChecksum(base) {
			names = append(names, name)
		}
	}
	return names, nil
}

// manifestChecksum knows the small files that DynamoDB puts beside its manifests.
func manifestChecksum(base string) bool {
	stem, kind, _ := strings.Cut(base, ".")
	return (stem == "manifest-summary" || stem == "manifest-files") && (kind == "md5" || kind == "checksum")
}

func unlisted(names []string, chain []link) []string {
	listed := map[string]bool{}
	for _, l := range chain {
		for _, file := range l.files() {
			listed[file.Name] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return listed[name] })
}

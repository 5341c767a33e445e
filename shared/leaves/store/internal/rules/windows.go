package rules

import (
	"fmt"
	"time"

	"github.com/liaison/liaison/shared/leaves/store"
)

// Windows holds each quota's admissions as Unix microseconds, newest first.
type Windows map[string][]int64

// CheckAdmission refuses an admission that cannot be judged.
func CheckAdmission(a store.Admission) error {
	for _, q := range a.Quotas {
		if q.Limit < 1 {
			return fmt.Errorf("store: quota %q needs a limit of at least 1", q.Name)
		}
	}
	return CheckKey(a.Key)
}

// Cut is the newest time that is outside a's window.
func Cut(a store.Admission) int64 { return a.Now.Add(-a.Window).UnixMicro() }

// Expiry is when an admission's item is of no more use. The margin is for
// callers whose clocks disagree.
func Expiry(a store.Admission) time.Time { return a.Now.Add(a.Window + time.Hour) }

// Judge looks only at the entry that a new one would push past each limit,
// which is all that a DynamoDB condition can do. Of several full quotas it
// names the one with the longest wait.
func (w Windows) Judge(a store.Admission) store.Verdict {
	verdict, cut := store.Verdict{Admitted: true}, Cut(a)
	for _, q := range a.Quotas {
		if times := w[q.Name]; len(times) >= q.Limit {
			if wait := time.Duration(times[q.Limit-1]-cut) * time.Microsecond; wait > verdict.RetryAfter {
				verdict = store.Verdict{Full: q.Name, RetryAfter: wait}
			}
		}
	}
	return verdict
}

// Usage counts the entries inside the window for each of a's quotas.
func (w Windows) Usage(a store.Admission) []int {
	used, cut := make([]int, len(a.Quotas)), Cut(a)
	for i, q := range a.Quotas {
		for _, at := range w[q.Name] {
			if at > cut {
				used[i]++
			}
		}
	}
	return used
}

// Trim drops old entries from the end of each list, and lists left empty. It
// returns how many entries it dropped. Those that stay keep their positions.
func (w Windows) Trim(cut int64) (dropped int) {
	for name, times := range w {
		keep := len(times)
		for keep > 0 && times[keep-1] <= cut {
			keep--
		}
		dropped += len(times) - keep
		if w[name] = times[:keep]; keep == 0 {
			delete(w, name)
		}
	}
	return dropped
}

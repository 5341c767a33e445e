package vault_test

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/leaves/vault/filekeys"
)

var home = vault.Binding{Workspace: "acme", Connection: "desk", Origin: "https://desk.example", Purpose: "token"}

// meter counts requests to a real root key, and can disable it.
type meter struct {
	vault.Keys
	requests atomic.Int64
	disabled atomic.Bool
}

var errDisabled = errors.New("the key is disabled")

func (m *meter) Generate(ctx context.Context, workspace string) (vault.DataKey, error) {
	if m.requests.Add(1); m.disabled.Load() {
		return vault.DataKey{}, errDisabled
	}
	return m.Keys.Generate(ctx, workspace)
}

func (m *meter) Unwrap(ctx context.Context, workspace string, wrapped []byte) ([]byte, error) {
	if m.requests.Add(1); m.disabled.Load() {
		return nil, errDisabled
	}
	return m.Keys.Unwrap(ctx, workspace, wrapped)
}

func newRoot(t testing.TB) *meter {
	t.Helper()
	keys, err := filekeys.Random()
	if err != nil {
		t.Fatal(err)
	}
	return &meter{Keys: keys}
}

func seal(t testing.TB, v *vault.Vault) []byte {
	t.Helper()
	sealed, err := v.Seal(t.Context(), home, []byte("hunter2-hunter2"))
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

func TestAValueOpensOnlyWhereItWasSealed(t *testing.T) {
	root := newRoot(t)
	sealed := seal(t, vault.New(root, time.Now))
	if bytes.Contains(sealed, []byte("hunter2")) {
		t.Fatal("the sealed value shows its content")
	}
	v := vault.New(root, time.Now)
	if plain, err := v.Open(t.Context(), home, sealed); err != nil || string(plain) != "hunter2-hunter2" {
		t.Fatalf("another instance opened %q, %v", plain, err)
	}
	for name, move := range map[string]func(*vault.Binding){
		"workspace":  func(b *vault.Binding) { b.Workspace = "globex" },
		"connection": func(b *vault.Binding) { b.Connection = "mail" },
		"origin":     func(b *vault.Binding) { b.Origin = "https://other.example" },
		"purpose":    func(b *vault.Binding) { b.Purpose = "session" },
		"boundary":   func(b *vault.Binding) { b.Connection, b.Origin = "deskh", "ttps://desk.example" },
	} {
		elsewhere := home
		move(&elsewhere)
		if _, err := v.Open(t.Context(), elsewhere, sealed); !errors.Is(err, vault.ErrInvalid) {
			t.Errorf("with another %s: %v", name, err)
		}
	}
	if _, err := vault.New(newRoot(t), time.Now).Open(t.Context(), home, sealed); !errors.Is(err, vault.ErrInvalid) {
		t.Errorf("under another root key: %v", err)
	}
}

func TestManyCallersShareOneKeyRequest(t *testing.T) {
	root := newRoot(t)
	sealed := seal(t, vault.New(root, time.Now))
	v := vault.New(root, time.Now)
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			if _, err := v.Open(t.Context(), home, sealed); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if n := root.requests.Load(); n != 2 {
		t.Errorf("%d key requests, want one to seal and one to open", n)
	}
}

func TestADisabledRootKeyTakesHoldInFiveMinutes(t *testing.T) {
	root, now := newRoot(t), time.Now()
	v := vault.New(root, func() time.Time { return now })
	sealed := seal(t, v)
	root.disabled.Store(true)

	now = now.Add(vault.KeyLife - time.Second)
	if _, err := v.Open(t.Context(), home, seal(t, v)); err != nil {
		t.Fatalf("a warm key was not used: %v", err)
	}
	now = now.Add(time.Second)
	if _, err := v.Open(t.Context(), home, sealed); !errors.Is(err, errDisabled) {
		t.Errorf("open: %v", err)
	}
	if _, err := v.Seal(t.Context(), home, nil); !errors.Is(err, errDisabled) {
		t.Errorf("seal: %v", err)
	}
}

func FuzzOnlyTheSealedBytesOpen(f *testing.F) {
	v := vault.New(newRoot(f), time.Now)
	sealed := seal(f, v)
	for i := range sealed {
		f.Add(uint(i), byte(1), uint(0))
		f.Add(uint(0), byte(0), uint(i+1))
	}
	f.Fuzz(func(t *testing.T, at uint, flip byte, cut uint) {
		size := uint(len(sealed))
		changed := bytes.Clone(sealed)
		changed[at%size] ^= flip
		changed = changed[:size-cut%(size+1)]
		if _, err := v.Open(t.Context(), home, changed); (err == nil) != bytes.Equal(changed, sealed) {
			t.Errorf("open: %v", err)
		}
	})
}

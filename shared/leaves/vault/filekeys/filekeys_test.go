package filekeys_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/liaison/liaison/shared/leaves/vault/filekeys"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestTheSameFileGivesTheSameKeys(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := filekeys.Create(path); err != nil {
		t.Fatal(err)
	}
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("mode %v", mode)
	}
	first := must(filekeys.Open(path))
	key := must(first.Generate(t.Context(), "acme"))
	digest := sha256.Sum256([]byte("rows"))
	signature := must(first.Sign(t.Context(), digest[:]))

	if err := filekeys.Create(path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}
	second := must(filekeys.Open(path))
	if !bytes.Equal(must(second.Unwrap(t.Context(), "acme", key.Wrapped)), key.Plain) {
		t.Error("the data key changed")
	}
	if !ecdsa.VerifyASN1(must(second.PublicKey(t.Context())), digest[:], signature) {
		t.Error("the signature does not verify")
	}
}

func TestADamagedFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte("abcd\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := filekeys.Open(path); err == nil {
		t.Error("a short key was accepted")
	}
}

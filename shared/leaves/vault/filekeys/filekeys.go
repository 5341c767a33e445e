// Package filekeys keeps the root key and the signing key in one file, where
// the AWS backend uses KMS. Whoever can read the file can open every secret.
package filekeys

import (
	"context"
	"crypto/cipher"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/liaison/liaison/shared/leaves/vault"
)

const keySize = 32

// Keys is a vault.Keys and a vault.Signer.
type Keys struct {
	seed []byte
	root cipher.AEAD
	sign *ecdsa.PrivateKey
}

// Create writes a new key file that only its owner can read. It fails with
// fs.ErrExist rather than replace one, and a crash leaves no partial file.
func Create(path string) error {
	dir := filepath.Dir(path)
	tmp, err := os.CreateTemp(dir, ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_, err = fmt.Fprintf(tmp, "%x\n", randomKey())
	if err := errors.Join(err, tmp.Sync(), tmp.Close()); err != nil {
		return err
	}
	if err := os.Link(tmp.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Open reads the file that Create wrote.
func Open(path string) (*Keys, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	seed, err := hex.DecodeString(strings.Trim(string(text), "\ufeff \t\r\n"))
	if err != nil || len(seed) != keySize {
		return nil, fmt.Errorf("%s is not a Liaison key file, which holds %d hexadecimal digits", path, 2*keySize)
	}
	return fromSeed(seed)
}

// Random returns keys that last as long as the process.
func Random() (*Keys, error) { return fromSeed(randomKey()) }

func fromSeed(seed []byte) (*Keys, error) {
	k := &Keys{seed: seed}
	var err error
	if k.root, err = vault.NewAEAD(k.Derive("root key")); err != nil {
		return nil, err
	}
	// One seed in 2^32 gives a number past the curve's order.
	for label := "signing key"; k.sign == nil; label += "+" {
		k.sign, _ = ecdsa.ParseRawPrivateKey(elliptic.P256(), k.Derive(label))
	}
	return k, nil
}

// Derive returns 32 secret bytes that are always the same for this file and
// label, and reveal nothing about those for another label.
func (k *Keys) Derive(label string) []byte {
	// Expand fails only on a length that the hash cannot give.
	key, _ := hkdf.Expand(sha256.New, k.seed, label, keySize)
	return key
}

// Generate implements vault.Keys.
func (k *Keys) Generate(_ context.Context, workspace string) (vault.DataKey, error) {
	plain := randomKey()
	return vault.DataKey{Plain: plain, Wrapped: k.root.Seal(nil, nil, plain, []byte(workspace))}, nil
}

// Unwrap implements vault.Keys.
func (k *Keys) Unwrap(_ context.Context, workspace string, wrapped []byte) ([]byte, error) {
	plain, err := k.root.Open(nil, nil, wrapped, []byte(workspace))
	if err != nil {
		return nil, vault.ErrInvalid
	}
	return plain, nil
}

// Sign implements vault.Signer.
func (k *Keys) Sign(_ context.Context, digest []byte) ([]byte, error) {
	return ecdsa.SignASN1(rand.Reader, k.sign, digest)
}

// PublicKey implements vault.Signer.
func (k *Keys) PublicKey(context.Context) (*ecdsa.PublicKey, error) { return &k.sign.PublicKey, nil }

func randomKey() []byte {
	key := make([]byte, keySize)
	rand.Read(key)
	return key
}

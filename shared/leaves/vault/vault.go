// Package vault seals the values that must never be stored in clear.
//
// There are three levels of key. A root key, which never leaves its holder
// (KMS, or a file for the embedded backend), wraps data keys. A data key
// belongs to one workspace and is kept in memory for five minutes, so a warm
// call asks the root for nothing, and disabling the root takes hold soon. Each
// value is encrypted with AES-256-GCM under a data key, and carries that key in
// wrapped form: nothing else need be stored or kept in step.
//
// A sealed value is laid out as
//
//	format (1 byte) | length of wrapped key (2) | wrapped key | nonce | ciphertext | tag
package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdsa"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
)

// KeyLife is how long a data key is used without asking the root key again.
const KeyLife = 5 * time.Minute

const (
	format     = 1
	headerSize = 3
	// cachedKeys bounds each cache. A key takes about a kilobyte.
	cachedKeys = 16384
	// keyTimeout bounds a request to the root key, which callers share and so
	// none of them may cancel.
	keyTimeout = 5 * time.Second
)

// ErrInvalid means that a value is damaged, or was sealed for another binding
// or under another root key. Trying again will not help, as it may after any
// other error.
var ErrInvalid = errors.New("vault: the value cannot be opened here")

// DataKey is a fresh 256-bit key, in clear and wrapped by the root key.
type DataKey struct {
	Plain, Wrapped []byte
}

// Keys is the root key. It is safe for concurrent use.
type Keys interface {
	// Generate makes a data key that unwraps only for the same workspace.
	Generate(ctx context.Context, workspace string) (DataKey, error)
	// Unwrap returns ErrInvalid for a key that this root did not wrap for this
	// workspace.
	Unwrap(ctx context.Context, workspace string, wrapped []byte) ([]byte, error)
}

// Signer is an ECDSA P-256 key. It is safe for concurrent use.
type Signer interface {
	// Sign returns the ASN.1 signature of a SHA-256 digest, as
	// ecdsa.VerifyASN1 takes it.
	Sign(ctx context.Context, digest []byte) ([]byte, error)
	// PublicKey returns the key that verifies the signatures.
	PublicKey(ctx context.Context) (*ecdsa.PublicKey, error)
}

// Binding says where a value belongs. It is authenticated with the value, so a
// ciphertext that is moved to another row does not open.
type Binding struct {
	Workspace, Connection, Origin, Purpose string
}

// encode gives each field its length, so no two bindings read alike.
func (b Binding) encode() []byte {
	out := make([]byte, 0, 8+len(b.Workspace)+len(b.Connection)+len(b.Origin)+len(b.Purpose))
	for _, field := range [...]string{b.Workspace, b.Connection, b.Origin, b.Purpose} {
		out = append(binary.AppendUvarint(out, uint64(len(field))), field...)
	}
	return out
}

// Vault seals and opens values. It is safe for concurrent use.
type Vault struct {
	keys    Keys
	now     func() time.Time
	sealing *lru.Cache[keyID, *dataKey] // by workspace alone
	opening *lru.Cache[keyID, *dataKey]
	flights singleflight.Group
}

type keyID struct{ workspace, wrapped string }

type dataKey struct {
	cipher.AEAD
	wrapped string
	expires time.Time
}

// New returns a vault under a root key. Cached keys age by now.
func New(keys Keys, now func() time.Time) *Vault {
	// lru.New fails only on a size below one.
	sealing, _ := lru.New[keyID, *dataKey](cachedKeys)
	opening, _ := lru.New[keyID, *dataKey](cachedKeys)
	return &Vault{keys: keys, now: now, sealing: sealing, opening: opening}
}

// Seal encrypts plain for b.
func (v *Vault) Seal(ctx context.Context, b Binding, plain []byte) ([]byte, error) {
	key, err := v.key(ctx, v.sealing, keyID{workspace: b.Workspace}, v.generate)
	if err != nil {
		return nil, err
	}
	out := make([]byte, 0, headerSize+len(key.wrapped)+len(plain)+key.Overhead())
	out = binary.BigEndian.AppendUint16(append(out, format), uint16(len(key.wrapped))) //nolint:gosec // generate checks the length
	return key.Seal(append(out, key.wrapped...), nil, plain, b.encode()), nil
}

// Open decrypts what Seal made for the same binding.
func (v *Vault) Open(ctx context.Context, b Binding, sealed []byte) ([]byte, error) {
	if len(sealed) < headerSize || sealed[0] != format {
		return nil, ErrInvalid
	}
	end := headerSize + int(binary.BigEndian.Uint16(sealed[1:]))
	if end == headerSize || end > len(sealed) {
		return nil, ErrInvalid
	}
	key, err := v.key(ctx, v.opening, keyID{b.Workspace, string(sealed[headerSize:end])}, v.unwrap)
	if err != nil {
		return nil, err
	}
	plain, err := key.Open(nil, nil, sealed[end:], b.encode())
	if err != nil {
		return nil, ErrInvalid
	}
	return plain, nil
}

// key returns a live key from cache, or fetches it once for all who wait.
func (v *Vault) key(ctx context.Context, cache *lru.Cache[keyID, *dataKey], id keyID,
	fetch func(context.Context, keyID) (*dataKey, error),
) (*dataKey, error) {
	live := func() (*dataKey, bool) {
		key, ok := cache.Get(id)
		return key, ok && v.now().Before(key.expires)
	}
	if key, ok := live(); ok {
		return key, nil
	}
	flight := v.flights.DoChan(fmt.Sprintf("%q%s", id.workspace, id.wrapped), func() (any, error) {
		if key, ok := live(); ok {
			return key, nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyTimeout)
		defer cancel()
		return fetch(ctx, id)
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-flight:
		key, _ := result.Val.(*dataKey)
		return key, result.Err
	}
}

func (v *Vault) generate(ctx context.Context, id keyID) (*dataKey, error) {
	made, err := v.keys.Generate(ctx, id.workspace)
	if err != nil {
		return nil, fmt.Errorf("vault: make a data key: %w", err)
	}
	if len(made.Wrapped) > math.MaxUint16 {
		return nil, errors.New("vault: the wrapped data key is too long")
	}
	key, err := v.remember(keyID{id.workspace, string(made.Wrapped)}, made.Plain)
	if err == nil {
		v.sealing.Add(id, key)
	}
	return key, err
}

func (v *Vault) unwrap(ctx context.Context, id keyID) (*dataKey, error) {
	plain, err := v.keys.Unwrap(ctx, id.workspace, []byte(id.wrapped))
	if err != nil {
		return nil, fmt.Errorf("vault: unwrap a data key: %w", err)
	}
	return v.remember(id, plain)
}

func (v *Vault) remember(id keyID, plain []byte) (*dataKey, error) {
	aead, err := NewAEAD(plain)
	if err != nil {
		return nil, err
	}
	key := &dataKey{AEAD: aead, wrapped: id.wrapped, expires: v.now().Add(KeyLife)}
	v.opening.Add(id, key)
	return key, nil
}

// NewAEAD returns AES-GCM that picks a random nonce for each value and stores
// it in front of the ciphertext.
func NewAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("vault: %w", err)
	}
	return cipher.NewGCMWithRandomNonce(block)
}

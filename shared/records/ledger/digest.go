// Package ledger makes the audit table's exports provable, and reads them.
//
// Each export gets a numbered digest, which holds the hash of each of its files
// and of the digest before, and is signed. Beside DynamoDB's own folder, a
// bucket holds:
//
//	digests/N.json   the digest
//	digests/N.sig    its ECDSA signature, as openssl reads one
//	checksums/N.crc  a checksum of each line, which only helps to name a damaged row
//	requests/N.json  the export that is to get digest N; unsigned
package ledger

import (
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/leaves/archive"
)

// The ledger's own folders.
const (
	DigestFolder   = "digests"
	ChecksumFolder = "checksums"
	RequestFolder  = "requests"
)

const (
	// format names what a signature is over, and the version of its layout.
	format    = "liaison-audit-digest/1"
	maxDigest = 16 << 20
	// workers is how many files are read at once, enough to hide S3's latency.
	workers = 8
)

// Digest is the signed account of one export. It holds nothing that depends on
// when it was made, so two sealers that race write the same bytes.
type Digest struct {
	Format string `json:"format"`
	// Number counts from 1, and Previous is the SHA-256 of the digest before.
	Number   int    `json:"number"`
	Previous string `json:"previous,omitzero"`
	Export   string `json:"export"`
	archive.Window
	// KeepUntil is when the bucket may delete the files, if ever.
	KeepUntil time.Time `json:"keep_until,omitzero"`
	Data      []File    `json:"data"`
	Manifests []File    `json:"manifests"`
	Checksums File      `json:"checksums"`

	text []byte
}

// File is a file as it was sealed.
type File struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Lines  int    `json:"lines,omitzero"`
}

func (d *Digest) files() []File { return slices.Concat(d.Data, d.Manifests, []File{d.Checksums}) }

func (d *Digest) expired(now time.Time) bool { return !d.KeepUntil.IsZero() && now.After(d.KeepUntil) }

const digestPattern = DigestFolder + "/%08d.json"

func digestName(number int) string    { return fmt.Sprintf(digestPattern, number) }
func signatureName(number int) string { return fmt.Sprintf("%s/%08d.sig", DigestFolder, number) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// errMalformed is a digest that was read and makes no sense.
var errMalformed = errors.New("it is not a digest that this version of Liaison can read")

// readDigest does not check the signature.
func readDigest(ctx context.Context, b archive.Bucket, number int) (*Digest, error) {
	text, err := archive.ReadFile(ctx, b, digestName(number), maxDigest)
	if err != nil {
		return nil, err
	}
	d := &Digest{text: text}
	if json.Unmarshal(text, d) != nil || d.Format != format {
		return &Digest{text: text}, fmt.Errorf("%s: %w", digestName(number), errMalformed)
	}
	return d, nil
}

// signed reports whether key signed d as the digest of that number.
func (d *Digest) signed(ctx context.Context, b archive.Bucket, number int, key *ecdsa.PublicKey) (bool, error) {
	signature, err := archive.ReadFile(ctx, b, signatureName(number), 1<<10)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	sum := sha256.Sum256(d.text)
	return err == nil && d.Number == number && ecdsa.VerifyASN1(key, sum[:], signature), err
}

// digestNumbers lists the digests in a bucket, in order.
func digestNumbers(ctx context.Context, b archive.Bucket) ([]int, error) {
	var numbers []int
	for name, err := range b.List(ctx, DigestFolder) {
		if err != nil {
			return nil, err
		}
		var n int
		if _, err := fmt.Sscanf(name, digestPattern, &n); err == nil && n > 0 && name == digestName(n) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

func noDigests(b archive.Bucket) error {
	return fmt.Errorf("%s holds no sealed export: it should have the folders %s and AWSDynamoDB", b.Location(), DigestFolder)
}

// EncodeKey returns a public key as PEM.
func EncodeKey(key *ecdsa.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), err
}

// ParseKey reads what EncodeKey wrote.
func ParseKey(text []byte) (*ecdsa.PublicKey, error) {
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		if key, ok := parsed.(*ecdsa.PublicKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("it is not an ECDSA public key in PEM form; liaison audit key prints one")
}

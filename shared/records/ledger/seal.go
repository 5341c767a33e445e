package ledger

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // Only to compare with DynamoDB's manifest.
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/vault"
)

// Seal signs the digest of the export that h has requested, and makes it h.Last.
// It does nothing while there is no such export, or it is not complete.
//
// An export that shows rows changed in the table is sealed like any other, as
// the evidence, and those rows are returned as faults.
func (h *Head) Seal(ctx context.Context, b archive.Backend, signer vault.Signer) ([]Fault, error) {
	if h.Request == nil || h.Request.ID == "" {
		return nil, nil
	}
	export, err := b.Describe(ctx, h.Request.ID)
	if err != nil || export.Manifest == "" {
		return nil, err
	}
	d := Digest{Format: format, Number: h.Last.Number + 1, Export: h.Request.ID, Window: export.Window}
	if b.Retention() > 0 {
		d.KeepUntil = d.To.Add(b.Retention())
	}
	if err := d.follow(ctx, b, &h.Last, signer); err != nil {
		return nil, err
	}
	faults, err := d.fill(ctx, b, export.Manifest)
	if err == nil {
		err = d.sign(ctx, b, signer)
	}
	if err != nil {
		return nil, fmt.Errorf("sealing export %s: %w", d.Export, err)
	}
	*h = Head{Last: d}
	return faults, nil
}

// follow chains d to last. It must not lend the key's authority to a forgery.
func (d *Digest) follow(ctx context.Context, b archive.Bucket, last *Digest, signer vault.Signer) error {
	if !d.To.After(last.To) || !d.Full() && !d.From.Equal(last.To) {
		return fmt.Errorf("export %s does not start at %s, where the last one ended", d.Export, stamp(last.To))
	}
	if last.Number == 0 {
		return nil
	}
	key, err := signer.PublicKey(ctx)
	if err != nil {
		return err
	}
	signed, err := last.signed(ctx, b, last.Number, key)
	if err == nil && !signed {
		err = fmt.Errorf("%s is not signed by this key, so no digest can follow it", digestName(last.Number))
	}
	d.Previous = hashOf(last.text)
	return err
}

// fill lists the export's files, which must be as its manifests say, and stores
// the checksums of their lines.
func (d *Digest) fill(ctx context.Context, b archive.Bucket, summaryName string) ([]Fault, error) {
	summary, err := exportfile.ReadSummary(ctx, b, summaryName)
	if err != nil {
		return nil, err
	}
	entries, err := exportfile.ReadManifest(ctx, b, exportfile.ManifestOf(summaryName))
	if err != nil {
		return nil, err
	}
	var faults []Fault
	var checksums []byte
	for _, e := range entries {
		in := inspector{fileFaults: fileFaults{name: e.Name}, window: d.Window}
		file, sum := File{Name: e.Name}, md5.New() //nolint:gosec // See the import.
		var unreadable error
		file.SHA256, err = hashFile(ctx, b, e.Name, func(r io.Reader) {
			unreadable = exportfile.Lines(io.TeeReader(r, sum), func(n int, line []byte) error {
				file.Lines, checksums = n, binary.BigEndian.AppendUint32(checksums, checksum(line))
				in.inspect(n, line)
				return ctx.Err()
			})
		})
		if err := errors.Join(err, unreadable); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
		if file.Lines != e.Items || !bytes.Equal(sum.Sum(nil), e.MD5) {
			return nil, fmt.Errorf("%s is not the file that its manifest describes", e.Name)
		}
		d.Data, faults = append(d.Data, file), append(faults, in.list()...)
	}
	if lines := len(checksums) / checksumSize; lines != summary.Items {
		return nil, fmt.Errorf("%s counts %d items, but the files hold %d", summaryName, summary.Items, lines)
	}
	for _, name := range []string{summaryName, exportfile.ManifestOf(summaryName)} {
		sum, err := hashFile(ctx, b, name, nil)
		if err != nil {
			return nil, err
		}
		d.Manifests = append(d.Manifests, File{Name: name, SHA256: sum})
	}
	d.Checksums = File{Name: fmt.Sprintf("%s/%08d.crc", ChecksumFolder, d.Number), SHA256: hashOf(checksums)}
	return faults, b.Put(ctx, d.Checksums.Name, bytes.NewReader(checksums))
}

// sign stores the digest last, so that one that exists is always complete.
func (d *Digest) sign(ctx context.Context, b archive.Bucket, signer vault.Signer) error {
	text, err := json.Marshal(d, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	text = append(text, '\n')
	d.text = text
	sum := sha256.Sum256(d.text)
	signature, err := signer.Sign(ctx, sum[:])
	if err != nil {
		return err
	}
	if err := b.Put(ctx, signatureName(d.Number), bytes.NewReader(signature)); err != nil {
		return err
	}
	if err := b.Create(ctx, digestName(d.Number), bytes.NewReader(d.text)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

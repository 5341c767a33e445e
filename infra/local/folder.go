package local

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/snapshot"
	"github.com/liaison/liaison/shared/leaves/store/embedded"
	"github.com/liaison/liaison/shared/leaves/vault/filekeys"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// tidyEvery is how often expired rows, and the bytes of deleted secrets, leave the disk.
const tidyEvery = time.Hour

// Folder is a data folder that is open. It holds:
//
//	keys       the root key and the signing key
//	store/     the three tables
//	exports/   sealed exports of the audit table
//	snapshot/  the audit table as it was last exported
//	host.env   what the host and Chief need to invoke the server
//	chief.env
type Folder struct {
	dir   string
	store *embedded.Store
	keys  *filekeys.Keys
}

// Open opens a data folder, and creates it if need be.
func Open(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	// A new key beside old data would leave every sign-in there unreadable.
	keyFile, storeDir := filepath.Join(dir, "keys"), filepath.Join(dir, "store")
	if _, err := os.Stat(storeDir); errors.Is(err, fs.ErrNotExist) {
		if err := filekeys.Create(keyFile); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	f := &Folder{dir: dir}
	if f.keys, err = filekeys.Open(keyFile); err != nil {
		return nil, fmt.Errorf("the data in %s cannot be opened without its key file: %w", dir, err)
	}
	if f.store, err = embedded.Open(storeDir); err != nil {
		return nil, err
	}
	_ = os.Remove(filepath.Join(dir, "host.env")) // it says that a server is ready
	return f, nil
}

// Config fills in the parts of a Config that the folder keeps.
func (f *Folder) Config(env action.Env) Config {
	env.Store, env.Keys, env.Signer = f.store, f.keys, f.keys
	env.Archive = snapshot.New(f.store, archive.Folder(filepath.Join(f.dir, "exports")), filepath.Join(f.dir, "snapshot"), env.Now)
	return Config{Env: env, Host: f.key("host"), Chief: f.key("chief")}
}

// key is the same at every start, so a shell that has read host.env stays good.
func (f *Folder) key(name string) Key {
	id := "LIAISON" + strings.ToUpper(name+hex.EncodeToString(f.keys.Derive(name + " id")[:4]))
	return Key{ID: id, Secret: api.Secret(hex.EncodeToString(f.keys.Derive(name + " secret")))}
}

// Announce writes host.env and chief.env for a server at endpoint. host.env comes
// last, so whoever waits for it finds both.
func (f *Folder) Announce(ctx context.Context, endpoint string) error {
	for _, name := range []string{"chief", "host"} {
		key := f.key(name)
		text := fmt.Sprintf("export AWS_ENDPOINT_URL_LAMBDA=%s\nexport AWS_REGION=%s\nexport AWS_ACCESS_KEY_ID=%s\nexport AWS_SECRET_ACCESS_KEY=%s\n",
			endpoint, Region, key.ID, string(key.Secret))
		if err := archive.Folder(f.dir).Put(ctx, name+".env", strings.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}

// Tend does for the store what DynamoDB does by itself, until ctx ends.
func (f *Folder) Tend(ctx context.Context, fault func(error)) {
	repeat(ctx, tidyEvery, func() {
		if err := f.store.Tidy(ctx, time.Now()); err != nil && ctx.Err() == nil {
			fault(err)
		}
	})
}

// Close closes the store.
func (f *Folder) Close() error { return f.store.Close() }

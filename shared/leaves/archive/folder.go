package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Folder is a Bucket in a directory, which the first write creates.
type Folder string

// partial starts the name of a file that is still being written.
const partial = ".partial-"

// Location implements Bucket.
func (f Folder) Location() string { return string(f) }

// Open implements Bucket. Names come from files that may have been tampered
// with, so neither they nor a symbolic link can lead out of the folder.
func (f Folder) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.OpenInRoot(string(f), filepath.FromSlash(name))
}

// Put implements Bucket.
func (f Folder) Put(_ context.Context, name string, content io.Reader) error {
	return f.write(name, content, os.Rename)
}

// Create implements Bucket.
func (f Folder) Create(_ context.Context, name string, content io.Reader) error {
	return f.write(name, content, os.Link)
}

func (f Folder) write(name string, content io.Reader, publish func(from, to string) error) error {
	local, err := filepath.Localize(name)
	if err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	path := filepath.Join(string(f), local)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), partial)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }() // After a rename it is gone already.
	_, err = io.Copy(temp, content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return publish(temp.Name(), path)
}

// List implements Bucket.
func (f Folder) List(_ context.Context, folder string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		err := fs.WalkDir(os.DirFS(string(f)), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), partial) && !yield(name, nil) {
				return fs.SkipAll
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield("", err)
		}
	}
}

package vfs

import (
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"strings"
)

// Replacement is a file that is written under another name, and takes its own only when it is whole.
type Replacement struct {
	fsys            FS
	path, temporary string
	file            io.WriteCloser // nil once closed
}

// Replace starts the file that is to stand at path. The caller ends with Close.
func Replace(fsys FS, path string) (_ *Replacement, err error) {
	// The dot hides it from those who read every file of a folder.
	r := &Replacement{fsys: fsys, path: path, temporary: filepath.Join(filepath.Dir(path), ".penstock-"+strings.ToLower(rand.Text()[:16])+".tmp")}
	if r.file, err = fsys.Create(r.temporary); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Replacement) Write(p []byte) (int, error) { return r.file.Write(p) }

// Commit puts the file in its place. If only making the new name durable fails, that is the warning.
func (r *Replacement) Commit() (warning, err error) {
	file := r.file
	r.file = nil
	if err := errors.Join(file.Close(), r.fsys.Sync(r.temporary)); err != nil {
		return nil, err
	}
	if err := r.fsys.Rename(r.temporary, r.path); err != nil {
		return nil, err
	}
	r.temporary = ""
	return r.fsys.SyncDir(filepath.Dir(r.path)), nil
}

// Close deletes the file, unless it is in its place.
func (r *Replacement) Close() {
	if r.file != nil {
		_ = r.file.Close() // nothing in it is wanted
	}
	if r.temporary != "" {
		_ = r.fsys.Remove(r.temporary) // the statement has its error already
	}
}

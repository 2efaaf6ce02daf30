package input

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vfs"
)

// Writable refuses, before any row is made, a name that no file can be renamed to.
func (o *Opener) Writable(name string) error {
	refuse := func(message, hint string) error {
		return &errs.Error{Code: errs.IO, File: name, Message: message, Hint: hint}
	}
	info, err := o.FS.Stat(o.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = o.FS.Stat(filepath.Dir(o.Path(name))); errors.Is(err, fs.ErrNotExist) {
			return refuse("its folder does not exist", "create the folder; a relative path starts at the working directory")
		}
	} else if err == nil && !info.Mode().IsRegular() {
		return refuse("this is a folder, a pipe or a device", "name a file; the command's --format prints rows for a pipe")
	}
	if err != nil {
		return failure(name, err)
	}
	return nil
}

// Replace starts a file that is to take the place of any with that name.
func (o *Opener) Replace(name string) (*vfs.Replacement, error) {
	return vfs.Replace(o.FS, o.Path(name))
}

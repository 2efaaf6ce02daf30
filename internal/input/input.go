// Package input finds and reads the files that a load names.
package input

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vfs"
)

// File is an input as it was when the statement was bound.
type File struct {
	Name     string // as the statement or its glob spelled it
	Size     int64
	Modified time.Time
	Pipe     bool // can be read only once, and has no size

	// Identify sets these.
	Encoding Encoding
	packing  *packing
}

// Stream reports whether the file can be read only from start to end.
func (f File) Stream() bool { return f.Pipe || f.packing != nil || f.Encoding.codec != nil }

// Opener opens the inputs of one statement.
type Opener struct {
	Ctx   context.Context // ends a read that waits on a pipe
	Dir   string          // where relative names start; "" is the working directory
	FS    vfs.FS          // holds the files that COPY writes
	pipes map[string]*pipe
}

// Path returns the path that a name in a statement means.
func (o *Opener) Path(name string) string {
	if o.Dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(o.Dir, name)
}

// glob is path for a pattern. Whatever the directory's name holds stands for itself.
func (o *Opener) glob(pattern string) string {
	marks := []string{"*", "[*]", "?", "[?]", "[", "[[]"}
	if filepath.Separator != '\\' {
		marks = append(marks, `\`, `\\`)
	}
	literal := Opener{Dir: strings.NewReplacer(marks...).Replace(o.Dir)}
	return literal.Path(pattern)
}

// Find returns the file of that name or else, sorted by name, those that it matches as a glob.
func (o *Opener) Find(pattern string) ([]File, error) {
	if pattern == Stdin {
		return []File{{Name: Stdin, Pipe: true}}, nil
	}
	file, err := o.stat(pattern)
	if !errors.Is(err, fs.ErrNotExist) || !strings.ContainsAny(pattern, "*?[") {
		return []File{file}, err
	}
	names, err := filepath.Glob(o.glob(pattern))
	if err != nil || len(names) == 0 {
		e := errs.Hinted(errs.New(errs.IO, "no file matches this pattern"), "a relative path starts at the working directory")
		e.File = pattern
		return nil, e
	}
	slices.Sort(names)
	files := make([]File, len(names))
	for i, name := range names {
		if o.Path(pattern) != pattern {
			name, _ = filepath.Rel(o.Dir, name) // it was joined to o.Dir just now
		}
		if files[i], err = o.stat(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (o *Opener) stat(name string) (File, error) {
	info, err := os.Stat(o.Path(name))
	switch {
	case err != nil:
		e := failure(name, err)
		if errors.Is(err, fs.ErrNotExist) {
			e.Hint = "check the name; a relative path starts at the working directory"
		}
		return File{}, e
	case info.IsDir():
		e := errs.Hinted(errs.New(errs.IO, "this is a folder"), "name its files with a pattern, such as '%s.csv' or '%[1]s.parquet'", filepath.Join(name, "*"))
		e.File = name
		return File{}, e
	case !info.Mode().IsRegular():
		return File{Name: name, Pipe: true}, nil
	}
	return File{Name: name, Size: info.Size(), Modified: info.ModTime()}, nil
}

// ReadAt fills p from a file that is not a stream.
func (o *Opener) ReadAt(f File, p []byte, offset int64) error {
	file, err := os.Open(o.Path(f.Name))
	if err != nil {
		return failure(f.Name, err)
	}
	defer file.Close()
	_, err = file.ReadAt(p, offset)
	if changed := unchanged(f, file); changed != nil {
		return changed
	}
	if err != nil {
		return failure(f.Name, err)
	}
	return nil
}

// unchanged is checked after reading, so that no load mixes two versions of a file.
func unchanged(f File, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return failure(f.Name, err)
	}
	if !f.Pipe && (info.Size() != f.Size || !info.ModTime().Equal(f.Modified)) {
		e := errs.Hinted(errs.New(errs.IO, "the file changed while it was read"), "load it again once it is complete")
		e.File = f.Name
		return e
	}
	return nil
}

func failure(name string, err error) *errs.Error {
	if e, ok := errors.AsType[*errs.Error](err); ok {
		return e
	}
	e := errs.From(err)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		e.Message, e.Hint = "the file is cut short", "copy or download it again"
	}
	e.File = name
	return e
}

// Package storage keeps a database's files: the manifest, the segments that it names, and the
// locks by which readers and writers in any process keep out of each other's way.
//
// One primitive commits: compare-and-swap of manifest.json. docs/format.md has the layout and the
// numbered rules that comments here refer to.
package storage

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vfs"
)

// The names in a database's folder.
const (
	manifestFile = "manifest.json"
	lockFile     = "manifest.lock"
	tablesDir    = "tables"
	listsDir     = "lists"
	logDir       = "log"
	versionsDir  = "versions"
	pinsDir      = "pins"
	writersDir   = "writers"
)

// Store is one database. It is safe for concurrent use.
type Store struct {
	fs       vfs.FS
	dir      string
	hooks    RoutingHooks
	releases releases

	durable atomic.Int64 // a generation that is known to survive a crash

	mu      sync.Mutex
	encoded []byte // of current
	current *manifest
	lists   map[string]sideFile // of the latest manifest's lists, those that were read
}

// Open opens the database in dir, which is created at the first write.
func Open(fsys vfs.FS, dir string, hooks RoutingHooks) (*Store, error) {
	if scheme, _, isURL := strings.Cut(dir, "://"); isURL && !strings.ContainsAny(scheme, `/\`) {
		e := errs.Hinted(errs.New(errs.IO, "this is a URL, and a database is a local folder"), "name a folder")
		e.File = dir
		return nil, e
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := fsys.Stat(dir); err == nil && !info.IsDir() {
		e := errs.Hinted(errs.New(errs.IO, "this is a file, and a database is a folder"), "name a folder, or one to create; a script goes after -f")
		e.File = dir
		return nil, e
	}
	s := &Store{fs: fsys, dir: dir, hooks: hooks, lists: map[string]sideFile{}}
	_, err = s.readManifest()
	return s, err
}

// path returns where a name in the database is. Names use slashes on every system.
func (s *Store) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

// readManifest returns the latest manifest, or the empty one of a database not yet created.
func (s *Store) readManifest() (*manifest, error) {
	encoded, err := vfs.ReadFile(s.fs, s.path(manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		// The manifest is created before any table's folder, and never deleted.
		if _, statErr := s.fs.Stat(s.path(tablesDir)); statErr != nil {
			return absent, nil
		}
		if encoded, err = vfs.ReadFile(s.fs, s.path(manifestFile)); errors.Is(err, fs.ErrNotExist) {
			e := errs.New(errs.Corrupt, "the folder has %s/ but no %s", tablesDir, manifestFile)
			e.File = s.dir
			return nil, errs.Hinted(e, "restore the manifest from a backup; for a new database, name another folder")
		}
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || !bytes.Equal(encoded, s.encoded) {
		m, err := decodeManifest(s.path(manifestFile), encoded)
		if err != nil {
			return nil, err
		}
		s.encoded, s.current = encoded, m
		s.forgetLists(m)
	}
	return s.current, nil
}

// id returns that of a database which has been seen to exist.
func (s *Store) id() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.ID
}

// inFolder runs create, which makes the file of that name, after making its folder. It tries again
// if a collector removed the empty folder in between.
func (s *Store) inFolder(name string, create func(path string) error) (err error) {
	for range 10 {
		if err = s.fs.MkdirAll(s.path(path.Dir(name))); err == nil {
			err = create(s.path(name))
		}
		// MkdirAll says ErrExist if the folder came and went while it ran.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// remove deletes a file, and the folders of a table that this leaves empty.
func (s *Store) remove(name string) error {
	if err := vfs.RemoveIfThere(s.fs, s.path(name)); err != nil {
		return err
	}
	for dir := path.Dir(name); strings.Contains(dir, "/") && s.fs.Remove(s.path(dir)) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// newID returns a name that nothing else has, in letters that every file system keeps apart.
func newID() string { return strings.ToLower(rand.Text()[:16]) }

package storage

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vfs"
)

// ErrRace says that another writer committed first. The transaction may Rebase and try again.
var ErrRace = errors.New("storage: another writer committed first")

// Commit makes the changes the next version, durably, and returns its number.
func (t *Txn) Commit() (int64, error) {
	if err := t.register(); err != nil {
		return 0, err
	}
	stage := t.Stage()
	next, err := t.prepare(stage)
	if err == nil {
		err = t.store.swap(t.base.Generation, next)
	}
	t.unsure = errs.CodeOf(err) == errs.CommitUnknown
	if t.keep = err == nil || t.unsure; !t.keep {
		stage.Discard()
		return 0, err
	}
	return next.Generation, err
}

// prepare returns the manifest to commit, with its new lists on stage and synced.
func (t *Txn) prepare(stage *Stage) (_ *manifest, err error) {
	next := t.view.draft()
	for i, table := range next.Tables {
		if table != t.base.table(table.Schema.ID) {
			if next.Tables[i], err = stage.shelve(next, table); err != nil {
				return nil, err
			}
		}
	}
	if err := stage.keepVersion(t.base, next); err != nil {
		return nil, err
	}
	if err := stage.shelveLog(next); err != nil {
		return nil, err
	}
	record := &next.pending
	record.Version, record.ID, record.Time = next.Generation, t.id, time.Now().UTC().Truncate(time.Microsecond)
	next.Commits = append(slices.Clip(next.Commits), *record)

	gone, _ := t.store.collect(t.base) // a file that will not go stays listed, and Close warns of it
	next.Retired = slices.DeleteFunc(next.Retired, func(r retired) bool { return gone[r.Path] })
	oldest, expired, err := t.store.expired(next, record.Time)
	if err != nil {
		return nil, err
	}
	next.Oldest, next.Retired = oldest, append(next.Retired, expired...)
	return next, stage.Sync()
}

// create gives a new database its folder and an empty manifest.
func (s *Store) create() error {
	if err := s.fs.MkdirAll(s.dir); err != nil {
		return err
	}
	// Any of the folders above may be new, made by this writer or by one that races it. One that
	// cannot be opened was made by neither.
	for dir := s.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if err := s.fs.SyncDir(filepath.Dir(dir)); err != nil && !readOnly(err) {
			return err
		}
	}
	err := s.swap(beforeCreation, &manifest{ID: newID()})
	if errors.Is(err, ErrRace) {
		return s.fs.SyncDir(s.dir)
	}
	return certain(err) // an empty database is the same whether it exists or not
}

// beforeCreation is the generation of a database that has no manifest.
const beforeCreation = -1

// swap replaces the manifest, if it is still of the expected generation (rule 2).
func (s *Store) swap(expected int64, next *manifest) error {
	next.FormatVersion = formatVersion
	if err := next.validate(); err != nil {
		return errs.New(errs.Internal, "refusing to write a manifest: %v", err)
	}
	if next.ID == "" { // its transaction began before the database was created
		next.ID = s.id()
	}
	encoded, err := seal(next)
	if err != nil {
		return err
	}
	lock, err := s.fs.Lock(s.path(lockFile), vfs.Exclusive)
	if err != nil {
		return err
	}
	defer lock.Close()
	current, err := s.readManifest()
	if err != nil {
		return err
	}
	if (current == absent) != (expected == beforeCreation) || current != absent && current.Generation != expected {
		return ErrRace
	}
	if renamed, err := replaceFile(s.fs, s.path(manifestFile), encoded); err != nil {
		if renamed {
			e := errs.New(errs.CommitUnknown, "version %d may or may not be committed: %v", next.Generation, err)
			e.Err = err
			return errs.Hinted(e, "once the disk works again, it is committed if SHOW HISTORY lists the id %s", next.pending.ID)
		}
		return err
	}
	s.durable.Store(next.Generation)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.encoded, s.current = encoded, next
	s.forgetLists(next)
	return nil
}

// replaceFile gives a file new content, atomically and durably. The caller holds its lock. If it
// fails, renamed says whether the new content may be in place.
func replaceFile(fsys vfs.FS, path string, content []byte) (renamed bool, _ error) {
	temporary := path + ".tmp"
	if err := vfs.WriteFile(fsys, temporary, content); err != nil {
		_ = fsys.Remove(temporary) // the next commit overwrites what stays
		return false, err
	}
	if err := fsys.Rename(temporary, path); err != nil {
		// A rename that reports failure may have happened. It has not if its source is still there.
		return fsys.Remove(temporary) != nil, err
	}
	return true, fsys.SyncDir(filepath.Dir(path))
}

package storage

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vfs"
)

// reserved starts the name of every file that Penstock puts in an external folder (rule 9).
const reserved = "penstock-compacted-"

// folder is one partition of an external table, as one consistent read found it.
type folder struct {
	store    *Store
	dir      string
	manifest *folderManifest // nil if there is none
	live     []*foreignFile
	strays   []Swept // folders and Parquet files that are not read, and not ours to delete
}

// foreignFile is a live file of a folder.
type foreignFile struct {
	identity
	footer *pq.Footer
	held   vfs.Reader // keeps it readable after a compaction has deleted it; may be nil
}

func (f *foreignFile) letGo() {
	if f.held != nil {
		_ = f.held.Close() // only read from
		f.held = nil
	}
}

func (f *foreignFile) segment(p *Partition) Segment {
	extent := catalog.Extent{Files: 1, RowGroups: int64(f.footer.RowGroups()), Rows: f.footer.Rows(), Bytes: f.Size}
	return Segment{Path: p.folder.path(f.Name), Partition: p.Name, Written: f.Modified, Summary: Summary{Extent: extent}, foreign: f}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// read finds the live files, and keeps up to hold of them open. It reads the manifest, lists,
// opens, and starts again if the manifest is no longer the same (rule 11).
func (f *folder) read(hold int) (err error) {
	const mostRestarts = 100
	for restart := 0; restart < mostRestarts; restart++ {
		if f.manifest, err = f.readManifest(); err != nil {
			return err
		}
		failure := f.openLive(hold)
		again, err := f.readManifest()
		same := err == nil && (again == nil) == (f.manifest == nil) && (again == nil || bytes.Equal(again.encoded, f.manifest.encoded))
		if same && failure == nil {
			return nil
		}
		for _, file := range f.live {
			file.letGo()
		}
		if f.live, f.strays = nil, nil; err != nil {
			return err
		}
		if same && !errors.Is(failure, errVanished) {
			return failure
		}
	}
	return folderChanged(f.dir)
}

// errVanished says that a file went between the listing and its opening.
var errVanished = errors.New("storage: an unlisted file vanished")

func folderChanged(path string) error {
	e := errs.Hinted(errs.New(errs.Conflict, "it changed while the statement ran"), "run the statement again")
	e.File = path
	return e
}

func (f *folder) openLive(hold int) error {
	entries, err := f.store.fs.List(f.dir)
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	if f.manifest != nil {
		for _, name := range f.manifest.Files {
			if err := f.open(name, true, hold); err != nil {
				return missing(err)
			}
			listed[name] = true
		}
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case e.IsDir() && name[0] != '.' && name[0] != '_':
			f.strays = append(f.strays, Swept{Path: f.path(name), Fate: Left, Reason: "the table has no level for this folder; if it needs one, drop the table and create it again"})
		case listed[name] || e.IsDir() || filepath.Ext(name) != ".parquet" || name[0] == '.':
		case f.manifest != nil && !f.manifest.ours():
			f.stray(e, "another program's manifest does not list it")
		case strings.HasPrefix(name, reserved) && f.manifest == nil:
			f.stray(e, "it is the output of a compaction, and the manifest that named it is gone")
		case strings.HasPrefix(name, reserved):
		default:
			switch err := f.open(name, false, hold); {
			case errors.Is(err, pq.ErrNoFooter):
				f.stray(e, "it has no footer, so it may still be being written")
			case errors.Is(err, fs.ErrNotExist):
				if _, err := f.store.fs.Stat(f.dir); err == nil && e.Type() != fs.ModeSymlink {
					return errVanished
				}
				return err
			case err != nil:
				return err
			}
		}
	}
	return nil
}

func (f *folder) stray(e fs.DirEntry, reason string) {
	stray := Swept{Path: f.path(e.Name()), Fate: Left, Reason: reason}
	if info, err := e.Info(); err == nil {
		stray.Bytes = info.Size()
	}
	f.strays = append(f.strays, stray)
}

// open adds a file to the live ones, unless it is unlisted and superseded.
func (f *folder) open(name string, listed bool, hold int) error {
	in, err := f.store.fs.Open(f.path(name))
	if err != nil {
		return err
	}
	file := &foreignFile{held: in}
	keep := false
	defer func() {
		if !keep {
			file.letGo()
		}
	}()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	if file.identity = identityOf(info); !listed && f.manifest.supersedes(file.identity) {
		return nil
	}
	parsed, err := pq.Open(f.path(name), in, file.Size)
	if err != nil {
		return err
	}
	file.footer, keep = parsed.Footer, len(f.live) < hold
	f.live = append(f.live, file)
	return nil
}

// reopen opens a live file. If it is not the one that was listed, the rows may be anywhere.
func (s *Store) reopen(path string, f *foreignFile) (*SegmentReader, error) {
	if f.held != nil {
		return &SegmentReader{File: f.footer.On(path, f.held, f.Size)}, nil
	}
	in, err := s.fs.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, folderChanged(path)
	}
	if err != nil {
		return nil, err
	}
	r := &SegmentReader{File: f.footer.On(path, in, f.Size), file: in}
	info, err := in.Stat()
	if err == nil && !f.is(identityOf(info)) {
		err = folderChanged(path)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

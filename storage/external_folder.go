package storage

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/penstockdb/penstock/internal/contents"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vfs"
)

// reserved starts the name of every file that Penstock puts in an external folder (rule 9).
const reserved = "penstock-compacted-"

// folder is one partition of an external table, as one consistent read found it.
type folder struct {
	files    vfs.Store
	guard    guard
	dir      string
	manifest *folderManifest // nil if there is none
	live     []*foreignFile
	strays   []Swept // folders and Parquet files that are not read, and not ours to delete
}

// foreignFile is a live file of a folder.
type foreignFile struct {
	identity
	files  vfs.Store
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
	extent := contents.Extent{Files: 1, RowGroups: int64(f.footer.RowGroups()), Rows: f.footer.Rows(), Bytes: f.Size}
	return Segment{Path: p.folder.path(f.Name), Partition: p.Name, Written: f.Modified, Summary: Summary{Extent: extent}, foreign: f}
}

func (f *folder) path(name string) string { return vfs.Join(f.dir, name) }

// read finds the live files, and keeps as many of them open as it can take from room. It reads the
// manifest, lists, opens, and starts again if the manifest is no longer the same (rule 11).
func (f *folder) read(room *atomic.Int64) (err error) {
	const mostRestarts = 100
	for restart := 0; restart < mostRestarts; restart++ {
		if f.manifest, err = f.readManifest(); err != nil {
			return err
		}
		failure := f.openLive(room)
		again, err := f.readManifest()
		same := err == nil && (again == nil) == (f.manifest == nil) && (again == nil || bytes.Equal(again.encoded, f.manifest.encoded))
		if same && failure == nil {
			return nil
		}
		for _, file := range f.live {
			if file.held != nil {
				room.Add(1)
			}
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

// candidate is a file that may be live, and what opening it gave.
type candidate struct {
	name  string
	entry fs.DirEntry  // nil if the manifest lists it
	file  *foreignFile // nil if it is superseded
	err   error
}

func (f *folder) openLive(room *atomic.Int64) (failure error) {
	entries, err := f.files.List(f.dir, "")
	if err != nil {
		return err
	}
	candidates := f.candidates(entries)
	vfs.Each(f.files, candidates, func(c *candidate) { c.file, c.err = f.open(c.name, c.entry == nil, room) })
	for _, c := range candidates {
		switch {
		case c.file != nil:
			f.live = append(f.live, c.file)
		case c.err == nil || failure != nil:
		case errors.Is(c.err, vfs.ErrChanged):
			failure = errVanished
		case c.entry == nil:
			failure = lost(c.err)
		case errors.Is(c.err, pq.ErrNoFooter):
			f.stray(c.entry, "it has no footer, so it may still be being written")
		case errors.Is(c.err, fs.ErrNotExist) && c.entry.Type() != fs.ModeSymlink:
			_, err := f.files.Stat(f.dir)
			failure = cmp.Or(err, errVanished)
		default:
			failure = c.err
		}
	}
	return failure
}

// candidates returns the listed files and then the unlisted ones, and notes the strays.
func (f *folder) candidates(entries []fs.DirEntry) (found []candidate) {
	listed := map[string]bool{}
	if f.manifest != nil {
		for _, name := range f.manifest.Files {
			found, listed[name] = append(found, candidate{name: name}), true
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
		case !strings.HasPrefix(name, reserved):
			found = append(found, candidate{name: name, entry: e})
		}
	}
	return found
}

func (f *folder) stray(e fs.DirEntry, reason string) {
	stray := Swept{Path: f.path(e.Name()), Fate: Left, Reason: reason}
	if info, err := e.Info(); err == nil {
		stray.Bytes = info.Size()
	}
	f.strays = append(f.strays, stray)
}

// open reads a file's footer. It returns nil for one that is unlisted and superseded.
func (f *folder) open(name string, listed bool, room *atomic.Int64) (*foreignFile, error) {
	in, err := f.files.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	file := &foreignFile{files: f.files, held: in}
	keep := false
	defer func() {
		if !keep {
			file.letGo()
		}
	}()
	info, err := in.Stat()
	if err != nil {
		return nil, err
	}
	if file.identity = identityOf(info); !listed && f.manifest.supersedes(file.identity) {
		return nil, nil
	}
	parsed, err := pq.Open(f.path(name), in, file.Size)
	if err != nil {
		return nil, err
	}
	if file.footer, keep = parsed.Footer, room.Add(-1) >= 0; !keep {
		room.Add(1)
	}
	return file, nil
}

// reopen opens a live file. If it is not the one that was listed, the rows may be anywhere.
func (f *foreignFile) reopen(path string) (*SegmentReader, error) {
	if f.held != nil {
		return &SegmentReader{File: f.footer.On(path, f.held, f.Size)}, nil
	}
	explain := func(err error) error {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, vfs.ErrChanged) {
			return folderChanged(path)
		}
		return err
	}
	in, err := f.files.Open(path)
	if err != nil {
		return nil, explain(err)
	}
	r := &SegmentReader{File: f.footer.On(path, vfs.Explained(in, explain), f.Size), file: in}
	info, err := in.Stat()
	if err == nil && !f.is(identityOf(info)) {
		err = folderChanged(path)
	}
	if err != nil {
		r.Close()
		return nil, explain(err)
	}
	return r, nil
}

package storage

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/types"
)

// Stage is new segments and files that no manifest names yet. Its writers may run in parallel.
type Stage struct {
	txn       *Txn
	placement placement

	mu     sync.Mutex // also guards the transaction's registration and its count of files
	names  []string
	remote []retired
}

func newStage(t *Txn) *Stage {
	return &Stage{txn: t, placement: placement{homes: map[partitionOf]home{}, filled: map[catalog.ID]map[string]bool{}, unsettled: map[catalog.ID][]rehoming{}}}
}

func (st *Stage) register() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.txn.register()
}

// newName returns a name in a folder that starts with the writer's id, for VACUUM to know it by.
func (st *Stage) newName(folder string) (string, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.txn.files++
	return fmt.Sprintf("%s/%s-%d", folder, st.txn.id, st.txn.files), st.txn.register()
}

// newRemote names a segment that is about to be sent to a partition.
func (st *Stage) newRemote(p RoutedPartition) (string, error) {
	name, err := st.newName(remoteDir)
	if err == nil {
		st.noteRemote(retired{Path: name}, p)
	}
	return name, err
}

func (st *Stage) noteRemote(r retired, p RoutedPartition) {
	st.mu.Lock()
	defer st.mu.Unlock()
	r.Remote = ownerOf(p)
	st.remote = append(st.remote, r)
}

// create makes a new file in a folder of the database.
func (st *Stage) create(folder, extension string) (name string, file io.WriteCloser, err error) {
	t := st.txn
	if name, err = st.newName(folder); err != nil {
		return "", nil, err
	}
	name += extension
	st.mu.Lock()
	st.names = append(st.names, name)
	st.mu.Unlock()
	err = t.store.inFolder(name, func(path string) error {
		file, err = t.store.fs.Create(path)
		return err
	})
	return name, file, err
}

// Sync makes the files durable, with their names and those of their folders (rule 2). A folder may
// be another writer's, made and not yet synced, so all are synced and not only the new ones.
func (st *Stage) Sync() error {
	const overlap = 16 // syncs wait for the disk, which serves many in one flush
	s, folders := st.txn.store, map[string]bool{}
	var group errgroup.Group
	group.SetLimit(overlap)
	for _, name := range st.names {
		group.Go(func() error { return s.fs.Sync(s.path(name)) })
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			folders[dir] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		group.Go(func() error { return s.fs.SyncDir(s.path(folder)) })
	}
	return group.Wait()
}

// Discard deletes the files, and releases what was sent to handles (rule 12). What stays is an
// orphan, which no reader sees.
func (st *Stage) Discard() {
	for _, name := range st.names {
		_ = st.txn.store.remove(name)
	}
	_ = st.txn.store.release(st.remote, map[string]bool{}, map[string]failedRelease{})
	st.names, st.remote = nil, nil
}

// SegmentWriter writes one segment.
type SegmentWriter struct {
	*pq.Writer
	file    io.WriteCloser
	spanned []pq.Column
	segment Segment
}

// Create starts a segment of a partition.
func (st *Stage) Create(t *catalog.Table, partition string) (*SegmentWriter, error) {
	name, file, err := st.create(st.txn.view.planned(t).partitionFolder(partition), ".parquet")
	if err != nil {
		return nil, err
	}
	return &SegmentWriter{pq.NewWriter(file, pq.LayoutOf(FileColumns(t, t.Columns))), file, FileColumns(t, summarized(t)), Segment{Path: name, Partition: partition}}, nil
}

// Finish closes the file and describes it.
func (w *SegmentWriter) Finish() (Segment, error) {
	footer, err := w.Close()
	if err = errors.Join(err, w.file.Close()); err != nil {
		return Segment{}, err
	}
	s := w.segment
	s.Checksum, s.Spans = footer.Checksum, map[catalog.ColumnID]span{}
	s.Extent = catalog.Extent{Files: 1, RowGroups: int64(footer.RowGroups()), Rows: footer.Rows(), Bytes: w.Size()}
	for _, c := range w.spanned {
		var all types.Span
		for group := range footer.RowGroups() {
			all = all.Union(footer.Span(group, c))
		}
		s.Spans[catalog.ColumnID(c.ID)] = spanOf(all)
	}
	return s, nil
}

// Abandon closes a file that its stage will discard.
func (w *SegmentWriter) Abandon() { _ = w.file.Close() }

package storage

import (
	"github.com/penstockdb/penstock/catalog"
)

// Snapshot is one version of a database, with a transaction's own changes on top. It is immutable,
// and its files stay until that transaction closes.
type Snapshot struct {
	store *Store
	m     *manifest
}

// Catalog returns the tables.
func (s *Snapshot) Catalog() catalog.Catalog { return s.m.catalog }

// Stamp returns a name for a table's rows as they are. Equal stamps mean equal rows.
func (s *Snapshot) Stamp(t *catalog.Table) string { return s.m.table(t.ID).Stamp }

// Extent returns how much a table holds.
func (s *Snapshot) Extent(t *catalog.Table) (sum catalog.Extent, _ error) {
	for _, l := range s.m.table(t.ID).Lists {
		sum = sum.Plus(l.extent())
	}
	return sum, nil
}

// Segments returns, in row order, the segments of a table that keep accepts, or all if it is nil.
// keep also sees summaries of many segments, and refusing one spares reading their list.
func (s *Snapshot) Segments(t *catalog.Table, keep func(*Summary) bool) (kept []Segment, _ error) {
	for _, l := range s.m.table(t.ID).Lists {
		if keep != nil && l.Summary != nil && !keep(l.Summary) {
			continue
		}
		segments, err := s.store.segments(&l)
		if err != nil {
			return nil, err
		}
		for i := range segments {
			if keep == nil || keep(&segments[i].Summary) {
				kept = append(kept, segments[i])
			}
		}
	}
	return kept, nil
}

// Files returns the files of a table, in row order.
func (s *Snapshot) Files(t *catalog.Table) ([]catalog.File, error) {
	segments, err := s.Segments(t, nil)
	files := make([]catalog.File, len(segments))
	for i, segment := range segments {
		files[i] = catalog.File{Path: s.store.path(segment.Path), Partition: segment.Partition, Extent: segment.Extent}
	}
	return files, err
}

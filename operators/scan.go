package operators

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/plan"
	"github.com/penstockdb/penstock/storage"
)

// scan reads stored rows, a row group a slice. It skips files by the manifest's statistics, and
// row groups by their footer's.
type scan struct {
	*plan.Scan
	run      *run
	segments []storage.Segment
	ends     []int // the slices up to the end of each segment
}

// scanner is one worker's reader, and the file that it read last.
type scanner struct {
	reader  *pq.Reader
	segment int
	file    *storage.SegmentReader
}

func (s *scanner) Close() {
	if s.file != nil {
		s.file.Close()
		s.file = nil
	}
}

func (s *scan) Slices(t *exec.Task) (n int, err error) {
	if s.Unless != nil && s.run.set(s.Unless).index != nil {
		return 0, nil
	}
	all, err := s.run.Snapshot.Extent(s.Table)
	if err != nil {
		return 0, err
	}
	s.segments, err = s.run.Snapshot.Segments(s.Table, func(summary *storage.Summary) bool {
		return summary.Since > s.After && s.matters(summary.Span)
	})
	for _, segment := range s.segments {
		n += int(segment.RowGroups)
		s.ends = append(s.ends, n)
	}
	t.Count("files_read", int64(len(s.segments)))
	t.Count("files_pruned", all.Files-int64(len(s.segments)))
	t.Count("row_groups_pruned", all.RowGroups-int64(n))
	return n, err
}

// matters reports whether rows with these spans can be of use.
func (s *scan) matters(span func(catalog.Column) types.Span) bool {
	if s.Wanted != nil && !s.Wanted.MayHold(func(i int) types.Span { return span(s.Columns[i]) }) {
		return false
	}
	return s.Near == nil || slices.ContainsFunc(s.Near, func(n plan.Near) bool { return s.run.keySets[n.Set].span.Meets(span(n.Column)) })
}

func (s *scan) Read(t *exec.Task, push exec.Push) (err error) {
	local := exec.Local(t, func() *scanner { return &scanner{reader: pq.NewReader(storage.FileColumns(s.Columns))} })
	at, _ := slices.BinarySearch(s.ends, t.Slice+1)
	if local.file == nil || local.segment != at {
		local.Close()
		if local.file, err = s.run.Snapshot.Open(&s.segments[at]); err != nil {
			return err
		}
		local.segment = at
	}
	group := t.Slice - s.ends[at] + int(s.segments[at].RowGroups)
	if !s.matters(func(c catalog.Column) types.Span { return local.file.Span(group, storage.FileColumn(c)) }) {
		t.Count("row_groups_pruned", 1)
		return nil
	}
	t.Count("row_groups_read", 1)
	bytes, err := local.reader.Start(local.file.File, group)
	if err != nil {
		return err
	}
	t.ReadBytes(int(bytes))
	for {
		b, err := local.reader.Next(int(s.run.BatchRows))
		if b == nil {
			return err
		}
		if err := t.Scratch(local.reader.Size()); err != nil {
			return err
		}
		if err := push(b); err != nil {
			return err
		}
	}
}

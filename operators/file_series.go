package operators

import (
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/storage"
)

// fileSeries lays row groups out in files of a target size, with at most one open.
type fileSeries struct {
	target int64
	open   *storage.SegmentWriter
	done   []storage.Segment
}

func (f *fileSeries) append(group *pq.RowGroup, create func() (*storage.SegmentWriter, error)) (err error) {
	if f.open == nil {
		if f.open, err = create(); err != nil {
			return err
		}
	}
	if err := f.open.Append(group); err != nil || f.open.Size() < f.target {
		return err
	}
	return f.endFile()
}

func (f *fileSeries) endFile() error {
	if f.open == nil {
		return nil
	}
	segment, err := f.open.Finish()
	f.open, f.done = nil, append(f.done, segment)
	return err
}

// take ends the open file, and hands over all that were written since the last call.
func (f *fileSeries) take() ([]storage.Segment, error) {
	err := f.endFile()
	done := f.done
	f.done = nil
	return done, err
}

func (f *fileSeries) abandon() {
	if f.open != nil {
		f.open.Abandon()
		f.open = nil
	}
}

// heldGroups are encoded row groups that wait for their turn to be written, reserved for until Close.
type heldGroups struct {
	account  *mem.Account
	groups   []*pq.RowGroup
	reserved int64
}

func (h *heldGroups) hold(group *pq.RowGroup, err error) error {
	if err != nil {
		return err
	}
	h.groups = append(h.groups, group)
	if err = h.account.Reserve(group.Size()); err == nil {
		h.reserved += group.Size()
	}
	return err
}

func (h *heldGroups) Close() {
	h.account.Release(h.reserved)
	for _, group := range h.groups {
		group.Release()
	}
}

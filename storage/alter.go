package storage

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
)

// redefine gives t, which is the draft m's own, its next definition. Its files stay as and where they are.
func (s *Store) redefine(m *manifest, t *table, next *catalog.Table) (err error) {
	if m.catalog, err = m.catalog.Replacing(next); err != nil {
		return err
	}
	was, now := t.Schema.Scheme(), next.Scheme()
	// The new stamp makes a writer that raced with this judge a new reference, as it would new rows.
	t.Schema, t.Stamp = next, newID()
	if slices.Equal(was.Names(), now.Names()) {
		return nil
	}
	var renamed []Segment
	for _, l := range t.Lists {
		segments, err := s.inline(m, &l)
		if err != nil {
			return err
		}
		for _, segment := range segments {
			key, ok := was.Parse(segment.Partition)
			if !ok {
				return errs.Damaged(s.path(manifestFile), "table %s has no partition %s", next.Name, errs.Quote(segment.Partition))
			}
			segment.Partition = now.Name(key)
			renamed = append(renamed, segment)
		}
	}
	if renamed != nil {
		t.Lists = []list{{Segments: renamed}}
	}
	return nil
}

// fits refuses a change that was planned for another definition than t has. Its rows were never
// checked against this one.
func (t *table) fits(c *Change) error {
	planned := c.Table.Revision
	if c.Kind == AlterTable {
		planned--
	}
	if planned != t.Schema.Revision {
		return errs.New(errs.Conflict, "table %s was altered", errs.Quote(c.Table.Name))
	}
	return nil
}

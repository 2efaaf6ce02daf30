package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/errs"
)

// Change is what one statement does to one table.
type Change struct {
	Table   *catalog.Table
	Create  bool
	Drop    bool
	Replace bool // every row that the table had goes
	Add     []Segment
}

// draft returns a copy of m to change into the next generation.
func (m *manifest) draft() *manifest {
	next := *m
	next.Tables, next.Retired = slices.Clone(m.Tables), slices.Clone(m.Retired)
	return &next
}

// retire notes that the draft m no longer names a file.
func (m *manifest) retire(path string, since int64) {
	if since == m.Generation {
		since = 0 // only its own transaction has seen it, whose pin is on some earlier generation
	}
	m.Retired = append(m.Retired, retired{path, since, m.Generation})
}

// apply makes a change in the draft m.
func (s *Store) apply(m *manifest, c *Change) (touch catalog.Touch, err error) {
	touch = catalog.Touch{Table: c.Table.ID, Added: len(c.Add) > 0, Whole: c.Create || c.Replace}
	if c.Create {
		if m.catalog, err = m.catalog.With(c.Table); err == nil {
			m.Tables = append(m.Tables, &table{Schema: c.Table, Folder: m.freeFolder(c.Table.Name), Stamp: newID()})
		}
		return touch, err
	}
	at := slices.Index(m.Tables, m.table(c.Table.ID))
	if at < 0 {
		return touch, errs.New(errs.Conflict, "table %s was dropped", errs.Quote(c.Table.Name))
	}
	t := *m.Tables[at]
	if c.Replace || c.Drop {
		touch.Removed = len(t.Lists) > 0
		if err := s.retireAll(m, &t); err != nil {
			return touch, err
		}
	}
	if c.Drop {
		m.Tables = slices.Delete(m.Tables, at, at+1)
		m.catalog, err = m.catalog.Without(c.Table.ID)
		return touch, err
	}
	if touch.Added {
		t.Lists = append(slices.Clip(t.Lists), list{Segments: m.dated(c.Add)})
	}
	if touch.Added || touch.Removed {
		t.Stamp = newID()
	}
	if touch.Removed {
		t.Shrunk = t.Stamp
	}
	m.Tables[at] = &t
	return touch, nil
}

func (m *manifest) dated(segments []Segment) []Segment {
	segments = slices.Clone(segments)
	for i := range segments {
		segments[i].Since = m.Generation
	}
	return segments
}

func (s *Store) retireAll(m *manifest, t *table) error {
	for _, l := range t.Lists {
		segments, err := s.inline(m, &l)
		if err != nil {
			return err
		}
		for _, segment := range segments {
			m.retire(segment.Path, segment.Since)
		}
	}
	t.Lists = nil
	return nil
}

// freeFolder names a new table's folder after it, in letters that are safe on every file system.
func (m *manifest) freeFolder(name string) string {
	const longest = 64
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	if safe = safe[:min(longest, len(safe))]; isDevice(safe) {
		safe += "_"
	}
	folder := tablesDir + "/" + safe
	for n := 2; slices.ContainsFunc(m.Tables, func(t *table) bool { return t.Folder == folder }); n++ {
		folder = fmt.Sprintf("%s/%s-%d", tablesDir, safe, n)
	}
	return folder
}

// isDevice reports whether Windows keeps a name for a device.
func isDevice(name string) bool {
	if len(name) == 4 && name[3]-'0' <= 9 {
		return name[:3] == "com" || name[:3] == "lpt"
	}
	return name == "con" || name == "prn" || name == "aux" || name == "nul"
}

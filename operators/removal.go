package operators

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/storage"
)

// removal is a plan.Removal while its statement runs: a bit for each row of the row groups that lose any.
type removal struct {
	scanned [][]rowGroup // the slices of the scan that gave the ids

	mu     sync.Mutex
	groups map[groupName]*marks
	rows   int64
	swaps  []storage.Swap
}

type groupName struct {
	path  string
	index int
}

type marks struct {
	bits []byte
	rows int64
}

// The id of a row is the slice of its scan, and then its place in the row group.
const rowIDBits = 32

func (r *run) removal(node *physical.Removal) *removal {
	if node != nil && r.removals[node] == nil {
		r.removals[node] = &removal{groups: map[groupName]*marks{}}
	}
	return r.removals[node]
}

// of returns the marks of a row group, or nil.
func (r *removal) of(g rowGroup) *marks { return r.groups[groupName{g.segment.Path, g.index}] }

// copies reports whether the rewrite of a row group starts from its stored pages, not from a scan's rows.
func (r *removal) copies(g rowGroup) bool {
	const few = 16 // more would leave hardly a page untouched
	m := r.of(g)
	return m == nil || m.rows <= few && g.segment.Handle() == ""
}

// marked returns the rows that go, in order.
func (m *marks) marked() (rows []int64) {
	for _, row := range vec.SetRows(nil, m.bits, 8*len(m.bits)) {
		rows = append(rows, int64(row))
	}
	return rows
}

// unmarked returns those of n rows, from the first, that stay.
func (m *marks) unmarked(rows []int32, first, n int) []int32 {
	for row := range n {
		if at := first + row; at >= 8*len(m.bits) || !bitutil.BitIsSet(m.bits, at) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// rewrites starts a swap for each file with a marked row, and returns the row groups of those that
// keep any row.
func (r *removal) rewrites() (groups [][]rowGroup) {
	var last *storage.Segment
	for _, slice := range r.scanned {
		g := slice[0]
		if r.of(g) == nil || g.segment == last {
			continue
		}
		last, r.swaps = g.segment, append(r.swaps, storage.Swap{Old: []storage.Segment{*g.segment}})
		left, before := g.segment.Rows, len(groups)
		for g.index = range int(g.segment.RowGroups) {
			if groups = append(groups, []rowGroup{g}); r.of(g) != nil {
				left -= r.of(g).rows
			}
		}
		if left == 0 {
			groups = groups[:before]
		}
	}
	return groups
}

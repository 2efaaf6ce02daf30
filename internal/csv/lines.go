package csv

import "sort"

// LineMap says on which line of its slice each row starts, both counted from 0. It has an entry
// only where a row does not follow on the line after the one before.
type LineMap struct {
	Count int // lines so far
	jumps []jump
}

type jump struct{ row, ahead int }

// add notes that row starts on the next line, and passes some lines.
func (m *LineMap) add(row, lines int) {
	ahead := 0
	if n := len(m.jumps); n > 0 {
		ahead = m.jumps[n-1].ahead
	}
	if m.Count-row != ahead {
		m.jumps = append(m.jumps, jump{row, m.Count - row})
	}
	m.Count += lines
}

// Line returns the line on which row starts.
func (m *LineMap) Line(row int) int {
	if i := sort.Search(len(m.jumps), func(i int) bool { return m.jumps[i].row > row }); i > 0 {
		return row + m.jumps[i-1].ahead
	}
	return row
}

// Size returns the memory that the map takes.
func (m *LineMap) Size() int64 { return 16 * int64(cap(m.jumps)) }

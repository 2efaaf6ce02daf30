package csv

import "sort"

// LineMap says on which line of its slice each row starts, both counted from 0. It has an entry
// only where a row does not follow on the line after the one before.
type LineMap struct {
	Count int // lines so far
	Jumps []jump
}

type jump struct{ Row, Ahead int }

// add notes that row starts on the next line, and passes some lines.
func (m *LineMap) add(row, lines int) {
	ahead := 0
	if n := len(m.Jumps); n > 0 {
		ahead = m.Jumps[n-1].Ahead
	}
	if m.Count-row != ahead {
		m.Jumps = append(m.Jumps, jump{row, m.Count - row})
	}
	m.Count += lines
}

// Line returns the line on which row starts.
func (m *LineMap) Line(row int) int {
	if i := sort.Search(len(m.Jumps), func(i int) bool { return m.Jumps[i].Row > row }); i > 0 {
		return row + m.Jumps[i-1].Ahead
	}
	return row
}

// Size returns the memory that the map takes.
func (m *LineMap) Size() int64 { return 16 * int64(cap(m.Jumps)) }

package operators

import (
	"encoding/binary"
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/csv"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/spill"
)

// originals keeps the text of every record, in memory or on disk. Any row may turn out to repeat a
// key once the input has ended, and a stream cannot be read again.
type originals struct {
	store   spill.Store
	mu      sync.Mutex
	windows [][]window // by slice
}

// window is consecutive records: their spans as the splitter gave them, and then their text.
type window struct {
	block                spill.Block
	firstRow, rows, size int
}

const spanBytes = 8

func (o *originals) keep(t *exec.Task, records *csv.Records) (err error) {
	spans := records.Spans
	text := records.Text[spans[0]:spans[len(spans)-1]]
	w := window{firstRow: t.Row, rows: records.Rows, size: spanBytes*records.Rows + len(text)}
	w.block, err = o.store.Keep(t.Mem, append(append(mem.Buffer(w.size)[:0], arrow.GetBytes(spans)...), text...))
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.windows) <= t.Slice {
		o.windows = append(o.windows, nil)
	}
	o.windows[t.Slice] = append(o.windows[t.Slice], w)
	return err
}

// recordReader is one worker's buffer, with the window that it read last.
type recordReader struct {
	window        *window
	data, scratch []byte
}

// record returns the text of a row without its line end.
func (o *originals) record(r *recordReader, at keys.Position) (_ string, err error) {
	windows := o.windows[at.Slice]
	w := &windows[sort.Search(len(windows), func(i int) bool { return windows[i].firstRow > at.Row })-1]
	if r.window != w {
		if r.data, err = w.block.Read(0, w.size, &r.scratch); err != nil {
			return "", err
		}
		r.window = w
	}
	bound := func(i int) uint32 {
		return binary.NativeEndian.Uint32(r.data[4*i:]) - binary.NativeEndian.Uint32(r.data)
	}
	row := at.Row - w.firstRow
	return string(r.data[spanBytes*w.rows:][bound(2*row):bound(2*row+1)]), nil
}

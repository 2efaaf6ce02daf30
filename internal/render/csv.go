package render

import (
	"bufio"
	"strings"

	"github.com/penstockdb/penstock/internal/vec"
)

// csvWriter prints a header and a record a row. encoding/csv cannot tell NULL, an empty field,
// from the empty text, which needs quotes.
type csvWriter struct {
	out  *bufio.Writer
	line []byte
}

func newCSVWriter(out *bufio.Writer, fields []vec.Field) *csvWriter {
	w := &csvWriter{out: out}
	for _, f := range fields {
		w.field(f.Name)
	}
	w.endRecord()
	return w
}

func (w *csvWriter) field(text string) {
	if strings.TrimSpace(text) == "" || strings.ContainsAny(text, ",\"\r\n\ufeff") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	w.line = append(append(w.line, text...), ',')
}

func (w *csvWriter) endRecord() {
	w.line[len(w.line)-1] = '\n'
	_, _ = w.out.Write(w.line)
	w.line = w.line[:0]
}

func (w *csvWriter) write(b *vec.Batch) {
	for row := range b.Rows {
		for _, column := range b.Columns {
			if v := column.Value(row); v.Valid {
				w.field(v.String())
			} else {
				w.line = append(w.line, ',')
			}
		}
		w.endRecord()
	}
}

func (*csvWriter) end() {}

package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"math"

	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// jsonWriter prints an object a row, with its keys in column order.
type jsonWriter struct {
	out     *bufio.Writer
	keys    []string
	line    bytes.Buffer
	encoder *json.Encoder
}

func newJSONWriter(out *bufio.Writer, fields []vec.Field) *jsonWriter {
	w := &jsonWriter{out: out}
	w.encoder = json.NewEncoder(&w.line)
	w.encoder.SetEscapeHTML(false)
	opener := "{"
	for _, f := range fields {
		w.line.Reset()
		w.text(f.Name)
		w.keys, opener = append(w.keys, opener+w.line.String()+":"), ","
	}
	return w
}

func (w *jsonWriter) text(s string) {
	_ = w.encoder.Encode(s) // a string always encodes
	w.line.Truncate(w.line.Len() - len("\n"))
}

func (w *jsonWriter) write(b *vec.Batch) {
	for row := range b.Rows {
		w.line.Reset()
		for i, column := range b.Columns {
			w.line.WriteString(w.keys[i])
			switch v := column.Value(row); {
			case !v.Valid:
				w.line.WriteString("null")
			case v.Type.Kind == types.Boolean, v.Type.IsInteger(), v.Type.IsFloat() && !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0):
				w.line.WriteString(v.String())
			default:
				w.text(v.String())
			}
		}
		w.line.WriteString("}\n")
		_, _ = w.out.Write(w.line.Bytes())
	}
}

func (*jsonWriter) end() {}

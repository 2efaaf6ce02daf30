package rowtext

import (
	"bytes"
	"encoding/json"
	"math"

	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// jsonLines writes an object a row, with its keys in column order.
type jsonLines struct {
	keys    [][]byte // each with what comes between its value and the one before
	encoded bytes.Buffer
	encoder *json.Encoder
}

// JSONLines returns an encoder of rows with these columns.
func JSONLines(fields []vec.Field) Encoder {
	j := &jsonLines{}
	j.encoder = json.NewEncoder(&j.encoded)
	j.encoder.SetEscapeHTML(false)
	opener := "{"
	for _, f := range fields {
		j.keys, opener = append(j.keys, append(j.text([]byte(opener), f.Name), ':')), ","
	}
	return j
}

func (j *jsonLines) text(out []byte, s string) []byte {
	j.encoded.Reset()
	_ = j.encoder.Encode(s) // a string always encodes
	return append(out, j.encoded.Bytes()[:j.encoded.Len()-len("\n")]...)
}

func (*jsonLines) Header(out []byte) []byte { return out }

func (j *jsonLines) Row(out []byte, b *vec.Batch, row int) []byte {
	for i, column := range b.Columns {
		out = append(out, j.keys[i]...)
		switch v := column.Value(row); {
		case !v.Valid:
			out = append(out, "null"...)
		case v.Type.Kind == types.Boolean, v.Type.IsInteger(), v.Type.IsFloat() && !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0):
			out = v.Append(out)
		case v.Type.Kind == types.Text:
			out = j.text(out, v.Text)
		default:
			out = append(v.Append(append(out, '"')), '"')
		}
	}
	return append(out, "}\n"...)
}

package pq

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstockdb/penstock/internal/errs"
)

// arrowKey is where Arrow's writers note what Parquet cannot say: a zone, a category, the unit of
// a duration. Readers take it for the schema, so it must be right for every field or be left out.
const arrowKey = "ARROW:schema"

// arrowFields returns the Arrow field of each of the file's own, or nil if it does not tell.
func (f *Footer) arrowFields(known map[string][]arrow.Field) []arrow.Field {
	at := slices.IndexFunc(f.meta.KeyValueMetadata, isArrowSchema)
	if at < 0 {
		return nil
	}
	encoded := f.meta.KeyValueMetadata[at].Value
	fields, seen := known[encoded]
	if !seen {
		if r, err := ipc.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))); err == nil {
			fields = r.Schema().Fields()
			r.Release()
		}
		known[encoded] = fields
	}
	if !slices.EqualFunc(fields, f.leaves, func(a arrow.Field, l leaf) bool { return a.Name == l.Name }) {
		return nil
	}
	return fields
}

func isArrowSchema(kv format.KeyValue) bool { return kv.Key == arrowKey }

// uniteArrow gives the layout the Arrow types of its inputs, if those hold for all their rows.
func (l *Layout) uniteArrow(inputs []Input, positions map[string]int) error {
	fields, first := make([]arrow.Field, len(l.fields)), make([]string, len(l.fields))
	known, usable := map[string][]arrow.Field{}, true
	stands := slices.ContainsFunc(l.metadata, isArrowSchema) // every input has the same
	for _, in := range inputs {
		noted := in.arrowFields(known)
		for i, own := range in.leaves {
			at, next := positions[strings.ToLower(own.Name)], arrow.Field{}
			if noted != nil {
				next = noted[i]
			}
			// The categories of all the inputs together may be more than a narrow index counts.
			if d, ok := next.Type.(*arrow.DictionaryType); ok && d.IndexType.(arrow.FixedWidthDataType).BitWidth() < 32 {
				next.Type, stands = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: d.ValueType, Ordered: d.Ordered}, false
			}
			switch united := &fields[at]; {
			case own.untyped() && !l.fields[at].untyped():
			case first[at] == "":
				*united, first[at] = next, in.Name
			case arrow.TypeEqual(united.Type, next.Type):
			case durations(united.Type) != durations(next.Type):
				return clash(in.Name, own.Name, "column %s has not the same unit of duration here as in %s", errs.Quote(own.Name), first[at])
			case len(own.elements) > 1:
				usable = false // a list of a fixed size, say, does not hold any other
			default:
				united.Type = cmp.Or(united.Type, next.Type)
				if d, ok := united.Type.(*arrow.DictionaryType); ok {
					united.Type = d.ValueType // a chunk that is no category may be copied in an encoding that suits none
				}
			}
		}
	}
	for i := range fields {
		field := &fields[i]
		field.Name, field.Nullable, usable = l.fields[i].Name, !l.fields[i].Required, usable && field.Type != nil
	}
	if stands {
		return nil
	}
	if l.metadata = slices.DeleteFunc(l.metadata, isArrowSchema); !usable {
		return nil
	}
	return l.noteArrow(fields)
}

func (l *Layout) noteArrow(fields []arrow.Field) error {
	var keys, values []string
	for _, kv := range l.metadata {
		keys, values = append(keys, kv.Key), append(values, kv.Value)
	}
	var encoded bytes.Buffer
	err := ipc.NewWriter(&encoded, ipc.WithSchema(arrow.NewSchema(fields, new(arrow.NewMetadata(keys, values))))).Close()
	l.metadata = append(l.metadata, format.KeyValue{Key: arrowKey, Value: base64.StdEncoding.EncodeToString(encoded.Bytes())})
	return err
}

// durations spells the units of those in a type. Parquet stores a duration as a bare integer.
func durations(t arrow.DataType) (units string) {
	switch t := t.(type) {
	case *arrow.DurationType:
		return t.String()
	case arrow.NestedType:
		for _, field := range t.Fields() {
			units += durations(field.Type)
		}
	}
	return units
}

package pq

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
)

// Layout is the schema of a file to be written.
type Layout struct {
	fields   []leaf
	metadata []format.KeyValue
}

// LayoutOf returns the layout of a table's files.
func LayoutOf(columns []Column) *Layout {
	l := &Layout{}
	for _, c := range columns {
		field := leafOf([]format.SchemaElement{c.element()}, 0)
		field.Initial, field.Bloom = c.Initial, c.Bloom
		l.fields = append(l.fields, field)
	}
	return l
}

// Input is a file whose rows are to be merged with those of others.
type Input struct {
	Name string
	*Footer
}

// Unite returns a layout that holds the rows of all the inputs. Each field keeps the type that they
// gave it, and becomes optional if any lacks it.
func Unite(inputs []Input) (*Layout, error) {
	l, positions := &Layout{metadata: slices.Clone(inputs[0].meta.KeyValueMetadata)}, map[string]int{}
	var holders []int
	var origins []string
	for _, in := range inputs {
		if len(in.byName) != len(in.leaves) {
			return nil, clash(in.Name, "", "two of its columns have one name")
		}
		for _, field := range in.leaves {
			at, known := positions[strings.ToLower(field.Name)]
			if !known {
				at, positions[strings.ToLower(field.Name)] = len(l.fields), len(l.fields)
				l.fields, holders, origins = append(l.fields, field), append(holders, 0), append(origins, in.Name)
			}
			was := l.fields[at].shape()
			if holders[at]++; !l.fields[at].widenTo(field) {
				return nil, clash(in.Name, field.Name, "column %s is %s here, and %s in %s", errs.Quote(field.Name), field.shape(), was, origins[at])
			}
		}
		// What a writer noted of its files, such as their bounding box, holds only if all agree.
		l.metadata = slices.DeleteFunc(l.metadata, func(kv format.KeyValue) bool { return !slices.Contains(in.meta.KeyValueMetadata, kv) })
	}
	for i := range l.fields {
		if l.fields[i].ID = 0; holders[i] < len(inputs) {
			l.fields[i].allowNull()
			l.metadata = nil
		}
	}
	return l, l.uniteArrow(inputs, positions)
}

func clash(file, column, format string, args ...any) error {
	e := errs.New(errs.Bind, "the files cannot be merged: "+format, args...)
	e.File, e.Column = file, column
	return errs.Hinted(e, "rewrite the file with the schema of the others, or move it out of the partition")
}

// widenTo makes the field hold the values of another of its name, if it can.
func (l *leaf) widenTo(other leaf) bool {
	required := l.Required && other.Required
	switch {
	case other.untyped():
	case l.untyped():
		*l = other
	case l.shape() == other.shape():
	case l.typedBy(&other).shape() == other.typedBy(l).shape():
		*l = *l.typedBy(&other)
	case l.Type.Kind == types.Decimal && l.Type == other.Type:
		// Writers store one decimal type in different ways. Ours serves for both.
		*l = leafOf([]format.SchemaElement{l.element()}, 0)
	default:
		return false
	}
	if !required {
		l.allowNull()
	}
	return true
}

func (l *leaf) allowNull() {
	if l.Required {
		l.elements = slices.Clone(l.elements)
		l.Required, l.elements[0].RepetitionType = false, thrift.New(format.Optional)
	}
}

// untyped reports whether the field is one that its writer saw only NULLs in.
func (l *leaf) untyped() bool { return untyped(l.elements[0]) }

func untyped(e format.SchemaElement) bool {
	_, null := e.LogicalType.Value.(*format.NullType)
	return null
}

// typedBy returns a nested field with the types of another where it has none, as for the items
// of a list that was always empty.
func (l *leaf) typedBy(other *leaf) *leaf {
	typed := *l
	typed.elements = slices.Clone(l.elements)
	for i := 1; i < len(l.elements) && len(l.elements) == len(other.elements); i++ {
		if own, theirs := l.elements[i], other.elements[i]; untyped(own) && theirs.NumChildren.V == 0 {
			theirs.Name, theirs.RepetitionType = own.Name, own.RepetitionType
			typed.elements[i] = theirs
		}
	}
	return &typed
}

// shape spells the type of a field. It leaves out what writers differ in for one type: whether the
// field itself may be NULL, redundant annotations, and the names inside a list or a map.
func (l *leaf) shape() string {
	text, _ := shapeOf(l.elements, 0)
	if l.elements[0].RepetitionType.V == format.Repeated {
		return "repeated " + text
	}
	return text
}

// shapeOf spells the first element with its children, whose names are left out for unnamed levels.
func shapeOf(elements []format.SchemaElement, unnamed int) (text string, rest []format.SchemaElement) {
	e, rest := elements[0], elements[1:]
	switch t := logicalType(e).(type) {
	case nil:
	case *format.ListType, *format.MapType:
		text, unnamed = t.String(), 2
	case *format.IntType:
		if !t.IsSigned || t.BitWidth < 32 {
			text = t.String() + " "
		}
	case *format.NullType:
		if !e.ConvertedType.Valid || e.NumChildren.V == 0 {
			text = fmt.Sprintf("UNKNOWN(%d) ", e.ConvertedType.V)
		}
	default:
		text = t.String() + " "
	}
	if e.NumChildren.V == 0 {
		if text += e.Type.V.String(); e.Type.V == format.FixedLenByteArray {
			text += fmt.Sprintf("(%d)", e.TypeLength.V)
		}
		return text, rest
	}
	children := make([]string, e.NumChildren.V)
	for i := range children {
		child := strings.ToLower(rest[0].RepetitionType.V.String()) + " "
		if unnamed == 0 {
			child = rest[0].Name + " " + child
		}
		children[i], rest = shapeOf(rest, max(0, unnamed-1))
		children[i] = child + children[i]
	}
	return text + "{" + strings.Join(children, ", ") + "}", rest
}

// stored is one of the columns that a field is stored in.
type stored struct {
	element                  format.SchemaElement
	path                     []string
	repetitions, definitions int // the highest levels
}

// columns returns the stored columns of a field, in the order of their chunks.
func (l *leaf) columns() (out []stored) {
	rest := l.elements
	var walk func(stored)
	walk = func(c stored) {
		c.element, rest = rest[0], rest[1:]
		if c.path = append(slices.Clip(c.path), c.element.Name); c.element.RepetitionType.V != format.Required {
			c.definitions++
		}
		if c.element.RepetitionType.V == format.Repeated {
			c.repetitions++
		}
		if c.element.NumChildren.V == 0 {
			out = append(out, c)
		}
		for range c.element.NumChildren.V {
			walk(c)
		}
	}
	walk(stored{})
	return out
}

func (l *Layout) footer() format.FileMetaData {
	// The format asks for version 1, whatever the encodings.
	meta := format.FileMetaData{Version: 1, CreatedBy: "penstock version 1", KeyValueMetadata: l.metadata}
	meta.Schema = append(meta.Schema, format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(l.fields)))})
	for _, field := range l.fields {
		meta.Schema = append(meta.Schema, field.elements...)
		for range field.columns() {
			meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		}
	}
	return meta
}

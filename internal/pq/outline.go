package pq

import "github.com/penstockdb/penstock/internal/types"

// Outline is the little of a footer that it takes to plan the reading of a file.
type Outline struct {
	Fields []Field
	Groups []GroupSize
}

// Field is a top-level field of a file.
type Field struct {
	Name string
	Type types.Type // NULL if the writer gave it none, which leaves it only NULLs, or if it is alien
	// Alien spells the field's type, if no column type holds its values.
	Alien string
}

// GroupSize measures a row group.
type GroupSize struct {
	Rows  int64
	Bytes int64 // of its pages, before compression
}

// Outline returns that of the file.
func (f *Footer) Outline() (o Outline) {
	for _, l := range f.leaves {
		field := Field{Name: l.Name, Type: l.Type}
		if l.Type.Kind == types.Null && !l.untyped() {
			field.Alien = l.shape()
		}
		o.Fields = append(o.Fields, field)
	}
	for _, g := range f.meta.RowGroups {
		size := GroupSize{Rows: g.NumRows}
		for i := range g.Columns {
			size.Bytes += g.Columns[i].MetaData.TotalUncompressedSize
		}
		o.Groups = append(o.Groups, size)
	}
	return o
}

package render

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/vec"
)

// measuredRows is how many rows settle the widths. Later ones stream, and may stick out.
const measuredRows = 1000

// tableWriter prints aligned columns for people.
type tableWriter struct {
	out    *bufio.Writer
	fields []vec.Field
	held   [][]string
	widths []int
	rows   int
}

func (w *tableWriter) write(b *vec.Batch) {
	for row := range b.Rows {
		cells := make([]string, len(b.Columns))
		for i, column := range b.Columns {
			cells[i] = Escape(column.Value(row).String())
		}
		if w.rows++; w.widths != nil {
			w.print(cells)
		} else if w.held = append(w.held, cells); len(w.held) == measuredRows {
			w.begin()
		}
	}
}

func (w *tableWriter) begin() {
	var names, rules []string
	for i, f := range w.fields {
		names = append(names, Escape(f.Name))
		width := uniseg.StringWidth(names[i])
		for _, cells := range w.held {
			width = max(width, uniseg.StringWidth(cells[i]))
		}
		w.widths, rules = append(w.widths, width), append(rules, strings.Repeat("-", width))
	}
	for _, cells := range append([][]string{names, rules}, w.held...) {
		w.print(cells)
	}
}

func (w *tableWriter) print(cells []string) {
	last := len(cells) - 1
	for i, cell := range cells {
		switch pad := strings.Repeat(" ", max(0, w.widths[i]-uniseg.StringWidth(cell))); {
		case w.fields[i].Type.IsNumber():
			cells[i] = pad + cell
		case i < last:
			cells[i] = cell + pad
		}
	}
	_, _ = fmt.Fprintln(w.out, strings.Join(cells, "  "))
}

func (w *tableWriter) end() {
	if w.widths == nil {
		w.begin()
	}
	if w.rows != 1 {
		_, _ = fmt.Fprintf(w.out, "(%s)\n", errs.Count(w.rows, "row"))
	}
}

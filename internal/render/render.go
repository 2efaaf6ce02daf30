// Package render prints results and errors for the command line, the REPL and golden files.
package render

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Format is a way to print results.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

// Printer sends results to Out, and warnings and errors to Err.
type Printer struct {
	Format   Format
	Out, Err io.Writer
}

// rowWriter prints one result. Its output keeps the first error, which Result reports.
type rowWriter interface {
	write(*vec.Batch)
	end()
}

// Result prints all of a statement's result.
func (p *Printer) Result(rows *penstock.Rows) error {
	for _, warning := range rows.Receipt().Warnings {
		p.Warn(warning)
	}
	fields, out := vec.FieldsOf(rows.Schema()), bufio.NewWriterSize(p.Out, 64<<10)
	var w rowWriter
	switch {
	case len(fields) == 0:
		return nil
	case rows.Plan() != nil && p.Format == JSONL:
		_, err := fmt.Fprintln(p.Out, rows.Plan().JSON())
		return err
	case p.Format == Table && (rows.Plan() != nil || slices.Equal(fields, statementFields)):
		w = textWriter{out}
	case p.Format == JSONL:
		w = newJSONWriter(out, fields)
	case p.Format == CSV:
		w = newCSVWriter(out, fields)
	default:
		w = &tableWriter{out: out, fields: fields}
	}
	for rows.Next() {
		if w.write(vec.View(rows.RecordBatch(), fields)); writeFailed(out) {
			break
		}
	}
	if rows.Err() == nil {
		w.end()
	}
	return cmp.Or(out.Flush(), rows.Err())
}

func writeFailed(out *bufio.Writer) bool {
	_, err := out.Write(nil)
	return err != nil
}

// statementFields are those of a result that is to be pasted into a script, as SHOW CREATE TABLE's is.
var statementFields = []vec.Field{{Name: "statement", Type: types.Of(types.Text)}}

// textWriter prints a plan or a statement as its lines.
type textWriter struct{ out *bufio.Writer }

func (w textWriter) write(b *vec.Batch) {
	for row := range b.Rows {
		_, _ = fmt.Fprintln(w.out, escapeLines(b.Columns[0].Value(row).String()))
	}
}

func (textWriter) end() {}

// Warn prints a warning.
func (p *Printer) Warn(warning string) {
	if p.Format == JSONL {
		p.printJSON(struct {
			Warning string `json:"warning"`
		}{warning})
		return
	}
	_, _ = fmt.Fprintln(p.Err, "warning:", Escape(warning)) // there is nowhere left to report to
}

// Error prints a failure.
func (p *Printer) Error(err error) {
	e := errs.From(err)
	if p.Format == JSONL {
		p.printJSON(struct {
			Error *errs.Error `json:"error"`
		}{e})
		return
	}
	text := fmt.Sprintf("error (%s): %s\n", e.Code, Escape(e.Error()))
	for line := range strings.Lines(e.Excerpt) {
		text += "    " + strings.TrimSuffix(line, "\n") + "\n"
	}
	if e.Constraint != "" {
		text += "  constraint: " + Escape(e.Constraint) + "\n"
	}
	if e.Hint != "" {
		text += "  hint: " + escapeLines(e.Hint) + "\n"
	}
	_, _ = io.WriteString(p.Err, text) // there is nowhere left to report to
}

func (p *Printer) printJSON(object any) {
	encoder := json.NewEncoder(p.Err)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // there is nowhere left to report to
}

// Escape spells out the characters that would command a terminal or reorder its text.
func Escape(s string) string {
	acts := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if !strings.ContainsFunc(s, acts) {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	var out strings.Builder
	for _, r := range s {
		if acts(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func escapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

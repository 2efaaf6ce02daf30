// Package render prints results, errors and progress for the command line and the REPL.
package render

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/explain"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/rowtext"
	"github.com/penstockdb/penstock/internal/screen"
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

// DefaultRows is how many rows of a table a terminal shows.
const DefaultRows = 40

// Printer sends results to Out, and warnings, errors and progress to Err.
type Printer struct {
	Format   Format
	Rows     int  // the most of a table that a terminal shows
	Timer    bool // say how long each statement took
	Out, Err io.Writer
}

// ScreenOf returns what a writer is now. A terminal that does not know its size is 80 wide.
func ScreenOf(w io.Writer) screen.Screen {
	file, ok := w.(*os.File)
	if !ok {
		return screen.Screen{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return screen.Screen{}
	}
	return screen.Screen{Width: cmp.Or(width, 80), Color: os.Getenv("NO_COLOR") == "" && Redraws(w)}
}

// Redraws reports whether a writer is a terminal that can move its cursor.
func Redraws(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Run runs a script and prints its results. The caller prints the error.
func (p *Printer) Run(ctx context.Context, session *penstock.Session, script io.Reader, name string) error {
	bar := &progressBar{out: p.Err}
	if Redraws(p.Err) {
		ctx = penstock.WithProgress(ctx, bar.update)
	}
	defer bar.hide()
	began := time.Now()
	return session.Run(ctx, script, name, func(rows *penstock.Rows) error {
		err := p.result(rows, bar.hide)
		if version := rows.Receipt().Version; version != 0 && err != nil {
			// A failure would tell a script that nothing changed, and it might write the rows twice.
			if !errors.Is(err, syscall.EPIPE) {
				p.Warn(fmt.Sprintf("version %d is committed, but its receipt could not be printed: %v", version, err))
			}
			err = nil
		}
		if rows.Close(); err == nil && p.Timer {
			p.Note("Time: " + screen.Duration(time.Since(began)))
		}
		bar.reset()
		began = time.Now()
		return err
	})
}

// rowWriter prints one result. Its output keeps the first error, which result reports.
type rowWriter interface {
	write(*vec.Batch)
	end()
}

// announced is a writer that gives notice of each write.
type announced struct {
	io.Writer
	notice func()
}

func (w announced) Write(p []byte) (int, error) {
	w.notice()
	return w.Writer.Write(p)
}

// result prints all of a statement's result. It calls makeWay before it prints anything, and at its end.
func (p *Printer) result(rows *penstock.Rows, makeWay func()) error {
	defer makeWay()
	warned := 0
	warn := func() {
		for warnings := rows.Receipt().Warnings; warned < len(warnings); warned++ {
			makeWay()
			p.Warn(warnings[warned])
		}
	}
	warn()
	fields, out := vec.FieldsOf(rows.Schema()), bufio.NewWriterSize(announced{p.Out, makeWay}, 64<<10)
	var w rowWriter
	switch on := ScreenOf(p.Out); {
	case len(fields) == 0:
		return nil
	case rows.Plan() != nil && p.Format != CSV:
		_, _ = fmt.Fprintln(out, p.plan(rows.Plan(), on))
		return out.Flush()
	case p.Format == JSONL:
		w = newEncodedWriter(out, rowtext.JSONLines(fields))
	case p.Format == CSV:
		w = newEncodedWriter(out, &rowtext.CSV{Fields: fields})
	case len(fields) == 1 && fields[0] == definition:
		w = verbatim{out}
	case on.Width == 0:
		w = &fullTable{table: newTable(out, fields, on)}
	default:
		w = &fittedTable{table: newTable(out, fields, on), most: p.Rows}
	}
	for rows.Next() {
		if w.write(vec.View(rows.RecordBatch(), fields)); writeFailed(out) {
			break
		}
	}
	warn()
	switch r, err := rows.Receipt(), rows.Err(); {
	case r.CheckOnly && p.Format == Table:
		_, _ = fmt.Fprintf(out, "no violations in %s\n", counted(r.RowsRead, "row"))
	case err == nil || errs.From(err).Violations > 0:
		w.end()
	}
	return cmp.Or(out.Flush(), rows.Err())
}

func writeFailed(out *bufio.Writer) bool {
	_, err := out.Write(nil)
	return err != nil
}

func (p *Printer) plan(report *explain.Report, on screen.Screen) string {
	if p.Format == JSONL && report.Format() == explain.FormatText {
		return report.JSON()
	}
	return report.Render(explain.Look{Width: on.Width, Color: on.Color})
}

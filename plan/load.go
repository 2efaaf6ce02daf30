package plan

import (
	"cmp"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/ast"
	"github.com/penstockdb/penstock/internal/convert"
	"github.com/penstockdb/penstock/internal/csv"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/input"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// CSVSource reads files as rows of a table, and checks that each value fits its type.
type CSVSource struct {
	Table      *catalog.Table
	Inputs     []CSVInput
	Spelling   convert.Spelling
	Defaults   []types.Value // for the columns that a file lacks
	SliceBytes int64
	Tagged     bool // a last column has the number of each row's input
	Tolerant   bool // a malformed record is no fault, and becomes a row of NULLs
}

// CSVInput is one file, and how its records become rows.
type CSVInput struct {
	input.File
	Dialect  csv.Dialect
	Preamble csv.Preamble
	Shape    csv.Shape // fields past MinFields have no name, and must be empty
	Fields   []int     // for each column of the table: its field, or -1
	// Window, unless it is zero, is the only part of the file to read. It holds whole records.
	Window struct{ From, To int64 }

	first []string // the fields of the first record, if they are known
}

// Range returns the bytes to read of a file that is not a stream.
func (in *CSVInput) Range() (from, to int64) { return in.Window.From, cmp.Or(in.Window.To, in.Size) }

// Slices returns how many slices a file that is not a stream is cut into.
func (s *CSVSource) Slices(bytes int64) int64 { return max(1, (bytes+s.SliceBytes-1)/s.SliceBytes) }

// size returns the bytes of all files, and whether any is a stream.
func (s *CSVSource) size() (bytes int64, stream bool) {
	for _, in := range s.Inputs {
		from, to := in.Range()
		bytes, stream = bytes+to-from, stream || in.Stream()
	}
	return bytes, stream
}

// Describe implements Node.
func (s *CSVSource) Describe() (name, detail string) {
	detail = firstOf(s.Inputs[0].Name, len(s.Inputs))
	bytes, stream := s.size()
	if stream {
		return "CsvSource", detail + ", as a stream; types"
	}
	return "CsvSource", detail + ", " + humanize.IBytes(uint64(bytes)) + "; types"
}

func (b *binder) load(s *ast.Load) error {
	o, err := b.loadOptions(s)
	if err != nil {
		return err
	}
	if o.infers() {
		return b.loadNew(s, o)
	}
	t, err := b.loaded(s)
	if err != nil {
		return err
	}
	w, err := b.startLoad(s, t, o.mode)
	if err != nil {
		return err
	}
	source := &CSVSource{Table: t, Spelling: o.spelling, SliceBytes: b.SliceBytes}
	if b.Cluster != nil && b.Cluster.Inputs != nil {
		err = b.takeInputs(source, o)
	} else if source.Inputs, err = b.openInputs(s.Paths, o, o.byNames(t)); err == nil {
		err = b.mapInputs(source, o)
	}
	if err != nil {
		return err
	}
	return b.writeCSV(w, source, o)
}

// readers returns how many workers a source gets.
func (b *binder) readers(source *CSVSource) int {
	if bytes, stream := source.size(); !stream {
		return b.workers(source.Slices(bytes))
	}
	return int(b.Threads)
}

// writeCSV gives a write its input, and plans it.
func (b *binder) writeCSV(w *write, source *CSVSource, o *loadOptions) (err error) {
	w.input, w.rows = &stream{workers: b.readers(source), source: source}, math.MaxInt64
	// A task knows only its own inputs, and must come to the same plan.
	if bytes, stream := source.size(); !stream && b.Cluster == nil {
		const leastField = 4 // bytes, in all but the densest files
		w.rows = bytes / int64(leastField*len(w.table.Columns))
	}
	source.Tagged = w.mergeFrom(mapped(source.Inputs, func(in CSVInput) []int { return in.Fields }))
	return b.writeLoad(w, o.rejects, o.checkOnly)
}

func (b *binder) mapInputs(source *CSVSource, o *loadOptions) error {
	checks, err := b.checkRows(source.Table)
	if err != nil {
		return err
	}
	if source.Defaults, err = b.defaults(source.Table); err != nil {
		return err
	}
	if o.columns, err = b.fieldColumns(o.names, source.Table); err != nil {
		return err
	}
	for i := range source.Inputs {
		in := &source.Inputs[i]
		if err := b.mapFields(in, source, o); err != nil {
			e := errs.From(err)
			e.File, e.Table = in.Name, source.Table.Name
			b.excerptHeader(in, e)
			return e
		}
		in.Shape.KeepFiller = holdsFiller(in, source, checks)
	}
	return nil
}

// holdsFiller reports whether the table can hold the row that a record of delimiters alone makes.
func holdsFiller(in *CSVInput, source *CSVSource, checks *CheckRows) bool {
	row := make([]types.Value, len(in.Fields))
	for i, field := range in.Fields {
		if field < 0 {
			row[i] = source.Defaults[i]
		} else if source.Table.Columns[i].NotNull {
			return false
		}
	}
	batch := vec.NewBatch(catalog.Types(source.Table.Columns))
	batch.Append(row...)
	for _, c := range checks.Checks {
		if v, fault := c.Test.Evaluator().Eval(batch); fault != nil || len(expr.RowsThatAre(nil, v, false)) > 0 {
			return false
		}
	}
	return true
}

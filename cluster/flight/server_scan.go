package flight

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/pq"
	"github.com/penstockdb/penstock/internal/vec"
)

// scanRows are read at a time, unless a page ends first.
const scanRows = 32 << 10

// DoGet sends the rows that a ticket asks for.
func (s *service) DoGet(request *arrowflight.Ticket, stream arrowflight.FlightService_DoGetServer) error {
	var t ticket
	if err := decode(request.Ticket, &t, &t.segment); err != nil {
		return err
	}
	file, err := s.store.open(t.Name)
	if err != nil {
		return err
	}
	defer file.close()
	if file.Rows() != t.Rows {
		return status.Errorf(codes.DataLoss, "segment %s has %d rows, and should have %d", t.Name.id, file.Rows(), t.Rows)
	}
	columns, err := project(file.Columns(), t.Columns)
	if err != nil {
		return err
	}
	filter, err := filterOf(t.Filter, columns)
	if err != nil {
		return err
	}
	sc := &scan{reader: pq.NewReader(columns), first: t.First, schema: schemaOf(columns), kept: vec.BatchOf(fieldsOf(columns))}
	if filter != nil {
		sc.test = filter.Evaluator()
	}
	sc.out = arrowflight.NewRecordWriter(stream, ipc.WithSchema(sc.schema))
	if err := sc.run(stream.Context(), file.File); err != nil {
		return err
	}
	return sc.out.Close()
}

func project(stored []pq.Column, ids []int32) (columns []pq.Column, _ error) {
	if len(ids) == 0 {
		return stored, nil
	}
	stored = slices.Clone(stored)
	for _, id := range ids {
		i := slices.IndexFunc(stored, func(c pq.Column) bool { return c.ID == id })
		if i < 0 {
			return nil, invalid("the segment has no column with the id %d, or it is asked for twice", id)
		}
		columns, stored = append(columns, stored[i]), slices.Delete(stored, i, i+1)
	}
	return columns, nil
}

func fieldsOf(columns []pq.Column) (fields []vec.Field) {
	for _, c := range columns {
		fields = append(fields, vec.Field{Name: c.Name, Type: c.Type})
	}
	return fields
}

func schemaOf(columns []pq.Column) *arrow.Schema {
	fields := vec.Schema(fieldsOf(columns)).Fields()
	for i, c := range columns {
		fields[i].Metadata = arrow.NewMetadata([]string{fieldID}, []string{strconv.Itoa(int(c.ID))})
	}
	return arrow.NewSchema(fields, nil)
}

// scan is one DoGet. It skips no row group by its statistics: no checksum covers those, the engine
// has pruned by its own, and most segments are a single group.
type scan struct {
	reader *pq.Reader
	test   *expr.Evaluator // nil if every row passes
	first  bool
	schema *arrow.Schema
	out    *arrowflight.Writer

	position int64 // of the next batch
	passed   []int32
	kept     *vec.Batch
	done     bool
}

func (s *scan) run(ctx context.Context, file *pq.File) error {
	for group := range file.RowGroups() {
		if _, err := s.reader.Start(file, group); err != nil {
			return err
		}
		for !s.done {
			batch, err := s.reader.Next(scanRows)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if batch == nil {
				break
			}
			if err := s.send(batch); err != nil {
				return err
			}
			s.position += int64(batch.Rows)
		}
	}
	return nil
}

func (s *scan) send(batch *vec.Batch) error {
	if s.test != nil {
		verdicts, fault := s.test.Eval(batch)
		if fault != nil {
			return fault.Err
		}
		s.passed = expr.RowsThatAre(s.passed[:0], verdicts, true)
	} else {
		s.passed = vec.AllRows(s.passed, batch.Rows)
	}
	if len(s.passed) == 0 {
		return nil
	}
	if s.done = s.first; s.first {
		s.passed = s.passed[:1]
	}
	if len(s.passed) < batch.Rows {
		s.kept.Reset()
		s.kept.AppendRows(batch, s.passed)
		batch = s.kept
	}
	rows := batch.Record(s.schema)
	defer rows.Release()
	if s.first {
		return s.out.WriteWithAppMetadata(rows, strconv.AppendInt(nil, s.position+int64(s.passed[0]), 10))
	}
	return writeBatches(s.out, rows)
}

package operators

import (
	"slices"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
	"github.com/penstockdb/penstock/storage"
)

// remoteRows is a remote segment being read. The time in its hook is waiting, not work.
type remoteRows struct {
	*storage.RemoteReader
	task  *exec.Task
	visit exec.Visit
}

func (r *remoteRows) Next(most int) (b *vec.Batch, err error) {
	r.visit.Wait += r.task.Wait(func() { b, err = r.RemoteReader.Next(r.task.Ctx, most) })
	return b, err
}

func (s *scan) readRemote(t *exec.Task, local *scanner, g rowGroup, push exec.Push) (err error) {
	if local.remote == nil {
		local.remote = s.run.Snapshot.NewRemoteReader(s.Table, s.Columns)
	}
	defer local.remote.Close()
	t.Count("row_groups_read", 1)
	want := storage.Want{Tests: s.tests(), Positions: s.Audited || s.marks != nil || s.without != nil && s.without.of(g) != nil}
	rows, first := &remoteRows{RemoteReader: local.remote, task: t}, int64(0)
	if rows.visit.Wait = t.Wait(func() { first, err = rows.Start(t.Ctx, g.segment, want) }); err == nil {
		err = s.pushGroup(t, local, g, rows, int(first), push)
	}
	rows.visit.Rows, rows.visit.Bytes = rows.Received()
	t.ReadBytes(int(rows.visit.Bytes))
	t.Visit(g.segment.Handle(), rows.visit)
	return err
}

// tests returns as much of what prunes the scan as a hook can be told.
func (s *scan) tests() (tests []storage.Test) {
	if s.Wanted != nil {
		for _, c := range s.Wanted.Comparisons() {
			tests = append(tests, storage.Test{Column: c.Column, Op: hookOps[c.Op], Values: c.Values})
		}
	}
	within := func(c catalog.Column, span types.Span) {
		at := slices.IndexFunc(s.Columns, func(read catalog.Column) bool { return read.ID == c.ID })
		test := func(op storage.Op, v types.Value) {
			if v.Valid && at >= 0 {
				tests = append(tests, storage.Test{Column: at, Op: op, Values: []types.Value{v}})
			}
		}
		if types.Compare(span.Low, span.High) == 0 {
			test(storage.OpEqual, span.Low)
		} else {
			test(storage.OpAtLeast, span.Low)
			test(storage.OpAtMost, span.High)
		}
	}
	for _, j := range s.Joined {
		within(j.Column, s.run.sides[j.Side].spans[j.Key])
	}
	if len(s.Near) == 1 {
		within(s.Near[0].Column, s.run.keySets[s.Near[0].Set].span)
	}
	return tests
}

var hookOps = map[expr.Op]storage.Op{
	expr.Equal: storage.OpEqual, expr.Unequal: storage.OpUnequal, expr.Less: storage.OpLess, expr.AtMost: storage.OpAtMost,
	expr.Greater: storage.OpGreater, expr.AtLeast: storage.OpAtLeast, expr.In: storage.OpIn,
	expr.IsNull: storage.OpIsNull, expr.IsNotNull: storage.OpIsNotNull,
}

package plan

import (
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/sorter"
	"github.com/penstockdb/penstock/internal/types"
)

// JoinSide is a breaker: the rows of the side of a join that is held, sharded by their key. As a
// source, its slices are shares of those shards.
type JoinSide struct {
	Layout   keys.Layout
	KeyNames []string
	Columns  []types.Type
	Spanned  []int // the keys outside whose span a scan skips rows
}

// Describe implements Node.
func (j *JoinSide) Describe() (name, detail string) { return "JoinShards", list(j.KeyNames) }

// BuildJoin is the sink that fills a side.
type BuildJoin struct {
	Side          *JoinSide
	Keys, Columns []int
}

// Describe implements Node.
func (j *BuildJoin) Describe() (name, detail string) {
	return "BuildJoin", "by " + list(j.Side.KeyNames)
}

// IndexJoin makes a side ready to be probed, if it fits in memory.
type IndexJoin struct{ Side *JoinSide }

// Describe implements Node.
func (j *IndexJoin) Describe() (name, detail string) { return "IndexJoin", list(j.Side.KeyNames) }

// ProbeJoin pairs each row with those of a side that have its key, in their order. It passes on
// some columns of the row, and then all those of the side.
type ProbeJoin struct {
	Side       *JoinSide
	Input      []types.Type
	Keys, Keep []int
	KeyNames   []string
	Condition  *expr.Expr // of the pair; may be nil
	Outer      bool       // a row with no pair comes once, beside NULLs
	First      bool       // a row has only its first pair
}

// Describe implements Node.
func (j *ProbeJoin) Describe() (name, detail string) {
	var parts []string
	for i, name := range j.KeyNames {
		parts = append(parts, name+" = "+j.Side.KeyNames[i])
	}
	if j.Condition != nil {
		parts = append(parts, j.Condition.String())
	}
	if detail = "inner"; j.Outer {
		detail = "left"
	}
	if parts != nil {
		detail += " on " + strings.Join(parts, " AND ")
	}
	return "ProbeJoin", detail
}

// Output returns the types of the columns that the join passes on.
func (j *ProbeJoin) Output() []types.Type {
	return append(mapped(j.Keep, func(c int) types.Type { return j.Input[c] }), j.Side.Columns...)
}

// SpilledJoin is a breaker that stands for a probe whose side did not fit in memory. As a sink it
// shards the rows as the side is. As a source it joins a share a slice, and adds to each pair the
// position of its row.
type SpilledJoin struct{ Probe *ProbeJoin }

// Describe implements Node.
func (j *SpilledJoin) Describe() (name, detail string) {
	_, detail = j.Probe.Describe()
	return "SpilledJoin", detail
}

// Spill returns the pipelines that give the rows of p, in the same order, without the probe that is
// its ith transform.
func (p *Pipeline) Spill(i int, sliceBytes int64) []Pipeline {
	spilled := &SpilledJoin{p.Transforms[i].(*ProbeJoin)}
	columns := spilled.Probe.Output()
	restore := &Sort{Keys: []sorter.Key{{Column: len(columns)}}, KeyNames: []string{"position"}, Columns: columns, RangeBytes: sliceBytes}
	return []Pipeline{
		{Workers: p.Workers, Main: p.Main, Source: p.Source, Transforms: p.Transforms[:i], Sinks: []Node{spilled}},
		{Workers: p.Workers, Source: spilled, Sinks: []Node{restore}},
		{Workers: p.Workers, Source: restore, Transforms: p.Transforms[i+1:], Sinks: p.Sinks},
	}
}

func (b *binder) lowerJoined(r *joined, need []int) *stream {
	var leftKeys, rightKeys, others []*expr.Expr
	for _, c := range r.on {
		sides := c.Operands(expr.Equal)
		if sides != nil && reads(sides[0], r.right) {
			sides = []*expr.Expr{sides[1], sides[0]}
		}
		if sides != nil && reads(sides[0], r.left) && reads(sides[1], r.right) {
			leftKeys, rightKeys = append(leftKeys, sides[0]), append(rightKeys, sides[1])
		} else {
			others = append(others, c)
		}
	}
	var fromLeft, fromRight []int
	for _, id := range needing(need, others...) {
		if r.right.has(id) {
			fromRight = append(fromRight, id)
		} else {
			fromLeft = append(fromLeft, id)
		}
	}
	right := b.lower(r.right, needing(fromRight, rightKeys...))
	build := b.buildJoin(right, rightKeys, fromRight)
	b.indexJoin(build.Side, b.into(right, build).Workers)

	s := b.lower(r.left, needing(fromLeft, leftKeys...))
	probe := b.probeJoin(s, build.Side, leftKeys, fromLeft, fromRight, r.outer)
	if others != nil {
		probe.Condition = expr.All(others).Renumber(places(s.layout))
	}
	return s
}

func (b *binder) buildJoin(s *stream, by []*expr.Expr, ids []int) *BuildJoin {
	side := &JoinSide{Layout: mapped(by, func(e *expr.Expr) types.Type { return e.Type }), KeyNames: mapped(by, (*expr.Expr).String), Columns: b.typesOf(ids)}
	return &BuildJoin{Side: side, Keys: b.columnsFor(s, by), Columns: mapped(ids, places(s.layout))}
}

func (b *binder) indexJoin(side *JoinSide, workers int) { b.add(workers, side, nil, &IndexJoin{side}) }

// probeJoin adds a probe to s, which then has the variables own and, from the side, theirs.
func (b *binder) probeJoin(s *stream, side *JoinSide, by []*expr.Expr, own, theirs []int, outer bool) *ProbeJoin {
	if scan, ok := s.source.(*Scan); ok && !outer {
		for key, e := range by {
			if id, plain := e.AsColumn(); plain && slices.Contains(s.scanned, id) {
				side.Spanned, scan.Joined = append(side.Spanned, key), append(scan.Joined, Joined{side, key, scan.Columns[slices.Index(s.scanned, id)]})
			}
		}
	}
	probe := &ProbeJoin{Side: side, Keys: b.columnsFor(s, by), KeyNames: mapped(by, (*expr.Expr).String), Outer: outer}
	probe.Input, probe.Keep = b.typesOf(s.layout), mapped(own, places(s.layout))
	s.then(probe, slices.Concat(own, theirs))
	return probe
}

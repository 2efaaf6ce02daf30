package physical

import (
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
func (j *JoinSide) Describe() (name, detail string) { return "JoinShards", List(j.KeyNames) }

// BuildJoin is the sink that fills a side.
type BuildJoin struct {
	Side          *JoinSide
	Keys, Columns []int
}

// Describe implements Node.
func (j *BuildJoin) Describe() (name, detail string) {
	return "BuildJoin", "by " + List(j.Side.KeyNames)
}

// IndexJoin makes a side ready to be probed, if it fits in memory.
type IndexJoin struct{ Side *JoinSide }

// Describe implements Node.
func (j *IndexJoin) Describe() (name, detail string) { return "IndexJoin", List(j.Side.KeyNames) }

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
	var kept []types.Type
	for _, c := range j.Keep {
		kept = append(kept, j.Input[c])
	}
	return append(kept, j.Side.Columns...)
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

package plan

import (
	"slices"

	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
)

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

func (b *binder) buildJoin(s *stream, by []*expr.Expr, ids []int) *physical.BuildJoin {
	side := &physical.JoinSide{Layout: mapped(by, func(e *expr.Expr) types.Type { return e.Type }), KeyNames: mapped(by, (*expr.Expr).String), Columns: b.typesOf(ids)}
	return &physical.BuildJoin{Side: side, Keys: b.columnsFor(s, by), Columns: mapped(ids, places(s.layout))}
}

func (b *binder) indexJoin(side *physical.JoinSide, workers int) {
	b.add(workers, side, nil, &physical.IndexJoin{Side: side})
}

// probeJoin adds a probe to s, which then has the variables own and, from the side, theirs.
func (b *binder) probeJoin(s *stream, side *physical.JoinSide, by []*expr.Expr, own, theirs []int, outer bool) *physical.ProbeJoin {
	if scan, ok := s.source.(*physical.Scan); ok && !outer {
		for key, e := range by {
			if id, plain := e.AsColumn(); plain && slices.Contains(s.scanned, id) {
				side.Spanned, scan.Joined = append(side.Spanned, key), append(scan.Joined, physical.Joined{Side: side, Key: key, Column: scan.Columns[slices.Index(s.scanned, id)]})
			}
		}
	}
	probe := &physical.ProbeJoin{Side: side, Keys: b.columnsFor(s, by), KeyNames: mapped(by, (*expr.Expr).String), Outer: outer}
	probe.Input, probe.Keep = b.typesOf(s.layout), mapped(own, places(s.layout))
	s.then(probe, slices.Concat(own, theirs))
	return probe
}

package plan

import (
	"slices"

	"github.com/penstockdb/penstock/internal/aggregate"
	"github.com/penstockdb/penstock/internal/expr"
	"github.com/penstockdb/penstock/internal/keys"
)

// Groups is a breaker. As a source it has a row for each group: its keys, then its aggregates. A
// slice is a share of the shards.
type Groups struct {
	Layout   keys.GroupLayout
	KeyNames []string
	Calls    []AggregateCall
}

// AggregateCall is one aggregate of each group.
type AggregateCall struct {
	aggregate.Func
	Text string
}

// Describe implements Node.
func (g *Groups) Describe() (name, detail string) { return "Groups", g.describe(g.Calls) }

func (g *Groups) describe(calls []AggregateCall) string {
	detail := join(calls, ", ", func(c AggregateCall) string { return c.Text })
	switch {
	case g.KeyNames == nil:
		return detail
	case detail == "":
		return "distinct " + list(g.KeyNames)
	}
	return detail + " by " + list(g.KeyNames)
}

// Aggregate is a sink that adds its rows to groups. Several may fill the same, each its own calls.
type Aggregate struct {
	Groups *Groups
	Keys   []int // where a batch has each key
	Feeds  []Feed
}

// Feed is where a batch has the argument of one call.
type Feed struct {
	Call   int
	Column int // -1 for count(*)
}

// Describe implements Node.
func (a *Aggregate) Describe() (name, detail string) {
	return "Aggregate", a.Groups.describe(mapped(a.Feeds, func(f Feed) AggregateCall { return a.Groups.Calls[f.Call] }))
}

func (b *binder) groupsBy(values []*expr.Expr) *Groups {
	g := &Groups{}
	for _, value := range values {
		id, plain := value.AsColumn()
		g.Layout.Layout, g.KeyNames = append(g.Layout.Layout, value.Type), append(g.KeyNames, value.String())
		g.Layout.Nulls = g.Layout.Nulls || !plain || !b.variables[id].notNull
	}
	return g
}

// lowerGrouped computes the aggregates of distinct values in two steps: the rows are first grouped
// by the keys and the argument, and those groups then feed the calls on that argument.
func (b *binder) lowerGrouped(r *grouped, need []int) *stream {
	by := mapped(r.keys, func(k computed) *expr.Expr { return k.value })
	calls := slices.DeleteFunc(slices.Clone(r.aggregates), func(a aggregated) bool { return !slices.Contains(need, a.id) })
	values := slices.Clone(by)
	for _, a := range calls {
		if a.arg != nil {
			values = append(values, a.arg)
		}
	}
	s := b.lower(r.input, needing(nil, values...))
	columns := b.columnsFor(s, values)
	keyColumns, args := columns[:len(by):len(by)], columns[len(by):]

	groups := b.groupsBy(by)
	out := &stream{workers: s.workers, source: groups, layout: mapped(r.keys, func(k computed) int { return k.id })}
	direct := &Aggregate{Groups: groups, Keys: keyColumns}
	var first, second []*Aggregate
	for i, a := range calls {
		groups.Calls, out.layout = append(groups.Calls, a.AggregateCall), append(out.layout, a.id)
		column := -1
		if a.arg != nil {
			column, args = args[0], args[1:]
		}
		if !a.distinct {
			direct.Feeds = append(direct.Feeds, Feed{i, column})
			continue
		}
		at := slices.IndexFunc(first, func(d *Aggregate) bool { return d.Keys[len(by)] == column })
		if at < 0 {
			at = len(first)
			first = append(first, &Aggregate{Groups: b.groupsBy(append(slices.Clip(by), a.arg)), Keys: slices.Concat(keyColumns, []int{column})})
			second = append(second, &Aggregate{Groups: groups, Keys: upTo(len(by))})
		}
		second[at].Feeds = append(second[at].Feeds, Feed{i, len(by)})
	}
	sinks := mapped(first, func(a *Aggregate) Node { return a })
	if direct.Feeds != nil || first == nil {
		sinks = append(sinks, direct)
	}
	b.into(s, sinks...)
	for i := range first {
		b.add(s.workers, first[i].Groups, nil, second[i])
	}
	if len(by) == 0 {
		out.workers = 1
	}
	return out
}

// upTo returns the numbers from 0 below n.
func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

package plan

import (
	"slices"

	"github.com/penstockdb/penstock/internal/expr"
)

// Two more rules need no pass of their own. Constants are folded as expressions are bound, and
// lowering asks each relation only for the columns that are needed above it.

func optimize(r relation) relation {
	r = pushFilters(r, nil)
	walk(r, buildSmallerSide)
	walk(r, keepOnlyTop)
	return r
}

// walk applies a rule to each relation, from the tables up.
func walk(r relation, rule func(relation)) {
	switch r := r.(type) {
	case *filtered:
		walk(r.relation, rule)
	case *extended:
		walk(r.relation, rule)
	case *ordered:
		walk(r.relation, rule)
	case *limited:
		walk(r.relation, rule)
	case *grouped:
		walk(r.input, rule)
	case *joined:
		walk(r.left, rule)
		walk(r.right, rule)
	case *united:
		for _, b := range r.branches {
			walk(b.relation, rule)
		}
	}
	rule(r)
}

// buildSmallerSide turns an inner join so that the side which is held in memory, the right one, is
// the smaller.
func buildSmallerSide(r relation) {
	if j, ok := r.(*joined); ok && !j.outer && j.left.estimate() < j.right.estimate() {
		j.left, j.right = j.right, j.left
	}
}

// keepOnlyTop tells a sort or a union under a limit how many rows are wanted.
func keepOnlyTop(r relation) {
	if l, ok := r.(*limited); ok && l.Limit >= 0 {
		below := l.relation
		for e, ok := below.(*extended); ok; e, ok = below.(*extended) {
			below = e.relation
		}
		switch below := below.(type) {
		case *ordered:
			below.keep = max(1, l.Offset+l.Limit)
		case *united:
			below.Limit = l.Offset + l.Limit
		}
	}
}

// pushFilters returns the rows of r that pass some conditions, each of which it moves as near to a
// table as it can. There it prunes partitions, files and row groups.
func pushFilters(r relation, conditions []*expr.Expr) relation {
	switch r := r.(type) {
	case *filtered:
		// The inner ones stay first, since they may guard the others from rows that would fail them.
		return pushFilters(r.relation, slices.Concat(r.conditions, conditions))
	case *extended:
		r.relation = pushFilters(r.relation, take(&conditions, func(c *expr.Expr) bool { return reads(c, r.relation) }))
	case *ordered:
		r.relation, conditions = pushFilters(r.relation, conditions), nil
	case *limited:
		r.relation = pushFilters(r.relation, nil)
	case *grouped:
		// With no keys, even no rows make a group.
		r.input = pushFilters(r.input, take(&conditions, func(c *expr.Expr) bool { return len(r.keys) > 0 && reads(c, r.input) }))
	case *joined:
		conditions = pushIntoJoin(r, conditions)
	case *united:
		pushIntoUnion(r, conditions)
		conditions = nil
	}
	if len(conditions) == 0 {
		return r
	}
	return &filtered{r, conditions}
}

// pushIntoJoin returns the conditions that must stay above the join. An outer one keeps every left
// row, so its own conditions cannot filter that side, nor can those from above filter the other.
func pushIntoJoin(j *joined, above []*expr.Expr) []*expr.Expr {
	forLeft := &above
	if !j.outer {
		j.on, above, forLeft = slices.Concat(j.on, above), nil, &j.on
	}
	j.left = pushFilters(j.left, take(forLeft, func(c *expr.Expr) bool { return reads(c, j.left) }))
	j.right = pushFilters(j.right, take(&j.on, func(c *expr.Expr) bool { return reads(c, j.right) }))
	return above
}

func pushIntoUnion(u *united, conditions []*expr.Expr) {
	for i, b := range u.branches {
		var own []*expr.Expr
		for _, c := range conditions {
			own = append(own, c.Renumber(func(id int) int { return b.ids[id-u.first] }))
		}
		u.branches[i].relation = pushFilters(b.relation, own)
	}
}

// take removes from a list the conditions that pass a test, and returns them.
func take(from *[]*expr.Expr, test func(*expr.Expr) bool) (taken []*expr.Expr) {
	var left []*expr.Expr
	for _, c := range *from {
		if test(c) {
			taken = append(taken, c)
		} else {
			left = append(left, c)
		}
	}
	*from = left
	return taken
}

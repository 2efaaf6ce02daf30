package operators

import (
	"fmt"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/plan"
)

// validate judges one share of the shards a slice, and at its end gives the statement's verdict.
type validate struct {
	idle
	*plan.Validate
	run    *run
	shards *keyShards
}

// judgeBudget is what one worker's table may take before a share is judged in several passes.
func (r *run) judgeBudget() int64 { return min(r.MemoryLimit/16, 32<<20) }

// Part returns the sink itself: faults go to the verdict, so parts need no state.
func (v *validate) Part(*exec.Task) exec.Part { return v }

func (v *validate) Seal(t *exec.Task) (err error) {
	judge := exec.Local(t, func() *keys.Judge { return &keys.Judge{Budget: v.run.judgeBudget(), Reserve: t.Scratch} })
	for _, check := range v.Checks {
		var o *keys.Offence
		if set := &v.run.keySets[check.Keys].Set; check.In == nil {
			o, err = judge.Repeated(set, v.shards.share(t), check.Bound)
		} else {
			o, err = judge.Scarce(set, &v.run.keySets[check.In].Set, v.shards.share(t), check.Bound)
		}
		if err != nil {
			return err
		}
		if o != nil {
			v.run.verdict.report(faultOf(check, o))
		}
	}
	return nil
}

func faultOf(check plan.KeyCheck, o *keys.Offence) *fault {
	rule := check.Rule
	f := &fault{rule: rule, at: o.At}
	switch {
	case check.In == nil && rule.Code == errs.Cardinality:
		what := fmt.Sprintf("has more than %s, which breaks %s", errs.Count(check.Bound, "edge"), rule.Definition())
		f.first, f.err = &o.First, broken(rule, o.Key, what, "remove an edge")
	case check.In == nil:
		f.first, f.err = &o.First, broken(rule, o.Key, "comes twice, which breaks "+rule.Definition(), "remove or correct one of the two rows")
	case rule.Code == errs.Cardinality:
		what := fmt.Sprintf("is a key of table %s with %s in %s, which breaks %s", rule.Parent, errs.Count(o.Count, "edge"), rule.Table, rule.Definition())
		f.err = broken(rule, o.Key, what, "put the statements that add the rows and their edges between one BEGIN and COMMIT")
	case o.At.New || rule.Added:
		f.err = noParent(rule, o.Key)
	default:
		what := fmt.Sprintf("is stored in table %s, but would no longer be a key of table %s", rule.Table, rule.Parent)
		f.err = broken(rule, o.Key, what, fmt.Sprintf("keep that row, or reload %s after %s between one BEGIN and COMMIT", rule.Table, rule.Parent))
	}
	return f
}

func (v *validate) Finish(*exec.Task) error {
	for i := 0; v.shards != nil && i < len(v.shards.sets); i++ {
		v.shards.sets[i].Close()
	}
	return v.run.verdict.refusal()
}

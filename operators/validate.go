package operators

import (
	"fmt"

	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/physical"
)

// validate judges one share of the shards a slice. At its end it gives the statement's verdict, unless
// it is one of the rounds that fill a ledger.
type validate struct {
	idle
	*physical.Validate
	run    *run
	shards *keyShards
	out    *keys.Rows // the rows that it does not see
	faults int        // in the ledger when it began
}

func newValidate(r *run, node *physical.Validate, shards *keyShards) *validate {
	v := &validate{run: r, Validate: node, shards: shards}
	if node.Round > 0 {
		r.ledger.startRound(node.Round)
		v.out, v.faults = &r.ledger.out, r.ledger.faults
	}
	return v
}

// judgeBudget is what one worker's table may take before a share is judged in several passes.
func (r *run) judgeBudget() int64 { return min(r.MemoryLimit/16, 32<<20) }

// Part returns the sink itself: faults go to the verdict, so parts need no state.
func (v *validate) Part(*exec.Task) exec.Part { return v }

func (r *run) judge(t *exec.Task) *keys.Judge {
	return exec.Local(t, func() *keys.Judge { return &keys.Judge{Budget: r.judgeBudget(), Reserve: t.Scratch} })
}

func (v *validate) Seal(t *exec.Task) (err error) {
	if v.shards == nil {
		return nil
	}
	judge, share, verdict := v.run.judge(t), v.shards.share(t), &v.run.verdict
	for _, check := range v.Checks {
		report := func(o *keys.Offence) {
			if verdict.wants(check.Rule, o.At) {
				verdict.report(t, faultOf(check, o))
			}
		}
		if set := &v.run.keySets[check.Keys].Set; check.In == nil {
			err = judge.Repeated(set, v.out, share, check.Bound, report)
		} else {
			err = judge.Scarce(set, v.out, &v.run.keySets[check.In].Set, share, check.Bound, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func faultOf(check physical.KeyCheck, o *keys.Offence) *fault {
	rule, key := check.Rule, o.Key()
	f := &fault{rule: rule, at: o.At}
	switch {
	case check.In == nil && rule.Code == errs.Cardinality:
		what := fmt.Sprintf("has more than %s, which breaks %s", errs.Count(check.Bound, "edge"), rule.Definition())
		f.first, f.err = new(o.First), broken(rule, key, what, "remove an edge")
	case check.In == nil:
		f.first, f.err = new(o.First), broken(rule, key, "comes twice, which breaks "+rule.Definition(), "remove or correct one of the two rows")
	case rule.Code == errs.Cardinality:
		what := fmt.Sprintf("is a key of table %s with %s in %s, which breaks %s", rule.Parent, errs.Count(o.Count, "edge"), rule.Table, rule.Definition())
		f.err = broken(rule, key, what, "put the statements that add the rows and their edges between one BEGIN and COMMIT")
	case o.At.New || rule.Added:
		f.err = noParent(rule, key)
	default:
		what := fmt.Sprintf("is stored in table %s, but would no longer be a key of table %s", rule.Table, rule.Parent)
		f.err = broken(rule, key, what, fmt.Sprintf("keep that row, or delete or reload those of %s that refer to it, first or in the same transaction", rule.Table))
	}
	return f
}

// mostRepeats bounds a chain of rejects, each link of which costs a pass over the keys.
const mostRepeats = 100

func (v *validate) Finish(*exec.Task) error {
	if r := v.run; v.Round > 0 {
		if r.again = v.Repeats && r.ledger.faults > v.faults; r.again {
			r.repeats++
		}
		if r.repeats > mostRepeats {
			e := errs.New(errs.Limit, "a rejected row leaves a stored one its unique value, which rejects another row, and so on more than %d times", mostRepeats)
			e.Table = v.Checks[0].Table
			return errs.Hinted(e, "correct the rows that CHECK ONLY lists, which start the chain")
		}
		return r.ledger.failure
	}
	for i := 0; v.shards != nil && i < len(v.shards.sets); i++ {
		v.shards.sets[i].Close()
	}
	return v.run.verdict.refusal()
}

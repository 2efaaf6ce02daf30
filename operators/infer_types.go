package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/convert"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/vec"
)

// inferTypes profiles columns of text. Each slice has its own profiles, which merge in order.
type inferTypes struct {
	*physical.InferTypes
	result   *Result
	profiles []convert.Profile
}

type inferPart struct {
	idle
	sink     *inferTypes
	profiles []convert.Profile
}

func newInferTypes(r *run, node *physical.InferTypes) *inferTypes {
	return &inferTypes{node, &r.result, make([]convert.Profile, node.Columns)}
}

func (s *inferTypes) Part(*exec.Task) exec.Part {
	return &inferPart{sink: s, profiles: make([]convert.Profile, s.Columns)}
}

func (s *inferTypes) Finish(*exec.Task) error {
	s.result.Findings = &physical.Findings{Columns: s.profiles, Filler: s.result.Load.Filler}
	return nil
}

func (p *inferPart) Push(t *exec.Task, b *vec.Batch) error {
	c := exec.Local(t, func() *convert.Converter { return &convert.Converter{Spelling: p.sink.Spelling} })
	for i := range p.profiles {
		c.Profile(&p.profiles[i], b.Columns[i])
	}
	return t.Scratch(int64(len(p.profiles)) * convert.ProfileBytes)
}

func (p *inferPart) Merge(*exec.Task) error {
	for i := range p.profiles {
		p.sink.profiles[i].Merge(&p.profiles[i])
	}
	return nil
}

package operators

import (
	"github.com/penstockdb/penstock/exec"
	"github.com/penstockdb/penstock/internal/keys"
	"github.com/penstockdb/penstock/internal/mem"
	"github.com/penstockdb/penstock/internal/physical"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// joinSide is a plan.JoinSide while its statement runs. As a source it hands out the shares to be
// indexed, or none if the memory limit has no room for an index.
type joinSide struct {
	keySet
	keyShards
	rows    *keys.RowIndex // if set, it stands for the set
	spans   []types.Span   // of each key, if the plan asks for it
	account *mem.Account
	held    int64
}

func (r *run) side(node *physical.JoinSide) *joinSide {
	s, ok := r.sides[node]
	if !ok {
		s = &joinSide{keySet: keySet{Set: keys.Set{Layout: node.Layout, Payloads: true}}, spans: make([]types.Span, len(node.Layout))}
		s.sets, s.within, r.sides[node] = []*keySet{&s.keySet}, keys.ShareOf(0, 1), s
		r.atEnd(s.Close)
	}
	return s
}

func (s *joinSide) Slices(t *exec.Task) (int, error) {
	if size := keys.RowIndexBytes(&s.Set); t.Mem.Hold(size) {
		s.rows, s.account, s.held = &keys.RowIndex{}, t.Mem, size
		return s.keyShards.Slices(t)
	}
	return 0, nil
}

func (s *joinSide) Close() {
	if s.Set.Close(); s.rows != nil {
		s.account.Drop(s.held)
		s.rows = nil
	}
}

// buildJoin shards the rows of a side.
type buildJoin struct {
	idle
	*physical.BuildJoin
	side     *joinSide
	runBytes int64
}

// rowSharder is one worker's buffers for sharding rows by a key.
type rowSharder struct {
	keys.Collector
	keys    keys.Keys
	picked  vec.Batch
	rows    vec.Rows
	scratch [2][]int64
}

// add adds the rows of some columns that the sharder has keys for.
func (s *rowSharder) add(t *exec.Task, p *shardingPart, columns []*vec.Vector, runBytes int64) error {
	s.rows.Encode(columns, s.keys.Rows())
	s.AddRows(&s.keys, &s.rows)
	if err := t.Scratch(s.Size() + s.rows.Size()); err != nil || s.Bytes() < runBytes {
		return err
	}
	return p.Seal(t)
}

type buildPart struct {
	shardingPart
	sink  *buildJoin
	local *rowSharder
	spans []types.Span
}

func (j *buildJoin) Part(t *exec.Task) exec.Part {
	local := exec.Local(t, func() *rowSharder { return &rowSharder{} })
	return &buildPart{shardingPart: newShardingPart(&j.side.Set, &local.Collector), sink: j, local: local, spans: make([]types.Span, len(j.Keys))}
}

func (p *buildPart) Push(t *exec.Task, b *vec.Batch) error {
	j, local := p.sink, p.local
	local.keys.Encode(b, j.Keys, j.Side.Layout)
	for _, key := range j.Side.Spanned {
		p.spans[key] = p.spans[key].Union(b.Columns[j.Keys[key]].Span(&local.scratch))
	}
	return local.add(t, &p.shardingPart, local.picked.Pick(b, j.Columns).Columns, j.runBytes)
}

func (p *buildPart) Merge(t *exec.Task) error {
	for key, span := range p.spans {
		p.sink.side.spans[key] = p.sink.side.spans[key].Union(span)
	}
	return p.shardingPart.Merge(t)
}

// indexJoin builds the index of a side, share by share.
type indexJoin struct {
	idle
	side *joinSide
}

// Part returns the sink itself: shares do not overlap, so parts need no state.
func (x *indexJoin) Part(*exec.Task) exec.Part { return x }

func (x *indexJoin) Seal(t *exec.Task) error {
	s, share, e := x.side, x.side.share(t), exec.Local(t, func() *keys.Entries { return &keys.Entries{} })
	s.rows.Reset(share, s.Layout, s.Count(share))
	err := s.Each(share.Band(), e, func() error {
		s.rows.Add(e)
		return t.Scratch(e.Size())
	})
	s.rows.Seal(share)
	return err
}

func (x *indexJoin) Finish(t *exec.Task) error {
	if x.side.rows == nil {
		t.Count("spilled", 1)
		return nil
	}
	t.Count("index_bytes", x.side.held)
	x.side.Set.Close()
	return nil
}

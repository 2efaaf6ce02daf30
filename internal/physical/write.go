package physical

import (
	"fmt"

	"github.com/penstockdb/penstock/catalog"
)

// StageFiles encodes its rows into files that no manifest names yet. They come in the order of
// their partitions, and each partition's rows of one slice become a row group.
type StageFiles struct {
	Table       *catalog.Table
	Levels      []int // where a batch has the value of each level
	TargetBytes int64
}

// Describe implements Node.
func (s *StageFiles) Describe() (name, detail string) {
	return "StageFiles", s.Table.Name + " as Parquet"
}

// WriteKind is what a write does to the rows of its table.
type WriteKind string

// The kinds of write, as a plan shows them.
const (
	Append    WriteKind = "append to"
	Overwrite WriteKind = "replace the rows of"
	Merge     WriteKind = "merge into"
	Update    WriteKind = "update"
	Delete    WriteKind = "delete from"
)

// Publish makes the staged files durable, and hands them to the transaction.
type Publish struct {
	Table   *catalog.Table
	Kind    WriteKind
	Removal *Removal // may be nil
	// KeepsKeys says that each removed row comes back with the same values where other rows depend on them.
	KeepsKeys bool
	AtCommit  []*Rule // what the commit may have to judge
	Aside     bool    // the rows are a load's rejects, and not what its receipt is about
}

// Describe implements Node.
func (p *Publish) Describe() (name, detail string) {
	detail = string(p.Kind) + " " + p.Table.Name
	for _, r := range p.AtCommit {
		detail += fmt.Sprintf("; at commit %s", r)
	}
	return "Publish", detail
}

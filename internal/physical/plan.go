// Package physical is the plan of a statement: plain data, cut into pipelines at the breakers.
// Package plan makes it, and package operators runs it.
package physical

import (
	"time"

	"github.com/penstockdb/penstock/catalog"
	"github.com/penstockdb/penstock/internal/vec"
)

// Plan is what one statement does.
type Plan struct {
	Statement string     // as a plan's heading shows it
	Pipelines []Pipeline // in the order that they run
	Result    []vec.Field
	// Streams says that the statement changes nothing, so its rows may be made as they are read.
	Streams bool
	Reads   []catalog.ID // the tables on whose rows the outcome depends
	// Alone says that the statement acts outside the database's manifest, so no rollback could undo it.
	Alone    bool
	Warnings []string

	// What the statement changes without reading a row.
	Create         *catalog.Table
	CreateRejects  *catalog.Table
	Alter          *catalog.Table // as it is to be
	Drop           *catalog.Table
	Export         *catalog.Table
	DropPartitions *DropPartitions
	History, Grace *time.Duration
	// Expire asks for a commit before the pipelines run, which lets old versions go.
	Expire bool

	Compaction *Compaction
	Division   *Division // if set, other machines run most of it
	Ledger     *Ledger   // takes the faults until a pipeline lists them
}

// Pipeline is a source, streaming transforms and sinks.
type Pipeline struct {
	Workers    int
	Main       bool // it reads the statement's input
	Role       Role // in a plan that is divided
	Source     Node
	Transforms []Node
	Sinks      []Node
}

// Node is one operator of a pipeline.
type Node interface {
	// Describe returns what EXPLAIN shows.
	Describe() (name, detail string)
}

// Nodes returns the operators in the order that rows reach them.
func (p *Pipeline) Nodes() []Node {
	return append(append([]Node{p.Source}, p.Transforms...), p.Sinks...)
}

// Publish returns the last sink of a plan that writes rows.
func (p *Plan) Publish() *Publish {
	last := p.Pipelines[len(p.Pipelines)-1].Sinks
	return last[len(last)-1].(*Publish)
}

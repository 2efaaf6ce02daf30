package physical

import (
	"fmt"

	"github.com/penstockdb/penstock/catalog"
)

// Partition adds a column for each level that is not a column already.
type Partition struct{ Levels catalog.Scheme }

// Describe implements Node.
func (p *Partition) Describe() (name, detail string) { return "Partition", List(p.Levels.Names()) }

// LimitPartitions refuses a write as soon as its rows name too many partitions.
type LimitPartitions struct {
	Table  *catalog.Table
	Levels []int // where a batch has the value of each level
}

// Describe implements Node.
func (*LimitPartitions) Describe() (name, detail string) {
	return "LimitPartitions", fmt.Sprintf("at most %d", catalog.MaxPartitions)
}

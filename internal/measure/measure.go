// Package measure is the figures that the executor takes of a pipeline, and that EXPLAIN ANALYZE shows.
package measure

import (
	"time"
)

// Pipeline is what the executor measured of one pipeline. Times count from the statement's start.
type Pipeline struct {
	Workers    int
	Slices     int // that merged
	Start, End time.Duration
	Operators  []Operator // the source, the transforms, then the sinks
	Timeline   []Slice    // in slice order, if the pipeline asked for it
	Spans      []Span     // likewise, by worker
}

// Span is a time in which a worker was not working on a slice of its own.
type Span struct {
	Kind       SpanKind
	Worker     int
	Start, End time.Duration
}

// SpanKind is what a worker did in a span. All but Waiting and Writing are done by one worker at a time.
type SpanKind string

// The kinds.
const (
	Starting  SpanKind = "start"
	Waiting   SpanKind = "wait" // in the middle of a slice or of another span
	Merging   SpanKind = "merge"
	Writing   SpanKind = "write" // what a merge left for later
	Finishing SpanKind = "finish"
)

// Operator is what one operator did.
type Operator struct {
	ByWorker  []Worker
	PeakBytes int64
	Counts    map[string]int64 // what the operator counted itself, such as the files that it skipped
	Visits    map[string]Visit // by location
}

// Visit is the rows that an operator read or wrote at one location, and how long it waited for that.
type Visit struct {
	Rows, Bytes int64
	Wait        time.Duration
}

// Plus returns the sum of both.
func (v Visit) Plus(o Visit) Visit { return Visit{v.Rows + o.Rows, v.Bytes + o.Bytes, v.Wait + o.Wait} }

// Worker is what one operator did on one worker.
type Worker struct {
	RowsIn, RowsOut int64
	Compute         time.Duration // in the operator itself: not downstream of it, and not waiting
	Start, End      time.Duration // of its first and its last call; zero if there was none
}

// Slice is one slice and the worker that claimed it.
type Slice struct {
	Slice, Worker int
	Rows, Bytes   int64
	Start, End    time.Duration
}

// Total sums the workers.
func (m Operator) Total() (sum Worker) {
	for _, w := range m.ByWorker {
		sum.RowsIn += w.RowsIn
		sum.RowsOut += w.RowsOut
		sum.Compute += w.Compute
		if w.End != 0 && (sum.End == 0 || w.Start < sum.Start) {
			sum.Start = w.Start
		}
		sum.End = max(sum.End, w.End)
	}
	return sum
}

// Progress is the slices of a pipeline that have merged.
type Progress struct {
	Done, Total int64 // slices; Total is 0 for an unbounded source
	Rows, Bytes int64
	Elapsed     time.Duration // since the pipeline started
}

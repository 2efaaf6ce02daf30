package exec

import "time"

// Progress is the slices of a pipeline that have merged.
type Progress struct {
	Done, Total int64 // slices; Total is 0 for an unbounded source
	Rows, Bytes int64
	Elapsed     time.Duration // since the pipeline started
}

// meter reports a pipeline's progress. Only the merging worker uses it, so it needs no lock.
type meter struct {
	Progress
	report func(Progress) // may be nil
	began  time.Time
}

func newMeter(p *Pipeline) *meter { return &meter{report: p.Progress, began: time.Now()} }

func (m *meter) start(slices int) {
	if slices != Unbounded {
		m.Total = int64(slices)
	}
	m.send()
}

func (m *meter) merged(slice SliceMetrics) {
	m.Done, m.Rows, m.Bytes = m.Done+1, m.Rows+slice.Rows, m.Bytes+slice.Bytes
	m.send()
}

func (m *meter) send() {
	if m.report != nil {
		m.Elapsed = time.Since(m.began)
		m.report(m.Progress)
	}
}

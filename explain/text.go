package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

func (m millis) String() string {
	if m >= 1000 {
		return fmt.Sprintf("%.2fs", m/1000)
	}
	return fmt.Sprintf("%.1fms", float64(m))
}

func size(bytes int64) string { return strings.ReplaceAll(humanize.IBytes(uint64(bytes)), " ", "") }

// Text returns the report as lines for people to read.
func (r *Report) Text() string {
	var out strings.Builder
	if out.WriteString(r.Statement); r.totals != nil {
		fmt.Fprintf(&out, "  wall=%s commit=%s", r.Wall, r.Commit)
	}
	for i, p := range r.Pipelines {
		fmt.Fprintf(&out, "\npipeline %d  partitions=%d", i+1, p.Partitions)
		if p.pipelineRun != nil {
			fmt.Fprintf(&out, " slices=%d wall=%s", len(p.Slices), p.Wall)
		}
		if p.AtCommit {
			out.WriteString(" (at commit)")
		}
		p.writeOperators(&out)
		if p.main && p.pipelineRun != nil {
			for _, s := range p.Slices {
				fmt.Fprintf(&out, "\n  slice %d  partition=%d rows=%d bytes=%d start=%s end=%s", s.Slice, s.Worker, s.Rows, s.Bytes, s.Start, s.End)
			}
		}
	}
	return out.String()
}

func (p *pipeline) writeOperators(out *strings.Builder) {
	width := 0
	for _, o := range p.Operators {
		width = max(width, len(o.Name))
	}
	for _, o := range p.Operators {
		lines := []string{strings.ReplaceAll(o.Detail, "\n", " ")}
		if o.operatorRun != nil {
			lines = append(lines, fmt.Sprintf("rows_in=%d rows_out=%d compute=%s wall=%s peak=%s", o.RowsIn, o.RowsOut, o.Compute, o.Wall, size(o.PeakBytes)))
			var counts []string
			for _, name := range slices.Sorted(maps.Keys(o.Counts)) {
				counts = append(counts, fmt.Sprintf("%s=%d", name, o.Counts[name]))
			}
			lines = append(lines, strings.Join(counts, " "))
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		line := fmt.Sprintf("\n  %-*s  %s", width, o.Name, strings.Join(lines, "\n"+strings.Repeat(" ", width+4)))
		out.WriteString(strings.TrimRight(line, " "))
	}
}

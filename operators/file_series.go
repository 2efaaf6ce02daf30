package operators

import "github.com/penstockdb/penstock/storage"

// fileSeries lays row groups out in files of a target size, with at most one open. A group that is
// stored already takes its turn among them.
type fileSeries struct {
	target int64
	// A change of one row copies the file that has it. With growing, a file is at most a small part of
	// what came before it, so that copy costs little beside the load, and a large load still makes few files.
	growing bool
	written int64

	open *storage.SegmentWriter
	done []storage.Segment
}

func (f *fileSeries) append(group storage.Group, create func() (*storage.SegmentWriter, error)) (err error) {
	if group.Stored != nil {
		err = f.endFile()
		f.done = append(f.done, *group.Stored)
		return err
	}
	if f.open == nil {
		if f.open, err = create(); err != nil {
			return err
		}
	}
	if err := f.open.Append(group.Encoded); err != nil || f.open.Size() < f.fullBytes() {
		return err
	}
	return f.endFile()
}

func (f *fileSeries) fullBytes() int64 {
	const least, part = 4 << 20, 16
	if f.growing {
		return min(f.target, max(least, f.written/part))
	}
	return f.target
}

func (f *fileSeries) endFile() error {
	if f.open == nil {
		return nil
	}
	segment, err := f.open.Finish()
	f.open, f.done, f.written = nil, append(f.done, segment), f.written+segment.Bytes
	return err
}

// take ends the open file, and hands over all that were written since the last call.
func (f *fileSeries) take() ([]storage.Segment, error) {
	err := f.endFile()
	done := f.done
	f.done = nil
	return done, err
}

func (f *fileSeries) abandon() {
	if f.open != nil {
		f.open.Abandon()
		f.open = nil
	}
}

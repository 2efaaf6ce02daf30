package input

import (
	"context"
	"io"
)

// Interruptible returns a reader that fails once ctx ends, even while a read of r blocks, as one of
// a pipe or a terminal can for ever. That read is left behind with a buffer of its own.
func Interruptible(ctx context.Context, r io.Reader) io.Reader {
	return &interruptible{ctx: ctx, r: r, buf: make([]byte, 64<<10)}
}

type interruptible struct {
	ctx context.Context
	r   io.Reader
	buf []byte
}

func (i *interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	var n int
	done, buf := make(chan error, 1), i.buf[:min(len(p), len(i.buf))]
	go func() {
		var err error
		n, err = i.r.Read(buf)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buf[:n]), err
	case <-i.ctx.Done():
		return 0, i.ctx.Err()
	}
}

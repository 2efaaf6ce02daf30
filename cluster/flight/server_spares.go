package flight

import (
	"slices"
	"sync"

	"github.com/penstockdb/penstock/internal/pq"
)

// spares passes buffers from call to call. A statement makes a call for each segment, all with the
// same columns, and to grow a reader or an encoder anew costs more than to use it.
type spares[T any] struct{ pool sync.Pool }

type spare[T any] struct {
	columns []pq.Column
	value   T
}

// use lends work a T for some columns. After a failure, nothing is known of its state, so it is dropped.
func (s *spares[T]) use(columns []pq.Column, create func([]pq.Column) T, work func(T) error) error {
	got, _ := s.pool.Get().(*spare[T])
	if got == nil || !slices.Equal(got.columns, columns) {
		got = &spare[T]{columns, create(columns)}
	}
	err := work(got.value)
	if err == nil {
		s.pool.Put(got)
	}
	return err
}

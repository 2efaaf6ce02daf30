// Package aggregate computes count, sum, avg, min and max for many groups at once.
//
// Every result depends only on the values: not on their order, nor on how they were divided into
// states that were merged later. So no width, batch size or spill can change one.
package aggregate

import (
	"slices"
	"unsafe"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// Name is an aggregate function as a statement spells it.
type Name string

// The functions.
const (
	Count Name = "count"
	Sum   Name = "sum"
	Avg   Name = "avg"
	Min   Name = "min"
	Max   Name = "max"
)

// Names returns the functions.
func Names() []string {
	return []string{string(Count), string(Sum), string(Avg), string(Min), string(Max)}
}

// Is reports whether a function is an aggregate.
func Is(name string) bool { return slices.Contains(Names(), name) }

// Func is an aggregate of values of one type.
type Func struct {
	Name      Name
	Arg, Type types.Type
}

// Bind finds the type of an aggregate's result.
func Bind(name Name, arg types.Type) (Func, error) {
	f := Func{name, arg, arg}
	switch {
	case name == Count:
		f.Type = types.Of(types.BigInt)
	case name == Min || name == Max:
	case !arg.IsNumber() && arg.Kind != types.Boolean:
		return f, errs.Hinted(errs.New(errs.Bind, "%s cannot take %s", name, arg), "it takes a number; CAST(value AS type) changes a type")
	case name == Avg || arg.IsFloat():
		f.Type = types.Of(types.Double)
	case arg.Kind == types.Decimal:
		f.Type = types.DecimalOf(types.MaxPrecision, arg.Scale)
	default:
		f.Type = types.Of(types.BigInt)
	}
	return f, nil
}

// Accumulator is the state of one aggregate in each of many groups. It belongs to one worker.
type Accumulator interface {
	// Resize keeps the first groups, and gives new ones the state of no values.
	Resize(groups int)
	// Add adds each row of v, which is nil for count(*), to its group.
	Add(groups []int32, v *vec.Vector)
	// AppendState appends the state of a group, which only this process can read back.
	AppendState(dst []byte, group int32) []byte
	// Merge adds the state at the front of each of states to its group, and moves past it.
	Merge(groups []int32, states [][]byte)
	// Result fills out with the value of some groups.
	Result(out *vec.Vector, groups []int32) error
	Size() int64
}

// Accumulator returns one with no groups.
func (f Func) Accumulator() Accumulator {
	switch kind := f.Arg.Kind; {
	case f.Name == Count:
		return &counter{}
	case (f.Name == Sum || f.Name == Avg) && f.Arg.IsFloat():
		return &floatSummer{Func: f}
	case f.Name == Sum || f.Name == Avg:
		return &exactSummer{Func: f}
	case kind == types.Text:
		return &textExtreme{greatest: f.Name == Max}
	case kind == types.Decimal:
		return &decimalExtreme{greatest: f.Name == Max}
	}
	return &ordinalExtreme{greatest: f.Name == Max}
}

// states is a state for each group. S has no pointers, so its bytes are all of it.
type states[S any] struct{ of []S }

func bytesOf[S any](s *S) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(s)), unsafe.Sizeof(*s)) }

func (s *states[S]) Resize(groups int) {
	had := min(len(s.of), groups)
	s.of = vec.Resize(s.of, groups)
	clear(s.of[had:])
}

func (s *states[S]) AppendState(dst []byte, group int32) []byte {
	return append(dst, bytesOf(&s.of[group])...)
}

func (s *states[S]) merge(groups []int32, encoded [][]byte, add func(into, from *S)) {
	var from S
	for i, group := range groups {
		encoded[i] = encoded[i][copy(bytesOf(&from), encoded[i]):]
		add(&s.of[group], &from)
	}
}

func (s *states[S]) Size() int64 { return int64(len(s.of)) * int64(unsafe.Sizeof(*new(S))) }

type counter struct{ states[int64] }

func (c *counter) Add(groups []int32, v *vec.Vector) {
	if len(c.of) == 1 {
		if c.of[0] += int64(len(groups)); v != nil {
			c.of[0] -= int64(v.NullCount())
		}
		return
	}
	for row, group := range groups {
		if v == nil || !v.IsNull(row) {
			c.of[group]++
		}
	}
}

func (c *counter) Merge(groups []int32, encoded [][]byte) {
	c.merge(groups, encoded, func(into, from *int64) { *into += *from })
}

func (c *counter) Result(out *vec.Vector, groups []int32) error {
	out.Reset(len(groups))
	counts := vec.Values[int64](out)
	for i, group := range groups {
		counts[i] = c.of[group]
	}
	return nil
}

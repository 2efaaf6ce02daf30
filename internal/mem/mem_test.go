package mem

import (
	"bytes"
	"testing"

	"github.com/penstockdb/penstock/internal/errs"
)

func TestHeldMemoryLeavesHalfForWorkers(t *testing.T) {
	pool := NewPool(100)
	holder, worker := pool.Account(), pool.Account()
	if !holder.Hold(50) || holder.Hold(1) {
		t.Error("holding must succeed up to half of the limit, and no further")
	}
	if err := worker.Reserve(pool.Spare()); err != nil || pool.Used() != 100 {
		t.Errorf("reserving what is spare gave %v, with %d in use", err, pool.Used())
	}
	if err := worker.Reserve(1); errs.CodeOf(err) != errs.Limit {
		t.Errorf("reserving past the limit gave %v", err)
	}
	pool.SetLimit(10) // what is over a lowered limit can still be returned
	worker.Release(20)
	holder.Close()
	if pool.Used() != 30 || worker.PeakWorking() != 50 || holder.Peak() != 50 || holder.PeakWorking() != 0 {
		t.Errorf("got %d in use, worker %+v and holder %+v", pool.Used(), worker, holder)
	}
}

func TestClaimEvictsOnlyWhatItNeeds(t *testing.T) {
	pool := NewPool(100)
	cache, cached := pool.Account(), int64(5)
	cache.Hold(10 * cached)
	pool.Evict = func() bool {
		if cached == 0 {
			return false
		}
		cached--
		cache.Drop(10)
		return true
	}
	if err := pool.Account().Reserve(70); err != nil || cached != 3 {
		t.Errorf("got %v with %d entries left, want no error and 3", err, cached)
	}
	if err := pool.Account().Reserve(31); errs.CodeOf(err) != errs.Limit {
		t.Errorf("got %v once there was nothing to evict", err)
	}
}

func TestBuffersFitAndGrowingKeepsTheBytes(t *testing.T) {
	for n := smallestRecycled - 1; n < 4<<20; n += n/16 + 1 {
		b := Buffer(n)
		if len(b) != n || cap(b) > n+n/4 {
			t.Fatalf("Buffer(%d) has length %d and capacity %d", n, len(b), cap(b))
		}
		Recycle(b)
	}
	var got, want []byte
	for i := range 200 {
		more := bytes.Repeat([]byte{byte(i)}, 5000)
		if got = Grow(got, len(more)); cap(got)-len(got) < len(more) {
			t.Fatalf("Grow left room for %d bytes", cap(got)-len(got))
		}
		got, want = append(got, more...), append(want, more...)
	}
	if !bytes.Equal(got, want) {
		t.Error("Grow changed the bytes")
	}
}

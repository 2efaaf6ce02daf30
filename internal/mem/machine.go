package mem

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultLimit is half of the machine's memory, or of its cgroup's limit if that is less. The rest
// is for the page cache and the host program.
var DefaultLimit = sync.OnceValue(func() int64 {
	var have uint64
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if n, err := source(); err == nil && (have == 0 || n < have) {
			have = n
		}
	}
	if have == 0 {
		return 4 << 30
	}
	return int64(have / 2)
})

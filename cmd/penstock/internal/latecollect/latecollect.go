// Package latecollect lets the heap reach 32 MiB before its first collection, in place of Go's 4, which
// a short statement would double its way up from with a collection each time. After that the usual pace holds.
//
// It is a package because main comes too late: the protobuf tables of gRPC and Temporal fill the first
// 4 MiB as they initialize. Go initializes packages in the order of their paths, and theirs sort after this one.
package latecollect

import (
	"runtime"
	"runtime/debug"
)

func init() {
	runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(800))
}

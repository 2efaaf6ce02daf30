//go:build unix

package storage

import "syscall"

// mostHeldFiles is how many external files one statement keeps open.
func mostHeldFiles() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 0
	}
	return int(min(limit.Cur/4, 1<<15))
}

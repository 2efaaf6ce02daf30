//go:build !unix

package storage

// mostHeldFiles is how many external files one statement keeps open.
func mostHeldFiles() int { return 1 << 12 }

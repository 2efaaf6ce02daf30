//go:build unix

package main

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// peakMemory returns the most bytes that an ended process had resident.
func peakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it has 32 bits on some platforms
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

func flushDisks() { _ = exec.Command("sync").Run() } // without it the rounds are only noisier

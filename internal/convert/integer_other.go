//go:build !amd64 || purego

package convert

func shortIntegers(_ []int64, _ *column, row int, _ int64) int { return row }

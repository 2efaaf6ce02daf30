package gqt

import (
	"hash/crc32"
	"regexp"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/internal/memhost"
)

// variant is one way to run a file.
type variant struct {
	settings string
	divided  bool     // loads and compactions run as tasks, on a second opening of the database
	handles  []string // that new partitions are spread over; "" is local
	atURL    bool     // it runs there too, where each file costs a request
}

// The first variant gives the expected results, and the others must give the same.
var variants = []variant{
	{atURL: true},
	{settings: "SET threads = 1; SET slice_bytes = 16; SET batch_rows = 2"},
	{settings: "SET threads = 3; SET slice_bytes = 7; SET batch_rows = 1"},
	{settings: "SET threads = 8; SET slice_bytes = 29; SET batch_rows = 3"},
	{handles: []string{"east", "", "west"}},
	{handles: []string{"", "east", "west"}, settings: "SET threads = 3; SET slice_bytes = 23; SET batch_rows = 2", atURL: true},
	{divided: true, settings: "SET threads = 2; SET slice_bytes = 5"},
}

func (v variant) isReplay() bool { return v.settings != "" || v.handles != nil }

func (v variant) String() string {
	switch {
	case v.divided:
		return "divided into tasks, after " + v.settings
	case v.handles == nil:
		return "after " + v.settings
	case v.settings == "":
		return "with partitions claimed"
	}
	return "with partitions claimed, after " + v.settings
}

// hooks serve every handle in every variant, so that a file may move a partition itself.
func (v variant) hooks(hosts *memhost.Hosts) penstock.RoutingHooks {
	hooks := hosts.Hooks()
	if v.handles != nil {
		hooks.Locate = func(p penstock.RoutedPartition) string {
			return v.handles[crc32.ChecksumIEEE([]byte(p.TableName+"/"+p.Name))%uint32(len(v.handles))]
		}
	}
	return hooks
}

var exports = regexp.MustCompile(`(?im)(^|;)\s*EXPORT\s+DELTA\b`)

// suits reports whether a file can run in the variant. A table with claimed partitions cannot be exported.
func (v variant) suits(file string) bool { return v.handles == nil || !exports.MatchString(file) }

var tellsOfFiles = regexp.MustCompile(`(?i)^\s*(SHOW\s+(FILES|PARTITIONS|HISTORY|TABLES)|COMPACT|VACUUM|VERIFY|EXPLAIN|ALTER\s.*\sMOVE)\b`)

// sharesResult reports whether a query must give what it does in the first variant. Where
// partitions are claimed or loads divided, one that tells of files and places need only succeed.
func (v variant) sharesResult(statement string) bool {
	return v.handles == nil && !v.divided || !tellsOfFiles.MatchString(statement)
}

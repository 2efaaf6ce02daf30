package plan

import (
	"math"
	"runtime"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/parser"
)

// Settings are what SET changes.
type Settings struct {
	Threads         int64
	MemoryLimit     int64
	SliceBytes      int64
	BatchRows       int64
	MaxRecordBytes  int64
	TargetFileBytes int64
}

// DefaultSettings returns the settings of a new session.
func DefaultSettings() Settings {
	return Settings{
		Threads: int64(runtime.GOMAXPROCS(0)), MemoryLimit: 4 << 30, SliceBytes: 8 << 20, BatchRows: 4096,
		MaxRecordBytes: 64 << 20, TargetFileBytes: 256 << 20,
	}
}

type setting struct {
	name        string
	value       *int64
	least, most int64
	about       string
}

// A slice and a record that reaches into it must together stay within 32-bit positions.
func (s *Settings) all() []setting {
	return []setting{
		{"batch_rows", &s.BatchRows, 1, 1 << 16, "about how many rows pass between operators at once"},
		{"max_record_bytes", &s.MaxRecordBytes, 1, 1 << 30, "the longest CSV record"},
		{"memory_limit", &s.MemoryLimit, 1 << 20, math.MaxInt64, "the bytes that all statements of the database may reserve"},
		{"slice_bytes", &s.SliceBytes, 1, 512 << 20, "the input that a worker claims at once, which becomes a row group"},
		{"target_file_bytes", &s.TargetFileBytes, 1, math.MaxInt64, "the size at which a Parquet file is closed"},
		{"threads", &s.Threads, 1, 1024, "the most workers of a statement"},
	}
}

// Set changes a setting to a number or, for bytes, to a size such as 256MiB.
func (s *Settings) Set(name, value string) error {
	var names []string
	for _, one := range s.all() {
		if names = append(names, one.name); one.name != name {
			continue
		}
		n, err := strconv.ParseUint(value, 10, 64)
		if err != nil && name != "threads" && name != "batch_rows" {
			n, err = humanize.ParseBytes(value)
		}
		if err != nil || n < uint64(one.least) || n > uint64(one.most) {
			e := errs.New(errs.Bind, "%s cannot be %s", name, errs.Quote(value))
			if one.most == math.MaxInt64 {
				return errs.Hinted(e, "give at least %s, as a number or as a size such as '256MiB'", humanize.IBytes(uint64(one.least)))
			}
			return errs.Hinted(e, "give a number from %d to %d", one.least, one.most)
		}
		*one.value = int64(n)
		return nil
	}
	return errs.Unknown("setting", name, names)
}

// BindSet returns the settings after a SET statement.
func BindSet(s *parser.Statement, env Env) (Settings, error) {
	b := &binder{Env: env, src: s.Source}
	value, err := b.constant(s.Set.Value)
	if err != nil {
		return env.Settings, err
	}
	err = b.Set(fold(s.Set.Name), value.String())
	return b.Settings, b.src.Locate(s.Set.Name.Offset, err)
}

func (b *binder) showSettings() {
	rows := b.values("SHOW SETTINGS", textField("name"), countField("value"), textField("description"))
	for _, one := range b.all() {
		rows.Append(types.TextValue(one.name), count(*one.value), types.TextValue(one.about))
	}
}

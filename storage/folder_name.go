package storage

import (
	"fmt"
	"hash/crc32"
	"strings"
)

// freeFolder names a new table's folder after it, in letters that are safe on every file system.
func (m *manifest) freeFolder(name string) string {
	const longest = 64
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	if safe = safe[:min(longest, len(safe))]; isDevice(safe) {
		safe += "_"
	}
	folder, taken := tablesDir+"/"+safe, map[string]bool{}
	for _, t := range m.Tables {
		if strings.HasPrefix(t.Folder, folder) {
			taken[t.Folder] = true // many are, where names have no Latin letters
		}
	}
	for n := 2; taken[folder] || m.spent(folder); n++ {
		folder = fmt.Sprintf("%s/%s-%d", tablesDir, safe, n)
	}
	return folder
}

// isDevice reports whether Windows keeps a name for a device.
func isDevice(name string) bool {
	if len(name) == 4 && name[3]-'0' <= 9 {
		return name[:3] == "com" || name[:3] == "lpt"
	}
	return name == "con" || name == "prn" || name == "aux" || name == "nul"
}

// partitionFolder returns where a table keeps a partition. The manifest, not the path, says which
// partition a file is of. So a name too long for a folder may be cut, and it does no harm where a
// file system takes two names for one.
func (t *table) partitionFolder(partition string) string {
	const longest = 200
	folder := t.Folder
	for name := range strings.FieldsFuncSeq(partition, func(r rune) bool { return r == '/' }) {
		if len(name) > longest {
			kept := strings.ToValidUTF8(name[:longest], "")
			if escape := strings.LastIndexByte(kept, '%'); escape >= len(kept)-2 {
				kept = kept[:escape]
			}
			name = fmt.Sprintf("%s~%08x", kept, crc32.ChecksumIEEE([]byte(name)))
		}
		folder += "/" + name
	}
	return folder
}

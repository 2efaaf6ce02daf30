package repl

import (
	"os"
	"path/filepath"

	"github.com/reeflective/readline"
)

const (
	mostRecalled = 5000 // of earlier sessions
	// longestSaved keeps an entry, even if each byte is escaped, under the 64 KiB at which the
	// library stops reading its file.
	longestSaved = 10_000
)

// historyPath returns the file that keeps inputs between sessions, or "" for none.
func historyPath() string {
	if path, set := os.LookupEnv("PENSTOCK_HISTORY"); set {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".penstock_history")
}

// history has all inputs in memory, and appends them to a file that other sessions may share.
type history struct {
	readline.History
	file readline.History // may be nil
}

func openHistory(path string, warn func(string)) readline.History {
	h := history{History: readline.NewInMemoryHistory()}
	if path == "" {
		return h
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err == nil {
		h.file, err = readline.NewHistoryFromFile(path)
	}
	if err != nil {
		warn("the history will not be saved: " + err.Error())
		return h.History
	}
	for i := max(0, h.file.Len()-mostRecalled); i < h.file.Len(); i++ {
		entry, _ := h.file.GetLine(i) // it is in range
		_, _ = h.History.Write(entry) // to memory
	}
	return h
}

// Write implements readline.History.
func (h history) Write(entry string) (int, error) {
	if h.file != nil && len(entry) <= longestSaved {
		_, _ = h.file.Write(entry) // a full disk should not get in the way of the session
	}
	return h.History.Write(entry)
}

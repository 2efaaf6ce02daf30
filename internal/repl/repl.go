// Package repl is the interactive prompt.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/reeflective/readline"
	"golang.org/x/term"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/internal/render"
	"github.com/penstockdb/penstock/internal/screen"
	"github.com/penstockdb/penstock/parser"
)

const help = `End a statement with a semicolon. Ctrl-C stops it, and Ctrl-D or .quit leaves.

  CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT NOT NULL);
  LOAD CSV 'people.csv' INTO t MODE APPEND HEADER;
  SELECT * FROM t WHERE id < 10 ORDER BY name LIMIT 5;
  SHOW TABLES;  DESCRIBE t;  EXPLAIN ANALYZE SELECT count(*) FROM t;`

// Run reads statements from the terminal until the user leaves or ctx ends.
func Run(ctx context.Context, session *penstock.Session, printer *render.Printer) error {
	shell, err := newShell(session)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(printer.Err, "Penstock. Type .help for help.")
	for {
		line, err := readLine(ctx, shell)
		switch command := strings.TrimRight(strings.TrimSpace(line), "; "); {
		case errors.Is(err, readline.ErrInterrupt):
		case errors.Is(err, io.EOF), command == ".quit", command == ".exit":
			return nil
		case err != nil:
			return err
		case command == ".help":
			_, _ = fmt.Fprintln(printer.Err, help)
		case isCommand(command):
			_, _ = fmt.Fprintf(printer.Err, "There is no command %s. Type .help for help.\n", screen.Escape(command))
		default:
			running, stop := signal.NotifyContext(ctx, os.Interrupt)
			if err := printer.Run(running, session, strings.NewReader(line), ""); err != nil {
				printer.Error(err)
			}
			stop()
		}
	}
}

// readLine gives up when ctx ends. The library's read cannot be stopped, so it is left behind, and
// the terminal is put back as the library would have left it.
func readLine(ctx context.Context, shell *readline.Shell) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = shell.Readline()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		const endBracketedPaste = "\x1b[?2004l"
		_ = term.Restore(stdin, state) // the terminal may be gone
		fmt.Println(endBracketedPaste)
		return "", ctx.Err()
	}
}

func isCommand(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), ".") }

func newShell(session *penstock.Session) (*readline.Shell, error) {
	shell := readline.NewShell()
	// The library's defaults drop typed accents, and hang on a terminal that never reports its cursor.
	for name, on := range map[string]bool{
		"convert-meta": false, "input-meta": true, "output-meta": true, "cursor-position-probe": false, "enable-bracketed-paste": true,
	} {
		if err := shell.Config.Set(name, on); err != nil {
			return nil, err
		}
	}
	shell.Prompt.Primary(func() string {
		if session.InTransaction() {
			return "penstock*> "
		}
		return "penstock> "
	})
	shell.AcceptMultiline = func(line []rune) bool { return isCommand(string(line)) || parser.Complete(string(line)) }
	return shell, nil
}

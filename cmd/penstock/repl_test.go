//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
)

const ctrlC, ctrlD, upArrow = "\x03", "\x04", "\x1b[A"

var (
	escapes        = regexp.MustCompile(`\x1b\[[0-9;? ]*[a-zA-Z]|\r`)
	trailingSpaces = regexp.MustCompile(` +\n`)
)

// terminal is the command on a pseudo-terminal that answers no queries.
type terminal struct {
	*shell
	cmd      *exec.Cmd
	pty      *os.File
	output   chan []byte
	deadline time.Time
	unread   string
	screen   vt10x.Terminal // what all the output so far has drawn
	undrawn  []byte         // the start of a character
}

func (sh *shell) terminal(args ...string) *terminal {
	sh.Helper()
	return sh.terminalOf(200, nil, args...)
}

func (sh *shell) terminalOf(width int, env []string, args ...string) *terminal {
	sh.Helper()
	const height = 24
	term := &terminal{shell: sh, cmd: sh.command(args...), output: make(chan []byte, 1<<12), screen: vt10x.New(vt10x.WithSize(width, height))}
	term.cmd.Env = slices.DeleteFunc(term.cmd.Env, func(v string) bool { return strings.HasPrefix(v, "PENSTOCK_HISTORY=") })
	term.cmd.Env = slices.Concat(term.cmd.Env, []string{"TERM=xterm", "INPUTRC=" + os.DevNull, "HOME=" + sh.dir}, env)
	term.deadline = time.Now().Add(time.Minute)
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: height, Cols: uint16(width)})
	sh.must(err)
	sh.Cleanup(func() { _, _ = term.pty.Close(), term.cmd.Wait() }) // the test's context has ended the process
	go func() {
		defer close(term.output)
		for {
			chunk := make([]byte, 1<<16)
			n, err := term.pty.Read(chunk)
			if term.output <- chunk[:n]; err != nil {
				return
			}
		}
	}()
	term.expect(".help", "penstock> ")
	return term
}

// next returns more output, or false at its end. Only a hang meets the deadline.
func (term *terminal) next(awaited string) bool {
	term.Helper()
	select {
	case chunk, open := <-term.output:
		term.unread = escapes.ReplaceAllString(term.unread+string(chunk), "")
		term.undrawn = append(term.undrawn, chunk...)
		if utf8.Valid(term.undrawn) {
			_, err := term.screen.Write(term.undrawn)
			term.must(err)
			term.undrawn = nil
		}
		return open
	case <-time.After(time.Until(term.deadline)):
		term.Fatalf("no %s on the screen:\n%s", awaited, term.shown())
		return false
	}
}

// expect reads past each text in turn.
func (term *terminal) expect(texts ...string) {
	term.Helper()
	for _, text := range texts {
		for !strings.Contains(term.unread, text) {
			if !term.next(text) {
				term.Fatalf("the output ended without %q:\n%s", text, term.unread)
			}
		}
		_, term.unread, _ = strings.Cut(term.unread, text)
	}
}

// press types keys, and expects texts.
func (term *terminal) press(keys string, texts ...string) {
	term.Helper()
	_, err := io.WriteString(term.pty, keys)
	term.must(err)
	term.expect(texts...)
}

// upTo types keys, and returns the output before a text.
func (term *terminal) upTo(keys, text string) string {
	term.Helper()
	term.press(keys)
	for !strings.Contains(term.unread, text) && term.next(text) {
		continue
	}
	before, _, _ := strings.Cut(term.unread, text)
	term.expect(text)
	return before
}

// shown returns the screen without its blank margins.
func (term *terminal) shown() string {
	return strings.TrimRight(trailingSpaces.ReplaceAllString(term.screen.String(), "\n"), "\n")
}

// see types keys, and waits until the screen ends with the lines.
func (term *terminal) see(keys string, lines ...string) {
	term.Helper()
	term.press(keys)
	want := "\n" + strings.Join(lines, "\n")
	for !term.screen.CursorVisible() || !strings.HasSuffix("\n"+term.shown(), want) { // the editor hides the cursor as it draws
		if !term.next(want) {
			term.Fatalf("the output ended without%s", want)
		}
	}
	term.unread = ""
}

// loadFromPipe enters statements that read the file named pipe, and returns its other end once they do.
func (term *terminal) loadFromPipe(statements string) *os.File {
	term.Helper()
	path := filepath.Join(term.dir, "pipe")
	term.must(syscall.Mkfifo(path, 0o600))
	term.press(statements+"\r", statements)
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	term.must(err)
	term.Cleanup(func() { _ = pipe.Close() })
	return pipe
}

func (term *terminal) wantExit(code int) {
	term.Helper()
	for term.next("exit") {
		continue
	}
	_ = term.cmd.Wait() // the exit code says more
	term.want("exit", term.cmd.ProcessState.ExitCode(), code)
}

func TestPromptRunsStatementsAndSurvivesErrors(t *testing.T) {
	term := newShell(t).terminal("db", "--format", "jsonl")
	term.press(createPerson+loadPeople+"\r", `"rows_loaded":2`, "penstock> ")
	term.press("SELECT nme FROM person;\r", `"code":"bind"`, "penstock> ")
	term.press("SELECT name || 'é;水' AS s\rFROM person\rWHERE id = 2;\r", `{"s":"Boé;水"}`, "penstock> ")
	term.press(upArrow+"\r", `{"s":"Boé;水"}`, "penstock> ")
	term.press(".help\r", "LOAD CSV", "penstock> ")
	term.press(".nope\r", `there is no command \".nope\"`, "penstock> ")
	term.press(".quit;\r")
	term.wantExit(0)
	term.want("rows", term.jsonl(countPeople), `{"n":2}`+"\n")
}

func TestLeavingThePromptRollsBack(t *testing.T) {
	term := newShell(t).terminal("db")
	term.press(createPerson+"BEGIN;"+loadPeople+"\r", "rows_loaded", "penstock*> ")
	term.press(ctrlD, "rolled back")
	term.wantExit(0)
	term.wantNoRowsOnDisk()
}

func TestCtrlCStopsTheStatementAndNotTheSession(t *testing.T) {
	sh := newShell(t)
	term := sh.terminal("--format", "jsonl")
	term.loadFromPipe("BEGIN;" + createPerson + "LOAD CSV 'pipe' INTO person MODE APPEND;")
	term.press(ctrlC, `"code":"canceled"`, "penstock*> ")
	term.press("COMMIT;\r", "penstock> ")
	term.press("DROP TABLE person", "DROP TABLE person")
	term.press(ctrlC, "^C", "penstock> ")
	term.press(countPeople+"\r", `{"n":0}`, "penstock> ")
	term.press(ctrlD)
	term.wantExit(0)
	sh.wantNoRowsOnDisk()
}

// A terminal without bracketed paste sends a pasted script as keys, all at once.
func TestPromptRunsEveryLineOfAPaste(t *testing.T) {
	script := createPerson + "\r" + loadPeople + "\r\r-- a comment\r" + countPeople
	for name, keys := range map[string]string{"plain": script + "\r", "bracketed": "\x1b[200~" + script + "\x1b[201~\r"} {
		t.Run(name, func(t *testing.T) {
			newShell(t).terminal("--format", "jsonl").press(keys, `"rows_loaded":2`, `{"n":2}`)
		})
	}
}

func TestEndingThePromptFromOutsideCleansUp(t *testing.T) {
	for _, ending := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		if signal.Ignored(ending) { // as under nohup, which the command inherits
			continue
		}
		term := newShell(t).terminal()
		term.press(createPerson+loadPeople+"\r", "rows_loaded", "penstock> ")
		term.must(term.cmd.Process.Signal(ending))
		term.wantExit(130)
		term.wantNoRowsOnDisk()
	}
}

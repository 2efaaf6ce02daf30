//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

const ctrlC, ctrlD, upArrow = "\x03", "\x04", "\x1b[A"

var escapes = regexp.MustCompile(`\x1b\[[0-9;? ]*[a-zA-Z]|\r`)

// terminal is the command on a pseudo-terminal that answers no queries.
type terminal struct {
	*shell
	cmd    *exec.Cmd
	pty    *os.File
	output chan []byte
	unread string
}

func (sh *shell) terminal(args ...string) *terminal {
	sh.Helper()
	term := &terminal{shell: sh, cmd: sh.command(args...), output: make(chan []byte, 1<<12)}
	term.cmd.Env = append(term.cmd.Env, "TERM=xterm", "INPUTRC="+os.DevNull, "HOME="+sh.dir)
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 200})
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
		return open
	case <-time.After(time.Minute):
		term.Fatalf("no %s after:\n%s", awaited, term.unread)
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
	path := filepath.Join(sh.dir, "pipe")
	sh.must(syscall.Mkfifo(path, 0o600))
	term := sh.terminal("--format", "jsonl")
	term.press(createPerson + "LOAD CSV 'pipe' INTO person MODE APPEND;\r")
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // returns once the load has opened it
	sh.must(err)
	defer pipe.Close()
	term.press(ctrlC, `"code":"canceled"`, "penstock> ")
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

package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/reeflective/readline"
	"golang.org/x/term"

	"github.com/penstockdb/penstock/internal/render"
	"github.com/penstockdb/penstock/internal/screen"
)

// editor edits an input of many lines as one.
type editor struct {
	*readline.Shell
	completer completer
	cycle     cycle
}

// settings are where the library's defaults would not do.
var settings = map[string]any{
	// It would drop typed accents, and hang on a terminal that never reports its cursor.
	"convert-meta": false, "input-meta": true, "output-meta": true, "cursor-position-probe": false,
	"enable-bracketed-paste": true,
	// Its marks in the margin slip when a line wraps, and spoil a copy.
	"multiline-column": false,
	// It greys what follows this pattern, inside quotes and under NO_COLOR too, unless it is no valid one.
	"comment-begin": "/**/",
}

var bindings = map[string]string{
	"\t": "complete-statement", "\x1b\r": "break-line",
	"\x1b[A": "up-line-or-history", "\x1bOA": "up-line-or-history", "\x1b[B": "down-line-or-history", "\x1bOB": "down-line-or-history",
}

// keepRowBelow scrolls if the cursor is on the last row. The library clears the row below the
// input at each key, and where there is none it would clear the input and climb over the output.
const keepRowBelow = "\x1bD\x1b[A"

func (r *repl) newEditor(ctx context.Context) (*editor, error) {
	e := &editor{Shell: readline.NewShell(), completer: completer{session: r.session}}
	var err error
	for name, value := range settings {
		err = cmp.Or(err, e.Config.Set(name, value))
	}
	for keys, action := range bindings {
		err = cmp.Or(err, e.Config.Bind("emacs", keys, action, false), e.Config.Bind("vi-insert", keys, action, false))
	}
	e.Keymap.Register(map[string]func(){
		"complete-statement": func() { e.complete(ctx) },
		"break-line":         func() { e.Cursor().InsertAt('\n') },
		// The library's own moves the cursor by cells, and so scrambles wide and combining characters.
		"self-insert": func() {
			e.History.SkipSave()
			e.Cursor().InsertAt(e.Keys.Caller()...)
		},
	})
	on := render.ScreenOf(os.Stdout)
	e.History.Add("history", openHistory(historyPath(), r.printer.Warn))
	e.Prompt.Primary(func() string { return on.Paint(screen.Bold, r.prompt()) })
	e.AcceptMultiline = func(input []rune) bool { return finished(string(input)) }
	e.SyntaxHighlighter = func(input []rune) string { return highlight(on, string(input)) + keepRowBelow }
	e.Hint.SetProvider(func(input []rune, _ int) []rune {
		if len(input) == 0 || input[len(input)-1] != '\n' {
			return nil
		}
		return []rune(on.Paint(screen.Dim, awaited(string(input))))
	})
	return e, err
}

// read returns an empty input for one that the user gave up.
func (e *editor) read(ctx context.Context) (string, error) {
	stdin := int(os.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	e.completer.forget()
	input, err := abandonable(ctx, e.Readline)
	if ctx.Err() != nil { // put the terminal back as the library would have
		const endBracketedPaste = "\x1b[?2004l"
		_ = term.Restore(stdin, state) // the terminal may be gone
		fmt.Println(endBracketedPaste)
	}
	if errors.Is(err, readline.ErrInterrupt) {
		return "", nil
	}
	return input, err
}

// cycle is the choices that Tab goes through, for as long as the input is as it left it.
type cycle struct {
	choices
	at            int // the choice that is inserted, or -1
	before, after string
}

// complete inserts what all choices share and lists them, and after that inserts each in turn.
// The library's menu counts bytes for characters, and so eats text before a word like "größe".
func (e *editor) complete(ctx context.Context) {
	input, cursor := []rune(*e.Line()), e.Cursor().Pos()
	before, after := string(input[:cursor]), string(input[cursor:])
	indenting := strings.Contains(before, "\n") && strings.TrimSpace(before[strings.LastIndexByte(before, '\n'):]) == ""
	again := len(e.cycle.items) > 1 && before == e.cycle.before && after == e.cycle.after
	if pasted := !e.Keys.Empty() && !again; pasted || indenting {
		e.Cursor().InsertAt('\t')
		return
	}
	c, insert := &e.cycle, ""
	if again {
		c.at = (c.at + 1) % len(c.items)
		insert = c.items[c.at]
	} else {
		*c = cycle{choices: e.completer.choices(ctx, before, after), at: -1}
		insert = c.shared(before[c.from:])
	}
	c.before, c.after = before[:c.from]+insert, after
	e.Line().Set([]rune(c.before + after)...)
	e.Cursor().Set(len([]rune(c.before)))
	if len(c.items) > 1 {
		e.Hint.SetTemporary(c.list(render.ScreenOf(os.Stdout)))
	}
}

// list lays out in columns the page of choices that has the inserted one.
func (c *cycle) list(on screen.Screen) string {
	const mostLines, gutter = 8, 2
	var items []string
	width := 0
	for _, item := range c.items {
		item = screen.Clip(screen.Escape(item), on.Width-1-gutter)
		items, width = append(items, item), max(width, screen.Width(item)+gutter)
	}
	across := max(1, (on.Width-1)/width)
	first := max(0, c.at) / (across * mostLines) * (across * mostLines)
	last := min(len(items), first+across*mostLines)
	for i := first; i < last; i++ {
		style := screen.Dim
		if i == c.at {
			style = screen.Bold
		}
		items[i] = on.Paint(style, items[i]) + screen.Gap(items[i], width)
	}
	var lines []string
	for line := range slices.Chunk(items[first:last], across) {
		lines = append(lines, strings.Join(line, ""))
	}
	if last < len(items) {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-last))
	}
	return strings.Join(lines, "\r\n")
}

package repl

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/penstockdb/penstock/internal/render"
	"github.com/penstockdb/penstock/internal/screen"
)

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
	c := &e.cycle
	var insert string
	if again {
		c.at = (c.at + 1) % len(c.items)
		insert = c.items[c.at]
	} else {
		*c = cycle{choices: e.completer.choices(ctx, before, after), at: -1}
		insert = c.shared(before[c.from:])
	}
	c.before, c.after = before[:c.from]+insert, after
	e.set(c.before, after)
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

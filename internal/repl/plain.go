package repl

import (
	"bufio"
	"context"
	"fmt"
	"os"
)

// plainReader reads lines as the terminal itself edits them. It is for a terminal that cannot
// redraw, and for output that goes elsewhere, into which the editor would draw.
func (r *repl) plainReader(interrupts <-chan os.Signal) reader {
	in := bufio.NewReader(os.Stdin)
	return func(ctx context.Context) (input string, _ error) {
		for prompt := r.prompt(); ; prompt = fmt.Sprintf("%*s", len(prompt), "...> ") {
			_, _ = fmt.Fprint(r.printer.Err, prompt)
			line, err := abandonable(ctx, func() (string, error) { return in.ReadString('\n') })
			select {
			case <-interrupts: // the terminal dropped the line that it had, and these go with it
				input = ""
			default:
			}
			if input += line; err != nil || finished(input) {
				return input, err
			}
		}
	}
}

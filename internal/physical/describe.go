package physical

import (
	"fmt"
	"strings"

	"github.com/penstockdb/penstock/internal/types"
)

// FirstOf spells some files for a plan.
func FirstOf(name string, files int) string {
	if name = types.TextValue(name).Literal(); files > 1 {
		name += fmt.Sprintf(" and %d more", files-1)
	}
	return name
}

// List spells items in parentheses.
func List(items []string) string { return "(" + strings.Join(items, ", ") + ")" }

// Join spells items with a separator between them.
func Join[T any](items []T, separator string, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

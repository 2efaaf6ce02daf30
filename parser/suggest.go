package parser

import (
	"maps"
	"slices"
	"sync"
)

var allKeywords = sync.OnceValue(func() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(keywords()), maps.Keys(reserved)))))
})

// IsKeyword reports whether a word in upper case means something to the grammar. Most may also be names.
func IsKeyword(word string) bool {
	_, found := slices.BinarySearch(allKeywords(), word)
	return found
}

// Next is what may follow the start of a statement.
type Next struct {
	Name     bool
	Keywords []string
	// Perhaps are the keywords that fit where any name does, so that the grammar cannot tell.
	Perhaps []string
}

// After returns what may follow a text. Where it cannot tell, as after a mistake, anything may.
func After(text string) Next {
	const mostTokens = 500 // each candidate costs a parse
	anything := Next{Name: true, Perhaps: slices.Clone(allKeywords())}
	tokens, _, err := tokenize(Source{Text: text})
	if err != nil || len(tokens) > mostTokens || tooDeepAt(tokens) >= 0 {
		return anything
	}
	at := len(tokens) - 1
	next := Next{Name: fits(tokens, at, word, "x")}
	for _, w := range allKeywords() {
		if next.Name && !reserved[w] {
			next.Perhaps = append(next.Perhaps, w)
		} else if fits(tokens, at, word, w) {
			next.Keywords = append(next.Keywords, w)
		}
	}
	if !next.Name && next.Keywords == nil {
		return anything
	}
	return next
}

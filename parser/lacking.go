package parser

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// lacked is SQL that the language leaves out, by the word that starts it, and what to write instead.
var lacked = map[string]string{
	"RIGHT":     "there is no RIGHT JOIN; swap the tables and write LEFT JOIN",
	"FULL":      "there is no FULL JOIN; write a LEFT JOIN, then UNION ALL the rows of the other table that match none",
	"CROSS":     "there is no CROSS JOIN; write JOIN ... ON true",
	"NATURAL":   "there is no NATURAL JOIN; write JOIN ... ON a.x = b.x",
	"USING":     "there is no USING; write JOIN ... ON a.x = b.x",
	"EXCEPT":    "there is no EXCEPT; write a LEFT JOIN, and keep the rows where the other side IS NULL",
	"INTERSECT": "there is no INTERSECT; write SELECT DISTINCT over a JOIN",
	"QUALIFY":   "there are no window functions; group in a subquery, and JOIN it",
	"WINDOW":    "there are no window functions; group in a subquery, and JOIN it",
	"RETURNING": "there is no RETURNING; the receipt counts the rows, and a SELECT shows them",
}

// lacking returns a hint if the token that did not parse starts such SQL.
func lacking(tokens []lexer.Token, at int) string {
	t := &tokens[at]
	follows := func(w string) bool { return at > 0 && is(&tokens[at-1], w) }
	switch {
	case follows("UNION"):
		return "there is only UNION ALL; to drop repeated rows, write SELECT DISTINCT * FROM (... UNION ALL ...)"
	case follows("RECURSIVE"):
		return "there is no WITH RECURSIVE"
	case is(t, "ON") && is(&tokens[at+1], "CONFLICT"):
		return "there is no ON CONFLICT; INSERT OR REPLACE replaces the row with the same primary key"
	case is(&tokens[0], "COPY") && is(t, "FROM") && at == 2:
		return "COPY only writes files; LOAD CSV and LOAD PARQUET read them"
	case is(&tokens[0], "COPY") && at > 2 && is(&tokens[at-2], "TO"):
		return "the name's extension gives the format, and CSV has a header; the one option is ESCAPE FORMULAS"
	case is(t, ",") && inFrom(tokens[:at]):
		return "tables are not joined with a comma; write JOIN ... ON"
	case t.Type == word:
		return lacked[strings.ToUpper(t.Value)]
	}
	return ""
}

// inFrom reports whether tokens end in FROM, a table and perhaps its alias.
func inFrom(tokens []lexer.Token) bool {
	const longest = 4
	for i := max(0, len(tokens)-longest); i < len(tokens)-1; i++ {
		if is(&tokens[i], "FROM") && !is(&tokens[0], "CREATE") {
			return true
		}
	}
	return false
}

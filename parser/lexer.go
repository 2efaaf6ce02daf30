package parser

import (
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/penstockdb/penstock/internal/errs"
)

var definition = sync.OnceValue(func() *lexer.StatefulDefinition {
	return lexer.MustSimple([]lexer.SimpleRule{
		{Name: "Word", Pattern: `[\pL_][\pL\pN\pM_]*`},
		{Name: "Quoted", Pattern: `"(?:[^"]|"")*"`},
		{Name: "String", Pattern: `'(?:[^']|'')*'`},
		{Name: "Dots", Pattern: `\d+\.\.`},
		{Name: "Number", Pattern: `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`},
		{Name: "Parameter", Pattern: `\?|\$\d+`},
		{Name: "space", Pattern: `[\s\x{feff}\x{a0}]+|--[^\n]*|(?s:/\*.*?\*/)`},
		{Name: "Symbol", Pattern: `<>|!=|<=|>=|\|\||::|!~|\.\.|/\*|(?s:.)`},
	})
})

// The types of token, which MustSimple numbers downward in the order of its rules.
const (
	word lexer.TokenType = lexer.EOF - 1 - iota
	quoted
	str
	dots // "1.." in a range, which would otherwise lex as "1." and "."
	number
	parameter
	_
	symbol
)

// reserved are the words that cannot be a name without quotes.
var reserved = setOf(`ALL AND AS ASC BETWEEN CASE CAST DESC DISTINCT ELSE END FALSE FROM GROUP HAVING ILIKE IN INTO IS JOIN
	LIKE LIMIT NOT NULL OFFSET ON OR ORDER SELECT THEN TRUE UNION WHEN WHERE WITH`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

// tokenize returns the tokens of src, ending in EOF, and how many parameters it takes. Each ? is
// rewritten to its number.
func tokenize(src Source) (tokens []lexer.Token, parameters int, _ error) {
	return tokenizeUpTo(src, len(src.Text))
}

// tokenizeUpTo is tokenize for the tokens that start before an offset.
func tokenizeUpTo(src Source, end int) (tokens []lexer.Token, parameters int, _ error) {
	if valid := strings.ToValidUTF8(src.Text, "\x00"); !utf8.ValidString(src.Text) {
		return nil, 0, src.Locate(strings.IndexByte(valid, 0), errs.Hinted(errs.New(errs.Syntax, "the statement is not valid UTF-8"), "save the script with the UTF-8 encoding"))
	}
	lex, err := definition().LexString("", src.Text)
	for err == nil {
		var t lexer.Token
		if t, err = lex.Next(); t.Pos.Offset >= end {
			t = lexer.EOFToken(t.Pos)
		}
		if t.Type == parameter {
			if t.Value == "?" {
				t.Value = "$" + strconv.Itoa(parameters+1)
			}
			n, _ := strconv.Atoi(t.Value[1:]) // too large gives the largest, which no call can supply
			parameters = max(parameters, n)
		}
		if t.Type == dots {
			digits := strings.TrimSuffix(t.Value, "..")
			tokens = append(tokens, lexer.Token{Type: number, Value: digits, Pos: t.Pos})
			t.Pos.Offset += len(digits)
			t.Type, t.Value = symbol, ".."
		}
		if tokens = append(tokens, t); t.EOF() {
			return tokens, parameters, nil
		}
	}
	return nil, 0, errs.New(errs.Syntax, "%v", err)
}

// replay is a lexer over tokens.
type replay []lexer.Token

func (r *replay) Next() (lexer.Token, error) {
	t := (*r)[0]
	*r = (*r)[1:]
	return t, nil
}

// is reports whether t is the given keyword or symbol.
func is(t *lexer.Token, s string) bool {
	return (t.Type == word || t.Type == symbol) && strings.EqualFold(t.Value, s)
}

func unquote(s string) string { return strings.ReplaceAll(s[1:len(s)-1], s[:1]+s[:1], s[:1]) }

// ambiguous are the names that the grammar takes for keywords in some places.
var ambiguous = setOf("CONSTRAINT IF INTERVAL")

// QuoteName spells a name for a statement, in quotes only if it may need them.
func QuoteName(name string) string {
	upper := strings.ToUpper(name)
	if tokens, _, err := tokenize(Source{Text: name}); err == nil && tokens[0].Type == word && tokens[0].Value == name && !reserved[upper] && !ambiguous[upper] {
		return name
	}
	return Name{Text: name, Quoted: true}.Spelling()
}

// Name is an identifier.
type Name struct {
	Text   string
	Quoted bool
	Offset int
}

// Spelling returns the name as it was written.
func (n Name) Spelling() string {
	if !n.Quoted {
		return n.Text
	}
	return `"` + strings.ReplaceAll(n.Text, `"`, `""`) + `"`
}

// Parse implements participle.Parseable.
func (n *Name) Parse(lex *lexer.PeekingLexer) error {
	switch t := lex.Peek(); {
	case t.Type == word && !reserved[strings.ToUpper(t.Value)]:
		*n = Name{t.Value, false, t.Pos.Offset}
	case t.Type == quoted && len(t.Value) > len(`""`):
		*n = Name{unquote(t.Value), true, t.Pos.Offset}
	default:
		return participle.NextMatch
	}
	lex.Next()
	return nil
}

// Text is a path or an option's value: in either kind of quotes, or a parameter.
type Text struct{ Expr }

// Parse implements participle.Parseable.
func (x *Text) Parse(lex *lexer.PeekingLexer) error {
	t := lex.Peek()
	if t.Type != str && t.Type != quoted && t.Type != parameter {
		return participle.NextMatch
	}
	x.Expr = atom(lex.Next())
	return nil
}

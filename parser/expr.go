package parser

import (
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Expr is an expression: a *Literal, *Parameter, *ColumnRef, *Call or *Cast.
type Expr interface {
	// Offset returns where in the statement an error about it should point.
	Offset() int
	height() int
}

// place is where an expression stands, and how deep its tree is below it.
type place struct{ offset, below int }

func (p place) Offset() int { return p.offset }
func (p place) height() int { return p.below }

// LiteralKind is the way that a literal was written.
type LiteralKind int

// The kinds of literal.
const (
	NullLiteral LiteralKind = iota
	BooleanLiteral
	NumberLiteral
	StringLiteral
)

// Literal is a constant, not yet typed.
type Literal struct {
	place
	Kind LiteralKind
	Text string
}

// Parameter is ? or $n.
type Parameter struct {
	place
	Number int // from 1
}

// ColumnRef names a column.
type ColumnRef struct {
	place
	Table *Name
	Name  Name
}

// Call is an operator, in upper case, or a function, in lower case.
type Call struct {
	place
	Name     string
	Args     []Expr
	Star     bool // as in count(*)
	Distinct bool // as in count(DISTINCT x)
}

// Cast is CAST, :: or a typed literal.
type Cast struct {
	place
	Value Expr
	Type  TypeName
}

// TypeName is a type as it was written.
type TypeName struct {
	Name
	Params []int
}

// Parse implements participle.Parseable.
func (n *TypeName) Parse(lex *lexer.PeekingLexer) error {
	if err := n.Name.Parse(lex); err != nil {
		return err
	}
	p := exprParser{lex: lex}
	if strings.EqualFold(n.Text, "DOUBLE") {
		p.accept("PRECISION")
	}
	for more := p.accept("("); more; {
		param, err := strconv.Atoi(lex.Peek().Value)
		if err != nil {
			return p.unexpected()
		}
		lex.Next()
		if n.Params, more = append(n.Params, param), p.accept(","); !more {
			return p.expect(")")
		}
	}
	return nil
}

// atom returns the literal or parameter that t is.
func atom(t *lexer.Token) Expr {
	at := place{offset: t.Pos.Offset}
	switch {
	case t.Type == parameter:
		n, _ := strconv.Atoi(t.Value[1:])
		return &Parameter{at, n}
	case t.Type == number:
		return &Literal{at, NumberLiteral, t.Value}
	case is(t, "NULL"):
		return &Literal{at, NullLiteral, ""}
	case t.Type == word:
		return &Literal{at, BooleanLiteral, t.Value}
	}
	return &Literal{at, StringLiteral, unquote(t.Value)}
}

// parseExpr is how the grammar reads an Expr. Precedence climbing takes one call for each real
// nesting, where grammar rules would take one for each level of precedence.
func parseExpr(lex *lexer.PeekingLexer) (Expr, error) {
	start := lex.Cursor()
	e, err := (&exprParser{lex: lex}).binary(0)
	if err != nil && lex.Cursor() == start {
		return nil, participle.NextMatch
	}
	return e, err
}

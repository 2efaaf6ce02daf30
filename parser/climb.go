package parser

import (
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// maxNesting bounds the stack of everything that walks an expression.
const maxNesting = 200

// tooDeep is the error for an expression that nests past the limit.
type tooDeep struct {
	participle.UnexpectedTokenError
}

// The levels of precedence, from the loosest.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	isLevel
	compareLevel
	rangeLevel
	otherLevel
	sumLevel
	productLevel
	signLevel
	castLevel
)

var levels = map[string]int{
	"OR": orLevel, "AND": andLevel, "IS": isLevel,
	"=": compareLevel, "<>": compareLevel, "!=": compareLevel, "<": compareLevel, "<=": compareLevel, ">": compareLevel, ">=": compareLevel,
	"IN": rangeLevel, "BETWEEN": rangeLevel, "LIKE": rangeLevel, "ILIKE": rangeLevel,
	"~": otherLevel, "!~": otherLevel, "||": otherLevel,
	"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel, "::": castLevel,
}

type exprParser struct {
	lex   *lexer.PeekingLexer
	depth int
}

func (p *exprParser) accept(s string) bool {
	found := is(p.lex.Peek(), s)
	if found {
		p.lex.Next()
	}
	return found
}

func (p *exprParser) expect(s string) error {
	if p.accept(s) {
		return nil
	}
	return p.unexpected()
}

func (p *exprParser) unexpected() error {
	return &participle.UnexpectedTokenError{Unexpected: *p.lex.Peek()}
}

func call(at *lexer.Token, name string, args ...Expr) *Call {
	c := &Call{place: place{offset: at.Pos.Offset}, Name: name}
	for _, a := range args {
		c.add(a)
	}
	return c
}

func (c *Call) add(arg Expr) { c.Args, c.below = append(c.Args, arg), max(c.below, arg.height()+1) }

// binary reads an expression whose operators all bind tighter than the given level.
func (p *exprParser) binary(above int) (left Expr, err error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth <= maxNesting+1 {
		left, err = p.unary()
	}
	for err == nil {
		if left == nil || left.height() > maxNesting {
			return nil, &tooDeep{participle.UnexpectedTokenError{Unexpected: *p.lex.Peek()}}
		}
		before := p.lex.MakeCheckpoint()
		negated := p.accept("NOT")
		op := p.lex.Next()
		name := strings.ToUpper(op.Value)
		if level := levels[name]; level <= above || negated && level != rangeLevel {
			p.lex.LoadCheckpoint(before)
			break
		}
		if left, err = p.infix(left, op, name); err == nil && negated {
			left = call(op, "NOT", left)
		}
	}
	return left, err
}

func (p *exprParser) infix(left Expr, op *lexer.Token, name string) (Expr, error) {
	switch name {
	case "::":
		return p.castOf(op, left)
	case "IS":
		if test := call(op, "IS NULL", left); !p.accept("NOT") {
			return test, p.expect("NULL")
		}
		return call(op, "NOT", call(op, "IS NULL", left)), p.expect("NULL")
	case "IN":
		if err := p.expect("("); err != nil {
			return nil, err
		}
		return p.list(call(op, name, left))
	}
	right, err := p.binary(levels[name])
	if err != nil {
		return nil, err
	}
	switch chain, _ := left.(*Call); {
	case name == "BETWEEN":
		if err := p.expect("AND"); err != nil {
			return nil, err
		}
		high, err := p.binary(rangeLevel)
		if err != nil {
			return nil, err
		}
		return call(op, name, left, right, high), nil
	case (name == "LIKE" || name == "ILIKE") && p.accept("ESCAPE"):
		escape, err := p.binary(rangeLevel)
		if err != nil {
			return nil, err
		}
		return call(op, name, left, right, escape), nil
	case name == "!=":
		return call(op, "<>", left, right), nil
	case name == "!~":
		return call(op, "NOT", call(op, "~", left, right)), nil
	case levels[name] <= andLevel && chain != nil && chain.Name == name:
		chain.add(right) // a long list of conditions is wide, not deep
		return chain, nil
	}
	return call(op, name, left, right), nil
}

// list adds expressions to c, up to the closing parenthesis.
func (p *exprParser) list(c *Call) (Expr, error) {
	for {
		arg, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		if c.add(arg); !p.accept(",") {
			return c, p.expect(")")
		}
	}
}

func (p *exprParser) castOf(at *lexer.Token, value Expr) (Expr, error) {
	c := &Cast{place: place{at.Pos.Offset, value.height() + 1}, Value: value}
	if c.Type.Parse(p.lex) != nil {
		return nil, p.unexpected()
	}
	return c, nil
}

func (p *exprParser) unary() (Expr, error) {
	t, level := p.lex.Peek(), signLevel
	switch {
	case p.accept("NOT"):
		level = notLevel
	case !p.accept("-") && !p.accept("+"):
		return p.primary()
	}
	operand, err := p.binary(level)
	if err != nil {
		return nil, err
	}
	// The least BIGINT is a number, though its digits alone are too large for one.
	if n, ok := operand.(*Literal); ok && t.Value == "-" && n.Kind == NumberLiteral && n.Text[0] != '-' {
		return &Literal{place{offset: t.Pos.Offset}, NumberLiteral, "-" + n.Text}, nil
	}
	return call(t, strings.ToUpper(t.Value), operand), nil
}

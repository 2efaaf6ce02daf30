package parser

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// primary reads an operand: whatever no operator outside it can split.
func (p *exprParser) primary() (Expr, error) {
	t := p.lex.Peek()
	switch {
	case t.Type == number, t.Type == str, t.Type == parameter, is(t, "NULL"), is(t, "TRUE"), is(t, "FALSE"):
		return atom(p.lex.Next()), nil
	case p.accept("("):
		e, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		return e, p.expect(")")
	case p.accept("CAST"):
		return p.cast(t)
	case p.accept("CASE"):
		return p.caseOf(t)
	}
	if literal := p.typedLiteral(); literal != nil {
		return literal, nil
	}
	var name Name
	if name.Parse(p.lex) != nil {
		return nil, p.unexpected()
	}
	at, next := place{offset: name.Offset}, p.lex.Peek()
	switch {
	case is(t, "INTERVAL") && (next.Type == str || next.Type == number || next.Type == parameter || is(next, "(")):
		return p.interval(t, TypeName{Name: name})
	case p.accept("."):
		ref := &ColumnRef{place: at, Table: &name}
		if ref.Name.Parse(p.lex) != nil {
			return nil, p.unexpected()
		}
		return ref, nil
	case name.Quoted || !p.accept("("):
		return &ColumnRef{place: at, Name: name}, nil
	}
	c := call(t, strings.ToLower(name.Text))
	switch c.Name {
	case "extract":
		return p.extract(c)
	case "trim":
		return p.trim(c)
	}
	if c.Distinct = p.accept("DISTINCT"); c.Distinct {
		return p.list(c)
	}
	if c.Star = p.accept("*"); c.Star || is(p.lex.Peek(), ")") {
		return c, p.expect(")")
	}
	return p.list(c)
}

// typedLiteral reads a type and a text, as in DECIMAL(5,2) '1.25', or else nothing.
func (p *exprParser) typedLiteral() Expr {
	start := p.lex.MakeCheckpoint()
	var name TypeName
	if t := p.lex.Peek(); t.Type == word && !is(t, "INTERVAL") && name.Parse(p.lex) == nil && p.lex.Peek().Type == str {
		return &Cast{place{offset: name.Offset}, atom(p.lex.Next()), name}
	}
	p.lex.LoadCheckpoint(start)
	return nil
}

func (p *exprParser) cast(at *lexer.Token) (e Expr, err error) {
	if err = p.expect("("); err != nil {
		return nil, err
	}
	if e, err = p.binary(0); err != nil {
		return nil, err
	}
	if err = p.expect("AS"); err != nil {
		return nil, err
	}
	if e, err = p.castOf(at, e); err != nil {
		return nil, err
	}
	return e, p.expect(")")
}

// intervalUnits may follow the count of an INTERVAL, also in the plural. Any other word is an alias.
var intervalUnits = setOf("MICROSECOND MILLISECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR")

// interval reads INTERVAL '3 days' as a cast, and INTERVAL 3 DAY as 3 * INTERVAL '1 day'.
func (p *exprParser) interval(at *lexer.Token, name TypeName) (Expr, error) {
	first := p.lex.Peek()
	value, err := p.primary()
	if err != nil {
		return nil, err
	}
	unit := p.lex.Peek()
	if unit.Type != word || !intervalUnits[strings.TrimSuffix(strings.ToUpper(unit.Value), "S")] {
		if first.Type == number {
			return nil, p.unexpected()
		}
		return &Cast{place{at.Pos.Offset, value.height() + 1}, value, name}, nil
	}
	one := &Literal{place{offset: p.lex.Next().Pos.Offset}, StringLiteral, "1 " + strings.TrimSuffix(strings.ToLower(unit.Value), "s")}
	return call(at, "*", value, &Cast{place{offset: at.Pos.Offset}, one, name}), nil
}

// extract reads the rest of extract(part FROM time), and makes the part a text.
func (p *exprParser) extract(c *Call) (Expr, error) {
	switch part := p.lex.Peek(); part.Type {
	case word:
		c.add(&Literal{place{offset: p.lex.Next().Pos.Offset}, StringLiteral, part.Value})
	case str:
		c.add(atom(p.lex.Next()))
	default:
		return nil, p.unexpected()
	}
	if err := p.argumentsAfter(c, "FROM"); err != nil {
		return nil, err
	}
	return c, p.expect(")")
}

// trim reads the rest of trim(text [, characters]) or trim([side] [characters] FROM text). One end
// alone is the call "trim LEADING" or "trim TRAILING".
func (p *exprParser) trim(c *Call) (Expr, error) {
	start, side := p.lex.MakeCheckpoint(), strings.ToUpper(p.lex.Next().Value)
	next := p.lex.Peek()
	// Before an operator or other punctuation, the word is a column's name.
	sided := slices.Contains([]string{"BOTH", "LEADING", "TRAILING"}, side) && levels[strings.ToUpper(next.Value)] == 0 &&
		!is(next, ")") && !is(next, ",") && !is(next, ".")
	if !sided {
		p.lex.LoadCheckpoint(start)
	} else if side != "BOTH" {
		c.Name += " " + side
	}
	if !is(p.lex.Peek(), "FROM") {
		if err := p.argument(c); err != nil {
			return nil, err
		}
	}
	if p.accept("FROM") {
		if err := p.argument(c); err != nil {
			return nil, err
		}
		slices.Reverse(c.Args)
	} else if p.accept(",") {
		return p.list(c)
	}
	return c, p.expect(")")
}

// caseOf reads a CASE as a call that always ends in the value for ELSE. The simple form is the call
// "CASE OF", whose first argument is the operand.
func (p *exprParser) caseOf(at *lexer.Token) (Expr, error) {
	c := call(at, "CASE")
	if !is(p.lex.Peek(), "WHEN") {
		c.Name = "CASE OF"
		if err := p.argument(c); err != nil {
			return nil, err
		}
	}
	for more := true; more; more = is(p.lex.Peek(), "WHEN") {
		if err := p.argumentsAfter(c, "WHEN", "THEN"); err != nil {
			return nil, err
		}
	}
	if !p.accept("ELSE") {
		c.add(&Literal{place: c.at(), Kind: NullLiteral})
	} else if err := p.argument(c); err != nil {
		return nil, err
	}
	return c, p.expect("END")
}

// at returns the place for a literal that the parser adds to c.
func (c *Call) at() place { return place{offset: c.offset} }

// argument adds one expression to c.
func (p *exprParser) argument(c *Call) error {
	arg, err := p.binary(0)
	if err == nil {
		c.add(arg)
	}
	return err
}

// argumentsAfter adds to c the expression that follows each keyword.
func (p *exprParser) argumentsAfter(c *Call, keywords ...string) error {
	for _, keyword := range keywords {
		if err := p.expect(keyword); err != nil {
			return err
		}
		if err := p.argument(c); err != nil {
			return err
		}
	}
	return nil
}

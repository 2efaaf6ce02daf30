package expr

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"github.com/penstockdb/penstock/internal/errs"
	"github.com/penstockdb/penstock/internal/types"
	"github.com/penstockdb/penstock/internal/vec"
)

// pattern is a test of a text: an expression, a LIKE that needs its wildcards, or else a literal.
type pattern struct {
	source  []byte
	re      *regexp.Regexp
	like    []byte
	literal []byte
	at      anchor
}

// The wildcards of a compiled LIKE are bytes that UTF-8 never uses.
const (
	anyRun       = 0xFF
	anyCharacter = 0xFE
)

// bindMatch binds LIKE and ILIKE, whose third argument is the ESCAPE, and ~, starts_with and contains.
func bindMatch(op Op, args []*Expr) (*Expr, error) {
	params := []param{aText, aText}
	if op == "LIKE" || op == "ILIKE" {
		params = append(params, aText)
	}
	if err := take(op, args, 2, params...); err != nil {
		return nil, err
	}
	var escape []byte
	if len(args) == 3 {
		if escape = []byte(args[2].value.Text); varies(args[2]) || utf8.RuneCount(escape) > 1 {
			return nil, errs.Hinted(errs.New(errs.Bind, "ESCAPE takes a constant of one character"), `write one such as '\'`)
		}
	}
	if source, ok := args[1].Value(); ok {
		if err := new(pattern).compile(op, []byte(source.Text), escape); err != nil {
			err.Code = errs.Bind
			return nil, err
		}
	}
	return node(op, boolean, args, strict(func(out *vec.Vector, args []*vec.Vector, s *scratch) *Fault {
		texts := args[0]
		if op == "ILIKE" {
			texts = s.lowered(texts)
		}
		clear(out.Data)
		for row := range out.Len {
			if out.IsNull(row) {
				continue
			}
			p, err := s.compiled(op, textAt(args[1], row), escape)
			if err != nil {
				return &Fault{row, err}
			}
			if args[1].Len == 1 {
				p.markAll(out, texts)
				break
			}
			out.SetBool(row, p.matches(textAt(texts, row)))
		}
		return nil
	}))
}

func (s *scratch) lowered(texts *vec.Vector) *vec.Vector {
	lower := &s.texts
	lower.Type = types.Of(types.Text)
	lower.Reset(texts.Len)
	for row := range texts.Len {
		lower.Data = toLower.append(lower.Data, texts.Text(row))
		lower.Offsets[row+1] = int32(len(lower.Data))
	}
	return lower
}

// compiled returns a pattern, which it compiles only if it differs from the last.
func (s *scratch) compiled(op Op, source, escape []byte) (*pattern, *errs.Error) {
	if s.pattern == nil {
		s.pattern = &pattern{}
	} else if bytes.Equal(s.pattern.source, source) {
		return s.pattern, nil
	}
	err := s.pattern.compile(op, source, escape)
	if err != nil {
		s.pattern = nil
	}
	return s.pattern, err
}

func (p *pattern) compile(op Op, source, escape []byte) *errs.Error {
	p.source = append(p.source[:0], source...)
	switch op {
	case "starts_with":
		p.literal, p.at = p.source, atStart
	case "contains":
		p.literal, p.at = p.source, anywhere
	case "~":
		var err error
		if p.re, err = regexp.Compile(string(source)); err != nil {
			return errs.Hinted(errs.New(errs.Value, "%v", err), "patterns use the RE2 syntax")
		}
	default:
		return p.compileLike(escape, op == "ILIKE")
	}
	return nil
}

func (p *pattern) compileLike(escape []byte, anyCase bool) *errs.Error {
	like := p.like[:0]
	for rest := p.source; len(rest) > 0; {
		escaped := len(escape) > 0 && bytes.HasPrefix(rest, escape)
		if escaped {
			if rest = rest[len(escape):]; len(rest) == 0 {
				e := errs.New(errs.Value, "the pattern %s ends in its escape character", errs.Quote(string(p.source)))
				return errs.Hinted(e, "write that character twice to match it")
			}
		}
		r, size := utf8.DecodeRune(rest)
		switch rest = rest[size:]; {
		case r == '%' && !escaped:
			like = append(bytes.TrimSuffix(like, []byte{anyRun}), anyRun)
		case r == '_' && !escaped:
			like = append(like, anyCharacter)
		case anyCase:
			like = utf8.AppendRune(like, toLower.other(r))
		default:
			like = utf8.AppendRune(like, r)
		}
	}
	literal, openStart := bytes.CutPrefix(like, []byte{anyRun})
	literal, openEnd := bytes.CutSuffix(literal, []byte{anyRun})
	p.like, p.literal = like, literal
	p.at = [...]anchor{whole, atStart, atEnd, anywhere}[2*bit(openStart)+bit(openEnd)]
	if bytes.IndexByte(literal, anyRun) < 0 && bytes.IndexByte(literal, anyCharacter) < 0 {
		p.like = like[:0]
	}
	return nil
}

func (p *pattern) markAll(out, texts *vec.Vector) {
	switch {
	case p.re != nil || len(p.like) > 0 || len(p.literal) == 0:
		markValid(out, func(row int) bool { return p.matches(texts.Text(row)) })
	case p.at == anywhere:
		markContaining(out.Data, texts, p.literal)
	default:
		markAffix(out.Data, texts, p.literal, p.at)
	}
}

func (p *pattern) matches(text []byte) bool {
	switch {
	case p.re != nil:
		return p.re.Match(text)
	case len(p.like) > 0:
		return matchesLike(text, p.like)
	case p.at == atStart:
		return bytes.HasPrefix(text, p.literal)
	case p.at == atEnd:
		return bytes.HasSuffix(text, p.literal)
	case p.at == anywhere:
		return bytes.Contains(text, p.literal)
	}
	return bytes.Equal(text, p.literal)
}

// matchesLike only ever goes back to the last %, since that can take whatever an earlier one could.
// So it takes at most the length of the text times that of the pattern.
func matchesLike(text, like []byte) bool {
	t, l, afterRun, runEnd := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case l < len(like) && like[l] == anyRun:
			if l++; l == len(like) {
				return true
			}
			afterRun, runEnd = l, t
		case l < len(like) && like[l] == anyCharacter:
			t, l = t+skipCharacters(text[t:], 1), l+1
		case l < len(like) && like[l] == text[t]:
			t, l = t+1, l+1
		case afterRun < 0:
			return false
		default:
			runEnd += skipCharacters(text[runEnd:], 1)
			if next := like[afterRun]; next != anyCharacter {
				skip := bytes.IndexByte(text[runEnd:], next)
				if runEnd += skip; skip < 0 {
					return false
				}
			}
			t, l = runEnd, afterRun
		}
	}
	return l == len(like) || l == len(like)-1 && like[l] == anyRun
}

package parser

import (
	"errors"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/penstockdb/penstock/internal/errs"
)

var grammar = sync.OnceValue(func() *participle.Parser[Statement] {
	return participle.MustBuild[Statement](
		participle.Lexer(definition()),
		participle.CaseInsensitive("Word"),
		participle.ParseTypeWith(parseExpr),
		// With no backtracking, an error points at the first token that cannot follow.
		participle.UseLookahead(0),
	)
})

// Parse parses one statement.
func Parse(src Source) (*Statement, error) {
	tokens, parameters, err := tokenize(src)
	if err != nil {
		return nil, err
	}
	s, err := parseTokens(tokens)
	if err != nil {
		return nil, explainFailure(src, tokens, err)
	}
	s.Source, s.Parameters = src, parameters
	return s, nil
}

// ParseExpr parses an expression that stands alone, such as a stored CHECK. Its offsets are into
// the source returned.
func ParseExpr(text string) (Expr, Source, error) {
	src := Source{Text: "SET x = " + text}
	s, err := Parse(src)
	if err != nil {
		return nil, src, err
	}
	return s.Set.Value, src, nil
}

func parseTokens(tokens []lexer.Token) (*Statement, error) {
	source := replay(tokens)
	lex, err := lexer.Upgrade(&source)
	if err != nil {
		return nil, err
	}
	return grammar().ParseFromLexer(lex)
}

// failedAt returns the offset of the token that a parse could not take.
func failedAt(err error) int {
	if e, ok := errors.AsType[participle.Error](err); ok {
		return e.Position().Offset
	}
	return 0
}

func explainFailure(src Source, tokens []lexer.Token, err error) error {
	offset := failedAt(err)
	if _, deep := errors.AsType[*tooDeep](err); deep {
		return src.Locate(offset, errs.Hinted(errs.New(errs.Limit, "the expression nests more than %d deep", maxNesting), "simplify it"))
	}
	at := 0
	for tokens[at].Pos.Offset < offset && !tokens[at].EOF() {
		at++
	}
	if tokens[at].EOF() && at > 0 {
		offset = min(offset, tokens[at-1].Pos.Offset+len(tokens[at-1].Value))
	}
	return src.Locate(offset, syntaxError(tokens, at))
}

package tfcode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rpp-project/rpp/internal/diag"
)

// The limits on one file. The parser and the evaluator recurse, and Go cannot recover from a full stack.
const (
	// MaxFileSize is in bytes.
	MaxFileSize = 4 << 20
	// MaxNesting counts the open brackets, and the operators in the expressions that they interrupt.
	MaxNesting = 1000
)

func tooDeep(at diag.Place) diag.List {
	return diag.List{diag.Errorf(at, "the code is nested more than %d levels deep", MaxNesting).
		WithFix("Split the expression into locals.")}
}

// safeToParse is a depth at which the parser is still quick, and far from the end of its stack.
const safeToParse = 10 * MaxNesting

func mayBeTooDeep(src []byte) bool { return mostLevels(src) > MaxNesting }

// isShallow reports whether no argument of a parsed body could be nested past a number of levels.
func isShallow(body *hclsyntax.Body, src []byte, levels int) bool {
	for _, attribute := range body.Attributes {
		if mostLevels(attribute.SrcRange.SliceBytes(src)) > levels {
			return false
		}
	}
	return levels > 0 && !slices.ContainsFunc(body.Blocks, func(block *hclsyntax.Block) bool { return !isShallow(block.Body, src, levels-1) })
}

// mostLevels counts the bytes of which each level of nesting needs one.
func mostLevels(src []byte) int {
	count := 0
	for _, b := range src {
		switch b {
		case '(', '[', '{', '!', '?', '-', '+', '*', '/', '%', '<', '>', '=', '&', '|':
			count++
		}
	}
	return count
}

func checkNativeNesting(name string, src []byte) diag.List {
	if !mayBeTooDeep(src) {
		return nil
	}
	// The parser reports the lexer's errors.
	tokens, _ := hclsyntax.LexConfig(src, name, hcl.InitialPos)
	if at, deep := firstTooDeep(tokens); deep {
		return tooDeep(Place(at))
	}
	return nil
}

// checkJSONNesting looks into strings too, which are parsed as templates when they are used.
// It refuses bad JSON itself, since HCL's parser would go on past the point that was measured.
func checkJSONNesting(name string, src []byte) diag.List {
	decoder := json.NewDecoder(bytes.NewReader(src))
	decoder.UseNumber()
	here := func() diag.Place {
		unread := bytes.TrimLeft(src[decoder.InputOffset():], " \t\r\n")
		return diag.Place{File: name, Line: 1 + bytes.Count(src[:len(src)-len(unread)], []byte("\n"))}
	}
	for depth := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return diag.List{diag.Errorf(here(), "the file does not parse: it is not valid JSON").WithFix(syntaxFix)}
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if text, _ := token.(string); depth > MaxNesting || templateTooDeep(text) {
			return tooDeep(here())
		}
	}
}

func templateTooDeep(text string) bool {
	if !strings.Contains(text, "{") || !mayBeTooDeep([]byte(text)) {
		return false
	}
	tokens, _ := hclsyntax.LexTemplate([]byte(text), "", hcl.InitialPos)
	_, deep := firstTooDeep(tokens)
	return deep
}

// level is one open bracket.
type level struct {
	closer hclsyntax.TokenType
	// outer is the depth at the bracket, and chain the length so far of the expression inside it.
	outer, chain int
	// byLine says that a new line starts a new expression.
	byLine bool
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

func firstTooDeep(tokens hclsyntax.Tokens) (hcl.Range, bool) {
	levels := []level{{byLine: true}}
	for i, token := range tokens {
		top := &levels[len(levels)-1]
		top.extend(token, tokens[i+1:])
		depth := top.outer + top.chain
		if depth > MaxNesting {
			return token.Range, true
		}
		if closer, opens := closers[token.Type]; opens {
			levels = append(levels, level{closer: closer, outer: depth + 1, byLine: token.Type == hclsyntax.TokenOBrace})
		} else if token.Type == top.closer && len(levels) > 1 {
			levels = levels[:len(levels)-1]
		}
	}
	return hcl.Range{}, false
}

func (l *level) extend(token hclsyntax.Token, following hclsyntax.Tokens) {
	switch token.Type {
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		l.chain = 0
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if l.byLine && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			l.chain = 0
		}
	case hclsyntax.TokenIdent:
		l.byLine = l.byLine && string(token.Bytes) != "for"
	case hclsyntax.TokenTemplateControl:
		// "if" and "for" nest, though their own braces close at once.
		if len(following) > 0 && bytes.HasPrefix(following[0].Bytes, []byte("end")) {
			l.chain = max(l.chain-1, 0)
		} else if len(following) > 0 && string(following[0].Bytes) != "else" {
			l.chain++
		}
	case hclsyntax.TokenOBrack, hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		l.chain++
	}
}

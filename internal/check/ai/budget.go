package ai

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	defaultContext = 128_000
	// chatTokens includes a model's hidden reasoning.
	chatTokens = 16_000
	// bedrockTokens is the most that many of Bedrock's models allow in an answer.
	bedrockTokens = 4096
	// fixedTokens is kept for the instructions, the schema, the prompt's headings and the server's own template.
	fixedTokens = 900
	// bytesPerToken is low, since rpp has no tokeniser, and some take a token for each digit of a line's number.
	bytesPerToken = 2
)

// budget divides a model's context between the diff, the plan and the answer.
type budget struct {
	// partBytes bounds the diff in one request, and also the plan.
	partBytes    int
	answerTokens int
}

func budgetOf(model *registry.Model) budget {
	size, longest := cmp.Or(model.Context, defaultContext), chatTokens
	if model.API == registry.Bedrock {
		longest = bedrockTokens
	}
	answer := min(longest, size/4)
	return budget{partBytes: min(partBytes, (size-answer-fixedTokens)*bytesPerToken/2), answerTokens: answer}
}

// contextComplaint knows a refusal by its words, since servers share no code for it.
var contextComplaint = regexp.MustCompile(`(?i)context (size|length|window|limit)|(input|prompt) is too long|too many input tokens`)

// contextTooSmall takes the context's real size, or zero if the server does not tell.
func contextTooSmall(model *registry.Model, why string, size int) diag.Diagnostic {
	problem := failure("the model's context is too small: %s", why)
	assumed := fmt.Sprintf("It is %d.", model.Context)
	if model.Context == 0 {
		assumed = fmt.Sprintf("Unset, it counts as %d.", defaultContext)
	}
	switch {
	case size == 0:
		return problem.WithFix("Set pipeline.model.context to the tokens that the model takes, or fewer. %s", assumed)
	case size < registry.MinimumContext:
		return problem.WithFix("Give the server a context of %d tokens or more, and set pipeline.model.context to it. %s", registry.MinimumContext, assumed)
	case size < cmp.Or(model.Context, defaultContext):
		return problem.WithFix("Give the server a larger context, or set pipeline.model.context to its size, %d. %s", size, assumed)
	}
	return problem.WithFix("This change takes more tokens than most of its length. Lower pipeline.model.context, for smaller parts. %s", assumed)
}

// contextRanOut is for a prompt that fitted, and left too little room for its answer.
func contextRanOut(model *registry.Model, size int) error {
	return badAnswerError{contextTooSmall(model, "the answer was cut off before the length that rpp allows it", size)}
}

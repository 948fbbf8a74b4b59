package ai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/registry"
)

func bedrock(config aws.Config, model *registry.Model) asker {
	client := bedrockruntime.NewFromConfig(config, func(o *bedrockruntime.Options) {
		o.Region = cmp.Or(model.Region, o.Region)
		o.Retryer = aws.NopRetryer{} // The review counts its own calls.
	})
	return func(ctx context.Context, prompt string) ([]byte, error) {
		var schema any
		if err := json.Unmarshal(answerSchema(""), &schema); err != nil {
			return nil, err
		}
		answer, err := client.Converse(ctx, &bedrockruntime.ConverseInput{
			ModelId: &model.ID,
			System:  []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: instructions + "Answer only by calling " + answerName + ", once."}},
			Messages: []types.Message{{
				Role: types.ConversationRoleUser, Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: prompt}},
			}},
			InferenceConfig: &types.InferenceConfiguration{MaxTokens: aws.Int32(int32(budgetOf(model).answerTokens))},
			// Many models refuse a request that forces the tool, so the instructions ask for it.
			ToolConfig: &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: types.ToolSpecification{
				Name: new(answerName), Description: new("Reports the review's findings, or an empty list."),
				InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(schema)},
			}}}},
		})
		if err != nil {
			return nil, bedrockFailure(model, err)
		}
		return toolInput(model, answer)
	}
}

func toolInput(model *registry.Model, answer *bedrockruntime.ConverseOutput) ([]byte, error) {
	switch answer.StopReason {
	case types.StopReasonMaxTokens:
		return nil, cutOff()
	case types.StopReasonModelContextWindowExceeded:
		return nil, contextRanOut(model, 0)
	case types.StopReasonGuardrailIntervened, types.StopReasonContentFiltered:
		return nil, declined()
	}
	var inputs []document.Interface
	if message, ok := answer.Output.(*types.ConverseOutputMemberMessage); ok {
		for _, block := range message.Value.Content {
			if use, ok := block.(*types.ContentBlockMemberToolUse); ok && aws.ToString(use.Value.Name) == answerName {
				inputs = append(inputs, use.Value.Input)
			}
		}
	}
	if answer.StopReason != types.StopReasonToolUse || len(inputs) != 1 || inputs[0] == nil {
		return nil, malformed("it did not call the tool once")
	}
	return inputs[0].MarshalSmithyDocument()
}

func bedrockFailure(model *registry.Model, err error) error {
	var refusal smithy.APIError
	if !errors.As(err, &refusal) {
		return failure("Bedrock did not answer: %v", err).WithFix("Check pipeline.model.region, and that the runner can reach Bedrock.")
	}
	problem := failure("Bedrock answered %s (%s)", refusal.ErrorCode(), refusal.ErrorMessage())
	switch refusal.ErrorCode() {
	case "ThrottlingException", "ModelNotReadyException", "ModelTimeoutException", "ServiceUnavailableException", "InternalServerException":
		return busyError{reason: problem.Message}
	case "AccessDeniedException":
		return problem.WithFix("Apply the output of `rpp iam` again. Another maker's model needs a subscription: have an administrator of the pipeline's account call it once.")
	}
	if contextComplaint.MatchString(refusal.ErrorMessage()) {
		return contextTooSmall(model, problem.Message, 0)
	}
	return problem.WithFix("Check pipeline.model's id and region. The model must support tools; many need an inference profile's id.")
}

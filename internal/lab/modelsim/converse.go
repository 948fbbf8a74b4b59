package modelsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

const converseAnswerTokens = 4096

type textBlock struct{ Text string }

type converseRequest struct {
	System   []textBlock
	Messages []struct {
		Role    string
		Content []textBlock
	}
	InferenceConfig struct{ MaxTokens int }
	ToolConfig      struct {
		Tools []struct {
			ToolSpec struct {
				Name, Description string
				InputSchema       struct{ JSON schema }
			}
		}
	}
}

func (q converseRequest) flaw(contextTokens int) string {
	blocks, size := q.System, 0
	for i, message := range q.Messages {
		if message.Role != []string{"user", "assistant"}[i%2] || len(message.Content) == 0 {
			return "A conversation must start with a user message, and alternate between user and assistant."
		}
		blocks = slices.Concat(blocks, message.Content)
	}
	for _, block := range blocks {
		if size += len(block.Text); strings.TrimSpace(block.Text) == "" {
			return "The text field in a content block is blank."
		}
	}
	for _, tool := range q.ToolConfig.Tools {
		if !validName.MatchString(tool.ToolSpec.Name) || tool.ToolSpec.InputSchema.JSON.Type != "object" {
			return "A tool needs a valid name, and a schema of type object."
		}
	}
	switch {
	case len(q.Messages) == 0:
		return "A conversation must start with a user message."
	case q.InferenceConfig.MaxTokens > converseAnswerTokens:
		return "The maximum tokens you requested exceeds the model limit."
	case size/bytesPerToken+q.InferenceConfig.MaxTokens > contextTokens:
		return "Input is too long for requested model."
	}
	return ""
}

// Converse answers POST /model/ID/converse.
func (s *Server) Converse(w http.ResponseWriter, r *http.Request) {
	fail := func(status int, kind, message string) {
		w.Header().Set("X-Amzn-Errortype", kind)
		send(w, status, object{"message": message})
	}
	var request converseRequest
	if err := s.read(r, &request); err != nil {
		fail(http.StatusBadRequest, "ValidationException", err.Error())
		return
	}
	if flaw := request.flaw(s.currentLimits().Context); flaw != "" {
		fail(http.StatusBadRequest, "ValidationException", flaw)
		return
	}
	reply := s.next()
	block, stop := object{"text": reply.Text}, "end_turn"
	switch tools := request.ToolConfig.Tools; {
	case reply.Ending == Throttled:
		fail(http.StatusTooManyRequests, "ThrottlingException", "Too many requests, please wait before trying again.")
		return
	case reply.Ending == OutOfQuota:
		fail(http.StatusBadRequest, "ServiceQuotaExceededException", "The request exceeds the account's service quota.")
		return
	case reply.Ending == Refused:
		stop = "content_filtered"
	case reply.Ending == Prose || len(tools) == 0:
	case !json.Valid([]byte(reply.Text)):
		stop = "malformed_tool_use"
	default:
		use := object{"toolUseId": "tooluse_1", "name": tools[0].ToolSpec.Name, "input": json.RawMessage(reply.Text)}
		block, stop = object{"toolUse": use}, "tool_use"
	}
	if reply.Ending == CutOff {
		stop = "max_tokens"
	}
	send(w, http.StatusOK, object{
		"output": object{"message": object{"role": "assistant", "content": []object{block}}}, "stopReason": stop,
		"usage": object{"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}, "metrics": object{"latencyMs": 1},
	})
}

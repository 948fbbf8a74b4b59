package modelsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const chatAnswerTokens = 16_384

type chatRequest struct {
	Model     string
	Messages  []struct{ Role, Content string }
	MaxTokens int `json:"max_completion_tokens"`
	Format    struct {
		Type   string
		Schema struct {
			Name   string
			Strict bool
			Schema schema
		} `json:"json_schema"`
	} `json:"response_format"`
}

func (q chatRequest) promptTokens() int {
	size := 0
	for _, m := range q.Messages {
		size += len(m.Content)
	}
	return size / bytesPerToken
}

func (q chatRequest) flaw(limits Limits) (code, message string) {
	for _, m := range q.Messages {
		if !slices.Contains([]string{"system", "developer", "user", "assistant"}, m.Role) {
			return "invalid_value", "A message has an unknown role."
		}
	}
	switch format := q.Format.Schema; {
	case q.Model == "" || len(q.Messages) == 0:
		return "missing_required_parameter", "A model and messages are required."
	case q.Format.Type != "json_schema" || !validName.MatchString(format.Name) || format.Schema.Type != "object":
		return "invalid_value", "response_format needs a valid name, and a schema of type object."
	case format.Strict && !format.Schema.strict():
		return "invalid_value", "In a strict schema, additionalProperties must be false and every property required."
	case limits.LlamaCpp:
	case q.MaxTokens > chatAnswerTokens:
		return "invalid_value", "max_completion_tokens is too large."
	case q.promptTokens()+q.MaxTokens > limits.Context:
		return "context_length_exceeded", fmt.Sprintf("This model's maximum context length is %d tokens.", limits.Context)
	}
	return "", ""
}

func (s *Server) chat(w http.ResponseWriter, r *http.Request) {
	const invalid = "invalid_request_error"
	fail := func(status int, kind, code, message string) {
		send(w, status, object{"error": object{"message": message, "type": kind, "param": nil, "code": code}})
	}
	var request chatRequest
	err := s.read(r, &request)
	if key, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); !ok || key != s.key {
		// OpenAI quotes a part of the key.
		fail(http.StatusUnauthorized, invalid, "invalid_api_key", "Incorrect API key provided: "+key[:min(8, len(key))]+"***.")
		return
	}
	if err != nil || r.Header.Get("Content-Type") != "application/json" {
		fail(http.StatusBadRequest, invalid, "unknown_parameter", "The body is not JSON, or has an unknown parameter.")
		return
	}
	limits, prompt := s.currentLimits(), request.promptTokens()
	if code, message := request.flaw(limits); code != "" {
		fail(http.StatusBadRequest, invalid, code, message)
		return
	}
	if limits.LlamaCpp && prompt >= limits.Context {
		send(w, http.StatusBadRequest, object{"error": object{
			"code": http.StatusBadRequest, "type": "exceed_context_size_error", "n_prompt_tokens": prompt, "n_ctx": limits.Context,
			"message": fmt.Sprintf("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", prompt, limits.Context),
		}})
		return
	}
	reply := s.next()
	used, room := len(reply.Text)/bytesPerToken, min(cmp.Or(request.MaxTokens, limits.Context), limits.Context-prompt)
	if limits.LlamaCpp && used > room {
		reply = Reply{Text: reply.Text[:room*bytesPerToken], Ending: CutOff}
	}
	message, finish := object{"role": "assistant", "content": reply.Text, "refusal": nil}, "stop"
	switch reply.Ending {
	case Throttled:
		w.Header().Set("Retry-After", "0.01")
		fail(http.StatusTooManyRequests, "tokens", "rate_limit_exceeded", "Rate limit reached.")
		return
	case OutOfQuota:
		fail(http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", "You exceeded your current quota.")
		return
	case Refused:
		message["content"], message["refusal"] = nil, "I cannot help with that."
	case CutOff:
		finish, used = "length", room
	}
	send(w, http.StatusOK, object{
		"id": "chatcmpl-1", "object": "chat.completion", "model": request.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": prompt, "completion_tokens": used, "total_tokens": prompt + used},
	})
}

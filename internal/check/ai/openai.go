package ai

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

const (
	maxAnswerBytes = 1 << 20
	chatPath       = "/chat/completions"
)

type chatRequest struct {
	Model     string        `json:"model"`
	Messages  []chatMessage `json:"messages"`
	MaxTokens int           `json:"max_completion_tokens"`
	Format    struct {
		Type   string `json:"type"`
		Schema struct {
			Name   string          `json:"name"`
			Strict bool            `json:"strict"`
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`
}

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Refusal string `json:"refusal,omitempty"`
}

// A redirect would take the key and the code to an address that the registry does not name.
var chatClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func openAI(model *registry.Model, key string) asker {
	address := strings.TrimSuffix(strings.TrimRight(model.URL, "/"), chatPath) + chatPath
	return func(ctx context.Context, prompt string) ([]byte, error) {
		chat := chatRequest{Model: model.ID, MaxTokens: budgetOf(model).answerTokens, Messages: []chatMessage{
			{Role: "system", Content: instructions + "Answer only with JSON that fits the schema."}, {Role: "user", Content: prompt},
		}}
		chat.Format.Type = "json_schema"
		chat.Format.Schema.Name, chat.Format.Schema.Strict = answerName, true
		chat.Format.Schema.Schema = answerSchema(`"additionalProperties": false,`)
		body, err := json.Marshal(chat)
		if err != nil {
			return nil, err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		if key != "" {
			request.Header.Set("Authorization", "Bearer "+key)
		}
		response, err := chatClient.Do(request)
		if err != nil {
			return nil, failure("the model's server did not answer: %v", err).WithFix("Check pipeline.model.url, and that the runner can reach it.")
		}
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
		switch {
		case err != nil:
			return nil, cutOff()
		case len(body) > maxAnswerBytes:
			return nil, malformed("it is larger than 1 MiB")
		case response.StatusCode != http.StatusOK:
			return nil, chatFailure(model, response, body)
		}
		return chatContent(model, body)
	}
}

func chatContent(model *registry.Model, body []byte) ([]byte, error) {
	var answer struct {
		Choices []struct {
			Message      chatMessage `json:"message"`
			FinishReason string      `json:"finish_reason"`
		} `json:"choices"`
		Usage struct {
			Answer int `json:"completion_tokens"`
			Total  int `json:"total_tokens"`
		} `json:"usage"`
	}
	if json.Unmarshal(body, &answer) != nil || len(answer.Choices) != 1 {
		return nil, malformed("it is not one chat completion")
	}
	switch choice := answer.Choices[0]; {
	case choice.Message.Refusal != "" || choice.FinishReason == "content_filter":
		return nil, declined()
	// llama.cpp takes any prompt that fits, and ends the answer where the context does, short of the length asked for.
	case choice.FinishReason == "length" && answer.Usage.Answer > 0 && answer.Usage.Answer < budgetOf(model).answerTokens:
		return nil, contextRanOut(model, answer.Usage.Total)
	case choice.FinishReason != "stop":
		return nil, cutOff()
	default:
		return []byte(choice.Message.Content), nil
	}
}

func chatFailure(model *registry.Model, response *http.Response, body []byte) error {
	var answer struct {
		Error struct {
			Message, Type string
			// Context comes from llama.cpp alone.
			Context int `json:"n_ctx"`
		}
	}
	_ = json.Unmarshal(body, &answer) // A proxy's error has another shape, and its status is enough.
	status := response.StatusCode
	problem := failure("the model's server answered %d %s", status, http.StatusText(status))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		// Its message quotes a part of the key, which no redactor would know.
		return problem.WithFix("Store a key that may use this model in the secret that pipeline.model.api_key names.")
	}
	if answer.Error.Message != "" {
		problem.Message += ": " + answer.Error.Message
	}
	switch {
	case status < http.StatusBadRequest:
		return problem.WithFix("rpp follows no redirect. Set pipeline.model.url to the API's own address.")
	case answer.Error.Type == "insufficient_quota":
		return problem.WithFix("Raise the spending limit of the key's account.")
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		wait, _ := time.ParseDuration(response.Header.Get("Retry-After") + "s") // Without one, the caller chooses.
		return busyError{reason: problem.Message, wait: wait}
	case contextComplaint.MatchString(answer.Error.Message):
		return contextTooSmall(model, problem.Message, answer.Error.Context)
	}
	return problem.WithFix("Check pipeline.model's url and id. The model must support structured outputs.")
}

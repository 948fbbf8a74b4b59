// Package modelsim stands in for a language model behind Bedrock's Converse and OpenAI's chat completions.
// It checks each request, and answers as it was told to.
package modelsim

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
)

const (
	defaultContext = 128_000
	// bytesPerToken is what dense code takes.
	bytesPerToken = 3
)

// Limits are the size of a model's context, and the way in which its server enforces it.
type Limits struct {
	Context int
	// LlamaCpp makes the OpenAI API do as llama.cpp's server does: refuse only a prompt that does not fit by itself, and
	// cut the answer off where the context ends. Otherwise the prompt and the longest answer must fit together.
	LlamaCpp bool
}

// Ending is how an answer ends.
type Ending int

// The endings.
const (
	Complete Ending = iota
	CutOff
	Refused
	// Prose gives the text as it is, with no regard for the tool or the schema.
	Prose
	Throttled
	// OutOfQuota is a refusal that waiting does not cure.
	OutOfQuota
)

// Reply is one answer. Its text is the tool's input, or the message's content.
type Reply struct {
	Text   string
	Ending Ending
}

// Server is a running stand-in. It finds nothing until it is told otherwise.
type Server struct {
	http *httptest.Server
	key  string

	mu       sync.Mutex
	limits   Limits
	replies  []Reply
	requests []string
}

// Start serves the OpenAI API on loopback. Converse is a handler for the AWS stand-in, which checks the caller.
func Start() *Server {
	s := &Server{key: rand.Text(), limits: Limits{Context: defaultContext}, replies: []Reply{{Text: `{"findings": []}`}}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.chat)
	s.http = httptest.NewServer(mux)
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// URL is the OpenAI API's base address.
func (s *Server) URL() string { return s.http.URL + "/v1" }

// Key is the only key that the OpenAI API accepts.
func (s *Server) Key() string { return s.key }

// Answer sets the next replies. The last is repeated.
func (s *Server) Answer(first Reply, rest ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append([]Reply{first}, rest...)
}

// Limit replaces the default, a context of 128,000 tokens.
func (s *Server) Limit(limits Limits) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits = limits
}

func (s *Server) currentLimits() Limits {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limits
}

// Requests gives the body of each request so far, the refused ones too.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// read notes a request, and refuses a field that the stand-in does not know.
func (s *Server) read(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.requests = append(s.requests, string(body))
	s.mu.Unlock()
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (s *Server) next() Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := s.replies[0]
	if len(s.replies) > 1 {
		s.replies = s.replies[1:]
	}
	return reply
}

// validName is both APIs' rule for the name of a tool or a schema.
var validName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// schema is the part of JSON Schema that both APIs take.
type schema struct {
	Type, Description    string
	Properties           map[string]schema
	Required, Enum       []string
	Items                *schema
	AdditionalProperties *bool
}

// strict reports whether every object is closed, and requires all its properties.
func (s schema) strict() bool {
	for name, property := range s.Properties {
		if !slices.Contains(s.Required, name) || !property.strict() {
			return false
		}
	}
	closed := s.AdditionalProperties != nil && !*s.AdditionalProperties
	return s.Type != "" && (s.Type != "object" || closed) && (s.Type != "array" || s.Items != nil && s.Items.strict())
}

type object = map[string]any

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
}

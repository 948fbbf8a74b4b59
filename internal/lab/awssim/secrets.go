package awssim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/rpp-project/rpp/internal/lab/traffic"
)

const (
	getSecretValue = "secretsmanager:GetSecretValue"
	getParameter   = "ssm:GetParameter"
)

// ReadAction gives the IAM action that reads a Secrets Manager secret or an SSM parameter.
func ReadAction(arn string) string {
	if strings.Contains(arn, ":secretsmanager:") {
		return getSecretValue
	}
	return getParameter
}

// SetSecret stores a Secrets Manager secret or an SSM SecureString. It can be read by this ARN only.
func (s *Server) SetSecret(arn, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets[arn] = value
}

func (s *Server) secret(arn string) (value string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, found = s.secrets[arn]
	return value, found
}

type secretRequest struct {
	SecretID       string `json:"SecretId"`
	Name           string
	WithDecryption bool
}

func (q secretRequest) arn() string { return cmp.Or(q.SecretID, q.Name) }

// readSecretRequest leaves the body to be read again. One that is not JSON names no secret.
func readSecretRequest(r *http.Request) (request secretRequest) {
	_ = json.Unmarshal(peekBody(r), &request)
	return request
}

// answersForSecret leaves to the upstream server the secrets that Terraform keeps there.
func (s *Server) answersForSecret(r *http.Request, call traffic.Call) bool {
	if call.Action != getSecretValue && call.Action != getParameter {
		return false
	}
	_, found := s.secret(readSecretRequest(r).arn())
	return found || s.config.Upstream == nil
}

func (s *Server) serveSecret(w http.ResponseWriter, r *http.Request, call traffic.Call, caller *Session) *fault {
	request := readSecretRequest(r)
	arn := request.arn()
	if a := (access{action: call.Action, resource: arn}); !s.may(caller, a) {
		return faultf(http.StatusBadRequest, "AccessDeniedException", "%s", denied(caller.ARN, a).Message)
	}
	value, found := s.secret(arn)
	// Each region has secrets of its own.
	_, region, _ := strings.Cut(arn, ":"+string(call.Service)+":")
	region, _, _ = strings.Cut(region, ":")
	found = found && strings.Contains(r.Header.Get("Authorization"), "/"+region+"/"+string(call.Service)+"/aws4_request")
	switch {
	case !found && call.Action == getParameter:
		return faultf(http.StatusBadRequest, "ParameterNotFound", "")
	case !found:
		return faultf(http.StatusBadRequest, "ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	case call.Action == getSecretValue:
		sendJSON(w, http.StatusOK, map[string]string{"ARN": arn, "SecretString": value})
		return nil
	case !request.WithDecryption:
		value = "AQICAHciphertext"
	}
	sendJSON(w, http.StatusOK, map[string]map[string]string{"Parameter": {"ARN": arn, "Type": "SecureString", "Value": value}})
	return nil
}

func sendJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
}

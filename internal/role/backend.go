package role

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// backendPath, after the endpoint's address, gives the session of state.roles.
const backendPath = "/backend"

// earlyExpiry makes the SDK ask again while the credentials still work. For a process, it keeps no margin of its own.
const earlyExpiry = 5 * time.Minute

// processAnswer is what a credential_process prints.
type processAnswer struct {
	Version         int
	AccessKeyID     string `json:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string
	Expiration      time.Time
}

// PrintBackendCredentials is the credential_process of the backend's profile. The SDK knows only one endpoint, and that
// serves the providers.
func PrintBackendCredentials(ctx context.Context, getenv func(string) string, out io.Writer) error {
	if getenv(EndpointURLVariable) == "" {
		return errors.New("only the engine that rpp starts runs this command")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, getenv(EndpointURLVariable)+backendPath, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", getenv(EndpointTokenVariable))
	// The endpoint is on loopback, so no proxy applies.
	response, err := (&http.Client{Transport: &http.Transport{}, Timeout: callTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct {
		credentialsAnswer
		errorAnswer
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("rpp gave the backend no credentials: %s %s", response.Status, answer.Message)
	}
	return json.NewEncoder(out).Encode(processAnswer{1, answer.AccessKeyID, answer.SecretAccessKey, answer.Token, answer.Expiration.Add(-earlyExpiry)})
}

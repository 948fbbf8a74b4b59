package tfstate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
)

// Output is one of a state's, as the state has it.
type Output struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type"`
	Sensitive bool            `json:"sensitive,omitempty"`
}

// Outputs are a state's, by name.
type Outputs map[string]Output

// Outputs reads them. A state that was never written has none.
func (s *State) Outputs(ctx context.Context) (Outputs, error) {
	var file struct {
		Version int     `json:"version"`
		Outputs Outputs `json:"outputs"`
	}
	etag, err := s.read(ctx, s.at.ObjectKey(), &file)
	if err == nil && etag != nil && file.Version != stateVersion {
		err = fmt.Errorf("%s is not a state of version %d in the clear", s.address(s.at.ObjectKey()), stateVersion)
	}
	return file.Outputs, err
}

// Secrets gives the sensitive ones, as a change.Redactor takes them.
func (o Outputs) Secrets() (secrets []string) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(o[name].Value))
		decoder.UseNumber()
		if o[name].Sensitive && decoder.Decode(&value) == nil {
			secrets = append(secrets, change.SecretText(value))
		}
	}
	return secrets
}

// WithoutSecrets puts a text in place of each that is sensitive.
func (o Outputs) WithoutSecrets(text string) Outputs {
	plain := maps.Clone(o)
	for name, output := range plain {
		if output.Sensitive {
			value, _ := json.Marshal(text)
			plain[name] = Output{Value: value, Type: json.RawMessage(`"string"`), Sensitive: true}
		}
	}
	return plain
}

// AsState gives a state file that holds only these.
func (o Outputs) AsState() ([]byte, error) {
	return json.Marshal(struct {
		stateFile
		Outputs Outputs `json:"outputs"`
	}{stateFile{Version: stateVersion, Serial: 1, Lineage: "outputs"}, o})
}

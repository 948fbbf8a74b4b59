package sensitive

import (
	"encoding/json"
	"io/fs"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// InVariables gives the values of a workspace's sensitive variables, which are known before the engine starts.
func InVariables(code fs.FS, workspace *registry.Workspace) (secrets []string) {
	for _, text := range tfcode.SensitiveValues(code, workspace) {
		var value any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&value) == nil {
			secrets = append(secrets, change.SecretText(value))
		}
	}
	return secrets
}

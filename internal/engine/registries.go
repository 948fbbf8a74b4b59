package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/engine/layout"
)

// RegistryTokens holds the token of each private Terraform registry, by its host. Only init and get have them, and
// neither starts a provider. They go in the environment, since code can read a file while its modules are chosen.
type RegistryTokens map[string]string

// TokenVariable is where the engine looks for a host's token.
func TokenVariable(host string) string {
	return "TF_TOKEN_" + strings.NewReplacer("-", "__", ".", "_").Replace(host)
}

func (t RegistryTokens) environment() map[string]string {
	env := map[string]string{}
	for host, token := range t {
		env[TokenVariable(host)] = strings.TrimSpace(token)
	}
	return env
}

// withPrivateHosts adds the private registries to a provider_installation block, since a mirror has none of their providers.
func withPrivateHosts(installation []byte, hosts []string) []byte {
	file, problems := hclwrite.ParseConfig(installation, layout.ConfigFile, hcl.InitialPos)
	if len(hosts) == 0 || problems.HasErrors() {
		return installation
	}
	var patterns []cty.Value
	for _, host := range hosts {
		patterns = append(patterns, cty.StringVal(host+"/*/*"))
	}
	rebuilt := hclwrite.NewEmptyFile()
	methods := rebuilt.Body().AppendNewBlock("provider_installation", nil).Body()
	for _, method := range file.Body().Blocks()[0].Body().Blocks() {
		methods.AppendBlock(method)
		methods.AppendNewline()
	}
	methods.AppendNewBlock("direct", nil).Body().SetAttributeValue("include", cty.ListVal(patterns))
	return rebuilt.Bytes()
}

func (s *Session) privateHosts() []string {
	return slices.Sorted(maps.Keys(s.workspace.RegistryTokens))
}

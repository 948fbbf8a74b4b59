package engine

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// inherited names what the engine takes from the job's environment, beside AWS_ENDPOINT_URL_*.
var inherited = []string{
	"PATH", "AWS_ENDPOINT_URL",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "AWS_CA_BUNDLE", "GIT_SSL_CAINFO",
}

func (s *Session) prepareEnvironment(extra map[string]string, mirror registry.Mirror) error {
	home, temp, config := s.paths.InRoot(layout.HomeDir), s.paths.InRoot(layout.TempDir), s.paths.InRoot(layout.ConfigFile)
	// The first AWS CLI and boto3 read only the second name.
	s.env = map[string]string{"AWS_REGION": s.workspace.State.Region, "AWS_DEFAULT_REGION": s.workspace.State.Region}
	maps.Copy(s.env, s.workspace.Env)
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); slices.Contains(inherited, name) || strings.HasPrefix(name, "AWS_ENDPOINT_URL_") {
			s.env[name] = value
		}
	}
	maps.Copy(s.env, extra)
	maps.Copy(s.env, map[string]string{
		"HOME": home, "TMPDIR": temp, "TF_CLI_CONFIG_FILE": config,
		"TF_IN_AUTOMATION": "1", "CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true",
	})
	installation, err := providerInstallation(mirror)
	if err != nil {
		return err
	}
	s.tools = sandbox.Tools(slices.Concat(mirrorFolders(installation), filepath.SplitList(s.env["SSL_CERT_DIR"]),
		[]string{s.env["SSL_CERT_FILE"], s.env["AWS_CA_BUNDLE"], s.env["GIT_SSL_CAINFO"]})...)
	return errors.Join(os.MkdirAll(home, 0o700), os.MkdirAll(temp, 0o700), os.WriteFile(config, withPrivateHosts(installation, s.privateHosts()), 0o600))
}

// mirrorFolders lists the filesystem mirrors of a provider_installation block.
func mirrorFolders(installation []byte) (folders []string) {
	file, _ := hclsyntax.ParseConfig(installation, layout.ConfigFile, hcl.InitialPos)
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		for _, method := range block.Body.Blocks {
			if path := method.Body.Attributes["path"]; method.Type == "filesystem_mirror" && path != nil {
				if value, problems := path.Expr.Value(nil); !problems.HasErrors() && value.Type() == cty.String {
					folders = append(folders, value.AsString())
				}
			}
		}
	}
	return folders
}

// providerInstallation always gives a block. Without one, terraform.d/plugins in the commit would be a mirror.
func providerInstallation(mirror registry.Mirror) ([]byte, error) {
	if block, err := runnersInstallation(os.Getenv("TF_CLI_CONFIG_FILE")); block != nil || err != nil {
		return block, err
	}
	file := hclwrite.NewEmptyFile()
	methods := file.Body().AppendNewBlock("provider_installation", nil).Body()
	if mirror.Providers == "" {
		methods.AppendNewBlock("direct", nil)
	} else {
		url := strings.TrimSuffix(mirror.Providers, "/") + "/"
		methods.AppendNewBlock("network_mirror", nil).Body().SetAttributeValue("url", cty.StringVal(url))
	}
	return file.Bytes(), nil
}

// runnersInstallation takes one block from the runner's CLI configuration, and so none of its credentials.
func runnersInstallation(name string) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	const fix = "Correct the file, in HCL's native syntax, or unset TF_CLI_CONFIG_FILE on the runner."
	source, err := os.ReadFile(name)
	// The engine too goes on without a file that is not there.
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, diag.Errorf(diag.Place{File: name}, "TF_CLI_CONFIG_FILE cannot be read: %v", err).WithFix(fix)
	}
	file, problems := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	body, ok := file.Body.(*hclsyntax.Body)
	if problems.HasErrors() || !ok {
		return nil, diag.Errorf(diag.Place{File: name}, "TF_CLI_CONFIG_FILE does not parse: %v", problems).WithFix(fix)
	}
	for _, block := range body.Blocks {
		if block.Type == "provider_installation" {
			return append(block.Range().SliceBytes(source), '\n'), nil
		}
	}
	return nil, nil
}

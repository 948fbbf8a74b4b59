package engine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// writeBackend replaces the code's backend block whole. With -backend-config, its role or profile would stay.
func (s *Session) writeBackend(backend func(*Session) ([]byte, error)) error {
	source, err := backend(s)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(s.onDisk("."))
	if err != nil {
		return err
	}
	// Overrides are merged in the order of their names, and the last backend wins.
	name := "zz_rpp_override.tf"
	if len(entries) > 0 && entries[len(entries)-1].Name() >= name {
		name = entries[len(entries)-1].Name() + "_rpp_override.tf"
	}
	if err := os.WriteFile(s.onDisk(name), source, 0o600); err != nil {
		return err
	}
	return s.selectCLIWorkspace()
}

func (s *Session) backendSource() ([]byte, error) {
	arguments, err := s.backendArguments()
	file := hclwrite.NewEmptyFile()
	backend := file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{"s3"}).Body()
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		backend.SetAttributeValue(name, arguments[name])
	}
	return file.Bytes(), err
}

// backendArguments are all that the engine's backend is given.
func (s *Session) backendArguments() (map[string]cty.Value, error) {
	v, err := version.NewVersion(s.binary.Version)
	if err != nil {
		return nil, fmt.Errorf("the engine's version: %w", err)
	}
	state, locksInS3 := s.workspace.State, v.Core().GreaterThanOrEqual(firstWithS3Locks)
	if !locksInS3 && state.DynamoDBTable == "" {
		return nil, noLock(s.workspace.Source, s.workspace, v.String())
	}
	// The engine ignores kms_key_id unless encrypt is set.
	arguments := map[string]cty.Value{"encrypt": cty.True}
	set := func(name, value string) {
		if value != "" {
			arguments[name] = cty.StringVal(value)
		}
	}
	set("bucket", state.Bucket)
	set("key", state.Key)
	set("region", state.Region)
	set("workspace_key_prefix", state.WorkspaceKeyPrefix)
	set("dynamodb_table", state.DynamoDBTable)
	if state.KMSKey != registry.NoKMSKey {
		set("kms_key_id", state.KMSKey)
	}
	if locksInS3 {
		arguments["use_lockfile"] = cty.True
	}
	// Before 1.6 the backend does not know the standard variables, and would call AWS's public addresses.
	if v.Core().LessThan(firstWithEndpointVariables) {
		for name, service := range map[string]string{"endpoint": "S3", "sts_endpoint": "STS", "iam_endpoint": "IAM", "dynamodb_endpoint": "DYNAMODB"} {
			set(name, cmp.Or(s.env["AWS_ENDPOINT_URL_"+service], s.env["AWS_ENDPOINT_URL"]))
		}
		if _, moved := arguments["endpoint"]; moved {
			arguments["force_path_style"] = cty.True
		}
	}
	return arguments, nil
}

func noLock(at diag.Place, workspace *registry.Workspace, wanted string) error {
	return diag.Errorf(at, "%s %.100s cannot lock the state of %s in S3", programName(workspace.Engine), wanted, workspace.Name).
		WithFix("Choose version %s or later, or set state.dynamodb_table in the registry.", firstWithS3Locks)
}

// selectCLIWorkspace writes what `workspace select` would. That command needs an init first, which would read the
// default workspace's state.
func (s *Session) selectCLIWorkspace() error {
	name := s.workspace.State.CLIWorkspace
	if name == "" {
		return nil
	}
	if err := os.Mkdir(s.onDisk(dataDir), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.onDisk(dataDir+"/environment"), []byte(name), 0o600)
}

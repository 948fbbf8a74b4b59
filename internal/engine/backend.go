package engine

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// writeBackend gives the engine the registry's backend. Where it can, it leaves the workspace's folder as the commit
// has it, since an archive or a fileset of that folder would hold any file of rpp's.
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
	s.override = overrideFile{name: "zz_rpp_override.tf", source: source}
	if len(entries) > 0 && entries[len(entries)-1].Name() >= s.override.name {
		s.override.name = entries[len(entries)-1].Name() + "_rpp_override.tf"
	}
	registered, _ := s.backendSource()
	if stated, known := s.statedArguments(); known && bytes.Equal(source, registered) {
		err = s.writeBackendConfig(stated)
	} else {
		err = s.writeOverride()
	}
	if err != nil {
		return err
	}
	return s.selectCLIWorkspace()
}

// overrideFile replaces the code's backend block whole.
type overrideFile struct {
	name   string
	source []byte
}

func (s *Session) writeOverride() error {
	return os.WriteFile(s.onDisk(s.override.name), s.override.source, 0o600)
}

// restoreOverride serves a plan that was made with the override, as all of the first release's were. The file is
// written from the registry, so CheckEmbedded still judges the plan's copy.
func (s *Session) restoreOverride(plan []byte) error {
	archive, _ := zip.NewReader(bytes.NewReader(plan), int64(len(plan)))
	if archive == nil {
		return nil
	}
	// Its name followed from what the plan's export held.
	embedded, err := fs.Glob(archive, "tfconfig/m-/*_rpp_override.tf")
	for _, name := range embedded {
		if _, err := os.Lstat(s.onDisk(path.Base(name))); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.Remove(s.onDisk(s.override.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.override.name = path.Base(name)
		return s.writeOverride()
	}
	return err
}

// statedArguments names those of the code's s3 block. It is false for any other block, and if the engine may not know
// one of them: -backend-config can unset only what it knows.
func (s *Session) statedArguments() (names []string, known bool) {
	root, problems := tfcode.LoadModule(s.Code(), s.workspace.Dir, s.workspace.Engine)
	if problems.HasErrors() || root.Backend == nil || !slices.Equal(root.Backend.Labels, []string{"s3"}) {
		return nil, false
	}
	stated, invalid := root.Backend.Body.JustAttributes()
	names = slices.Collect(maps.Keys(stated))
	return names, !invalid.HasErrors() && !slices.ContainsFunc(names, func(name string) bool { return !s.backendKnows(name) })
}

func (s *Session) backendKnows(argument string) bool {
	switch argument {
	case "bucket", "key", "region", "dynamodb_table", "kms_key_id", "workspace_key_prefix", "encrypt", "acl", "profile", "max_retries",
		"skip_credentials_validation", "skip_region_validation", "skip_metadata_api_check":
		return true
	case "assume_role", "allowed_account_ids", "forbidden_account_ids", "retry_mode", "skip_requesting_account_id", "skip_s3_checksum":
		return s.binary.AtLeast("1.7.0")
	case "use_lockfile":
		return s.binary.AtLeast(release.FirstWithS3Locks)
	case "role_arn", "session_name", "external_id":
		return s.binary.Engine == registry.OpenTofu || !s.binary.AtLeast("1.10.0")
	}
	return false
}

// writeBackendConfig unsets what the code states beyond the registry's arguments, such as a role or a profile.
func (s *Session) writeBackendConfig(stated []string) error {
	arguments, err := s.backendArguments()
	if err != nil {
		return err
	}
	for _, name := range stated {
		if _, set := arguments[name]; !set {
			arguments[name] = cty.NullVal(cty.DynamicPseudoType)
		}
	}
	file := hclwrite.NewEmptyFile()
	setArguments(file.Body(), arguments)
	// A relative path needs no quotes, and holds no "=", which would make it an argument.
	relative, err := filepath.Rel(s.onDisk("."), s.inRoot(backendFile))
	s.initOptions = "-backend-config=" + relative
	return errors.Join(err, os.WriteFile(s.inRoot(backendFile), file.Bytes(), 0o600))
}

func (s *Session) backendSource() ([]byte, error) {
	arguments, err := s.backendArguments()
	file := hclwrite.NewEmptyFile()
	setArguments(file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{"s3"}).Body(), arguments)
	return file.Bytes(), err
}

func setArguments(body *hclwrite.Body, arguments map[string]cty.Value) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		body.SetAttributeValue(name, arguments[name])
	}
}

// backendArguments are all that the engine's backend is given.
func (s *Session) backendArguments() (map[string]cty.Value, error) {
	v, err := version.NewVersion(s.binary.Version)
	if err != nil {
		return nil, fmt.Errorf("the engine's version: %w", err)
	}
	state, locksInS3 := s.workspace.State, s.binary.AtLeast(release.FirstWithS3Locks)
	if !locksInS3 && state.DynamoDBTable == "" {
		return nil, release.CannotLock(s.workspace.Source, s.workspace, v.String())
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
	if !s.binary.AtLeast("1.6.0") {
		for name, service := range map[string]string{"endpoint": "S3", "sts_endpoint": "STS", "iam_endpoint": "IAM", "dynamodb_endpoint": "DYNAMODB"} {
			set(name, cmp.Or(s.env["AWS_ENDPOINT_URL_"+service], s.env["AWS_ENDPOINT_URL"]))
		}
		if _, moved := arguments["endpoint"]; moved {
			arguments["force_path_style"] = cty.True
		}
	}
	return arguments, nil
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

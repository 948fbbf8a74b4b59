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

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// backend puts the registry's state backend in place of the code's.
type backend struct {
	paths     layout.Paths
	workspace *registry.Workspace
	binary    release.Binary
	// env is the session's, and names AWS's endpoints.
	env        map[string]string
	hasProfile bool
	// override is written only if initOptions cannot set the backend.
	override    overrideFile
	initOptions string
}

// write gives the engine the registry's backend. Where it can, it leaves the workspace's folder as the commit
// has it, since an archive or a fileset of that folder would hold any file of rpp's.
func (b *backend) write(block func(*backend) ([]byte, error)) error {
	source, err := block(b)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(b.paths.OnDisk("."))
	if err != nil {
		return err
	}
	// Overrides are merged in the order of their names, and the last backend wins.
	b.override = overrideFile{name: "zz_rpp_override.tf", source: source}
	if len(entries) > 0 && entries[len(entries)-1].Name() >= b.override.name {
		b.override.name = entries[len(entries)-1].Name() + "_rpp_override.tf"
	}
	registered, _ := b.s3Block()
	if stated, known := b.statedArguments(); known && bytes.Equal(source, registered) {
		err = b.writeBackendConfig(stated)
	} else {
		err = b.writeOverride()
	}
	if err != nil {
		return err
	}
	return b.selectCLIWorkspace()
}

// overrideFile replaces the code's backend block whole.
type overrideFile struct {
	name   string
	source []byte
}

func (b *backend) writeOverride() error {
	return os.WriteFile(b.paths.OnDisk(b.override.name), b.override.source, 0o600)
}

// restoreOverride serves a plan that was made with the override, as all of the first release's were. The file is
// written from the registry, so CheckEmbedded still checks the plan's copy.
func (b *backend) restoreOverride(plan []byte) error {
	archive, _ := zip.NewReader(bytes.NewReader(plan), int64(len(plan)))
	if archive == nil {
		return nil
	}
	// Its name followed from what the plan's export held.
	embedded, err := fs.Glob(archive, "tfconfig/m-/*_rpp_override.tf")
	for _, name := range embedded {
		if _, err := os.Lstat(b.paths.OnDisk(path.Base(name))); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.Remove(b.paths.OnDisk(b.override.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		b.override.name = path.Base(name)
		return b.writeOverride()
	}
	return err
}

// statedArguments names those of the code's s3 block. It is false for any other block, and if the engine may not know
// one of them: -backend-config can unset only what it knows.
func (b *backend) statedArguments() (names []string, known bool) {
	root, problems := tfcode.LoadModule(b.paths.Code(), b.workspace.Dir, b.workspace.Engine)
	if problems.HasErrors() || root.Backend == nil || !slices.Equal(root.Backend.Labels, []string{"s3"}) {
		return nil, false
	}
	stated, invalid := root.Backend.Body.JustAttributes()
	names = slices.Collect(maps.Keys(stated))
	return names, !invalid.HasErrors() && !slices.ContainsFunc(names, func(name string) bool { return !b.engineKnows(name) })
}

func (b *backend) engineKnows(argument string) bool {
	switch argument {
	case "bucket", "key", "region", "dynamodb_table", "kms_key_id", "workspace_key_prefix", "encrypt", "acl", "profile", "max_retries",
		"skip_credentials_validation", "skip_region_validation", "skip_metadata_api_check":
		return true
	case "assume_role", "allowed_account_ids", "forbidden_account_ids", "retry_mode", "skip_requesting_account_id", "skip_s3_checksum":
		return b.binary.AtLeast("1.7.0")
	case "use_lockfile":
		return b.binary.AtLeast(release.FirstWithS3Locks)
	case "role_arn", "session_name", "external_id":
		return b.binary.Engine == registry.OpenTofu || !b.binary.AtLeast("1.10.0")
	}
	return false
}

// writeBackendConfig unsets what the code states beyond the registry's arguments, such as a role or a profile.
func (b *backend) writeBackendConfig(stated []string) error {
	arguments, err := b.arguments()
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
	relative, err := filepath.Rel(b.paths.OnDisk("."), b.paths.InRoot(layout.BackendFile))
	b.initOptions = "-backend-config=" + relative
	return errors.Join(err, os.WriteFile(b.paths.InRoot(layout.BackendFile), file.Bytes(), 0o600))
}

func (b *backend) s3Block() ([]byte, error) {
	arguments, err := b.arguments()
	file := hclwrite.NewEmptyFile()
	setArguments(file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{"s3"}).Body(), arguments)
	return file.Bytes(), err
}

func setArguments(body *hclwrite.Body, arguments map[string]cty.Value) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		body.SetAttributeValue(name, arguments[name])
	}
}

// arguments are all that the engine's backend is given.
func (b *backend) arguments() (map[string]cty.Value, error) {
	v, err := version.NewVersion(b.binary.Version)
	if err != nil {
		return nil, fmt.Errorf("the engine's version: %w", err)
	}
	state, locksInS3 := b.workspace.State, b.binary.AtLeast(release.FirstWithS3Locks)
	if !locksInS3 && state.DynamoDBTable == "" {
		return nil, release.CannotLock(b.workspace.Source, b.workspace, v.String())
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
	if b.hasProfile {
		set("profile", backendProfile)
	}
	if locksInS3 {
		arguments["use_lockfile"] = cty.True
	}
	// Before 1.6 the backend does not know the standard variables, and would call AWS's public addresses.
	if !b.binary.AtLeast("1.6.0") {
		for name, service := range map[string]string{"endpoint": "S3", "sts_endpoint": "STS", "iam_endpoint": "IAM", "dynamodb_endpoint": "DYNAMODB"} {
			set(name, cmp.Or(b.env["AWS_ENDPOINT_URL_"+service], b.env["AWS_ENDPOINT_URL"]))
		}
		if _, moved := arguments["endpoint"]; moved {
			arguments["force_path_style"] = cty.True
		}
	}
	return arguments, nil
}

// selectCLIWorkspace writes what `workspace select` would. That command needs an init first, which would read the
// default workspace's state.
func (b *backend) selectCLIWorkspace() error {
	name := b.workspace.State.CLIWorkspace
	if name == "" {
		return nil
	}
	if err := os.Mkdir(b.paths.OnDisk(layout.DataDir), 0o755); err != nil {
		return err
	}
	return os.WriteFile(b.paths.OnDisk(layout.DataDir+"/environment"), []byte(name), 0o600)
}

// localBlock is a backend block that keeps the state in Root.
func (b *backend) localBlock() ([]byte, error) {
	file := hclwrite.NewEmptyFile()
	backend := file.Body().AppendNewBlock("terraform", nil).Body().AppendNewBlock("backend", []string{"local"}).Body()
	backend.SetAttributeValue("path", cty.StringVal(b.paths.InRoot(filepath.Join(localStates, localState))))
	backend.SetAttributeValue("workspace_dir", cty.StringVal(b.paths.InRoot(localStates)))
	return file.Bytes(), nil
}

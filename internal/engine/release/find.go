package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/confined"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// FirstWithS3Locks is the first version of either engine that locks a state without DynamoDB.
const FirstWithS3Locks = "1.10.0"

var (
	oldestEngine     = version.Must(version.NewVersion("1.5.0"))
	firstWithS3Locks = version.Must(version.NewVersion(FirstWithS3Locks))
)

// Binary is an engine on this machine.
type Binary struct {
	Engine  registry.Engine
	Path    string
	Version string
}

// AtLeast reports whether this is the given version, a pre-release of it, or a later one.
func (b Binary) AtLeast(first string) bool {
	v, err := version.NewVersion(b.Version)
	return err == nil && v.Core().GreaterThanOrEqual(version.Must(version.NewVersion(first)))
}

// Request says which engine to find.
type Request struct {
	Engine registry.Engine
	// Version is exact, a constraint, "latest:" and a regular expression, or empty for whichever is on PATH.
	Version string
	Mirror  registry.Mirror
	// CacheDir keeps the engines that were installed. Nothing that the engine runs may write there.
	CacheDir string
}

// Find gives the engine on PATH if it fits, and otherwise installs the newest that does, checking its signature.
func Find(ctx context.Context, request Request) (Binary, error) {
	if err := sandbox.Available(); err != nil {
		return Binary{}, err
	}
	if request.Engine == registry.OpenTofu {
		return find(ctx, request, newTofuSite(request.Mirror.OpenTofu))
	}
	return find(ctx, request, terraformSite{mirror: strings.TrimSuffix(request.Mirror.Terraform, "/")})
}

func find(ctx context.Context, request Request, from site) (Binary, error) {
	name := ProgramName(request.Engine)
	path, found, err := onPath(ctx, name)
	if request.Version = strings.TrimSpace(request.Version); request.Version == "" {
		if err != nil {
			return Binary{}, diag.Errorf(diag.Place{}, "no engine: %v", err).
				WithFix("Put %s on PATH, or choose a version so that rpp installs it: set engine_version in the registry, or required_version.", name)
		}
		return supported(request.Engine, path, found)
	}
	fits, badVersion := parseConstraint(request.Version)
	if badVersion != nil {
		return Binary{}, diag.Errorf(diag.Place{}, "%q is not a version of %s", request.Version, name).
			WithFix(`Write a version such as "1.11.4", or a constraint such as "~> 1.11".`)
	}
	if err == nil && fits(found) && !found.Core().LessThan(oldestEngine) {
		return supported(request.Engine, path, found)
	}
	if found, err = choose(ctx, from, request.Version, fits); err != nil {
		return Binary{}, notInstalled(request, err)
	}
	binary, err := supported(request.Engine, filepath.Join(request.CacheDir, name, found.String(), name), found)
	if err != nil {
		return Binary{}, err
	}
	if err := install(ctx, from, found, binary.Path); err != nil {
		return Binary{}, notInstalled(request, err)
	}
	return binary, nil
}

// Fits reports whether a version meets a constraint. Neither does if it does not parse.
func Fits(constraint, found string) bool {
	fits, badConstraint := version.NewConstraint(constraint)
	v, badVersion := version.NewVersion(found)
	return badConstraint == nil && badVersion == nil && fits.Check(v)
}

// grepOperators reads grep's `\+` as `+`, and so on. No version holds one of these characters itself.
var grepOperators = strings.NewReplacer(`\+`, "+", `\?`, "?", `\|`, "|", `\(`, "(", `\)`, ")", `\{`, "{", `\}`, "}")

// parseConstraint reads a Request.Version. Only a constraint that names a pre-release fits one.
func parseConstraint(wanted string) (func(*version.Version) bool, error) {
	if source, ok := strings.CutPrefix(wanted, patternPrefix); ok {
		pattern, err := regexp.Compile(grepOperators.Replace(source))
		return func(v *version.Version) bool { return v.Prerelease() == "" && pattern.MatchString(v.String()) }, err
	}
	constraints, err := version.NewConstraint(wanted)
	return constraints.Check, err
}

func notInstalled(request Request, cause error) error {
	name := ProgramName(request.Engine)
	return diag.Errorf(diag.Place{}, "no engine: %s %s is not on PATH and could not be installed: %v", name, request.Version, cause).
		WithFix("Check the version (engine_version in the registry, else the version file, else required_version) and pipeline.mirror, or put that version of %s on PATH.", name)
}

// ProgramName is the name of an engine's executable.
func ProgramName(engine registry.Engine) string {
	if engine == registry.OpenTofu {
		return "tofu"
	}
	return "terraform"
}

func supported(engine registry.Engine, path string, v *version.Version) (Binary, error) {
	if v.Core().LessThan(oldestEngine) {
		return Binary{}, diag.Errorf(diag.Place{}, "%s %s is too old: rpp needs %s or later", ProgramName(engine), v, oldestEngine).
			WithFix("Set a later engine_version in the registry.")
	}
	// The engine runs in the workspace's folder, where a relative path would name a file of the commit.
	path, err := filepath.Abs(path)
	return Binary{Engine: engine, Path: path, Version: v.String()}, err
}

// lookUp gives a program on PATH, confined so that it can only tell its version.
func lookUp(name string) (sandbox.Spec, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return sandbox.Spec{}, fmt.Errorf("%s is not on PATH", name)
	}
	if isShim(path) {
		return sandbox.Spec{}, fmt.Errorf("%s belongs to a version manager, which would let the code choose another program", path)
	}
	return sandbox.Spec{Program: path, Read: sandbox.Tools(), Env: map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": "/nonexistent", "CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.DevNull,
	}}, nil
}

func onPath(ctx context.Context, name string) (string, *version.Version, error) {
	spec, err := lookUp(name)
	if err != nil {
		return "", nil, err
	}
	path := spec.Program
	var found *version.Version
	err = confined.Run(spec, filepath.Dir(path), func(tf *tfexec.Terraform) (err error) {
		found, _, err = tf.Version(ctx, true)
		return err
	})
	if err != nil {
		return "", nil, fmt.Errorf("%s does not tell its version: %w", path, err)
	}
	return path, found, nil
}

// isShim knows the shims of asdf and mise by their folder, and the others by the manager that lies beside them.
func isShim(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err != nil || filepath.Base(filepath.Dir(path)) == "shims" ||
		slices.ContainsFunc([]string{"tfenv", "tofuenv", "tgenv", "tenv"}, func(manager string) bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(resolved), manager))
			return err == nil
		})
}

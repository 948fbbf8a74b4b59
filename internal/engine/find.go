// Package engine runs Terraform or OpenTofu on one workspace, with the registry's backend and a private environment.
package engine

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
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

var (
	oldestEngine               = version.Must(version.NewVersion("1.5.0"))
	firstWithEndpointVariables = version.Must(version.NewVersion("1.6.0"))
	firstWithS3Locks           = version.Must(version.NewVersion("1.10.0"))
)

// Binary is an engine on this machine.
type Binary struct {
	Engine  registry.Engine
	Path    string
	Version string
}

// Want says which engine to find.
type Want struct {
	Engine registry.Engine
	// Version is exact, a constraint, "latest:" and a regular expression, or empty for whichever is on PATH.
	Version string
	Mirror  registry.Mirror
	// CacheDir keeps the engines that were installed. Nothing that the engine runs may write there.
	CacheDir string
}

// Find gives the engine on PATH if it fits, and otherwise installs the newest that does, checking its signature.
func Find(ctx context.Context, want Want) (Binary, error) {
	if err := sandbox.Available(); err != nil {
		return Binary{}, err
	}
	if want.Engine == registry.OpenTofu {
		return find(ctx, want, newTofuSite(want.Mirror.OpenTofu))
	}
	return find(ctx, want, terraformSite{mirror: strings.TrimSuffix(want.Mirror.Terraform, "/")})
}

func find(ctx context.Context, want Want, from site) (Binary, error) {
	name := programName(want.Engine)
	path, found, err := onPath(ctx, name)
	if want.Version = strings.TrimSpace(want.Version); want.Version == "" {
		if err != nil {
			return Binary{}, diag.Errorf(diag.Place{}, "no engine: %v", err).
				WithFix("Put %s on PATH, or choose a version so that rpp installs it: set engine_version in the registry, or required_version.", name)
		}
		return supported(want.Engine, path, found)
	}
	fits, badVersion := fitting(want.Version)
	if badVersion != nil {
		return Binary{}, diag.Errorf(diag.Place{}, "%q is not a version of %s", want.Version, name).
			WithFix(`Write a version such as "1.11.4", or a constraint such as "~> 1.11".`)
	}
	if err == nil && fits(found) && !found.Core().LessThan(oldestEngine) {
		return supported(want.Engine, path, found)
	}
	if found, err = choose(ctx, from, want.Version, fits); err != nil {
		return Binary{}, notInstalled(want, err)
	}
	binary, err := supported(want.Engine, filepath.Join(want.CacheDir, name, found.String(), name), found)
	if err != nil {
		return Binary{}, err
	}
	if err := install(ctx, from, found, binary.Path); err != nil {
		return Binary{}, notInstalled(want, err)
	}
	return binary, nil
}

// grepOperators reads grep's `\+` as `+`, and so on. No version holds one of these characters itself.
var grepOperators = strings.NewReplacer(`\+`, "+", `\?`, "?", `\|`, "|", `\(`, "(", `\)`, ")", `\{`, "{", `\}`, "}")

// fitting reads a Want.Version. Only a constraint that names a pre-release fits one.
func fitting(wanted string) (func(*version.Version) bool, error) {
	if source, ok := strings.CutPrefix(wanted, patternPrefix); ok {
		pattern, err := regexp.Compile(grepOperators.Replace(source))
		return func(v *version.Version) bool { return v.Prerelease() == "" && pattern.MatchString(v.String()) }, err
	}
	constraints, err := version.NewConstraint(wanted)
	return constraints.Check, err
}

func notInstalled(want Want, cause error) error {
	name := programName(want.Engine)
	return diag.Errorf(diag.Place{}, "no engine: %s %s is not on PATH and could not be installed: %v", name, want.Version, cause).
		WithFix("Check the version (engine_version in the registry, else the version file, else required_version) and pipeline.mirror, or put that version of %s on PATH.", name)
}

func programName(engine registry.Engine) string {
	if engine == registry.OpenTofu {
		return "tofu"
	}
	return "terraform"
}

func supported(engine registry.Engine, path string, v *version.Version) (Binary, error) {
	if v.Core().LessThan(oldestEngine) {
		return Binary{}, diag.Errorf(diag.Place{}, "%s %s is too old: rpp needs %s or later", programName(engine), v, oldestEngine).
			WithFix("Set a later engine_version in the registry.")
	}
	// The engine runs in the workspace's folder, where a relative path would name a file of the commit.
	path, err := filepath.Abs(path)
	return Binary{Engine: engine, Path: path, Version: v.String()}, err
}

func onPath(ctx context.Context, name string) (string, *version.Version, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", nil, fmt.Errorf("%s is not on PATH", name)
	}
	if isShim(path) {
		return "", nil, fmt.Errorf("%s belongs to a version manager, which would let the code choose another program", path)
	}
	spec := sandbox.Spec{Program: path, Read: sandbox.Tools(), Env: map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": "/nonexistent", "CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": os.DevNull,
	}}
	var found *version.Version
	err = confined(spec, filepath.Dir(path), func(tf *tfexec.Terraform) (err error) {
		found, _, err = tf.Version(ctx, true)
		return err
	})
	if err != nil {
		return "", nil, fmt.Errorf("%s does not tell its version: %w", path, err)
	}
	return path, found, nil
}

// isShim knows the stand-ins of asdf and mise by their folder, and the others by the manager that lies beside them.
func isShim(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err != nil || filepath.Base(filepath.Dir(path)) == "shims" ||
		slices.ContainsFunc([]string{"tfenv", "tofuenv", "tenv"}, func(manager string) bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(resolved), manager))
			return err == nil
		})
}

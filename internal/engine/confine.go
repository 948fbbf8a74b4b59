package engine

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// The names in Root, beside the code. No command may write to Root itself, so none can put a link in their place.
const (
	homeDir     = "home"
	tempDir     = "tmp"
	configFile  = "cli.tfrc"
	varsFile    = "registry.tfvars.json"
	backendFile = "registry.tfbackend"
	planFile    = "saved.tfplan"
)

func (s *Session) inRoot(name string) string { return filepath.Join(s.root, name) }

// SetSecrets gives variables, TF_VAR_* included, to plan and apply alone. They replace none of the session's own.
func (s *Session) SetSecrets(env map[string]string) { s.secrets = maps.Clone(env) }

// confinement is what one command may reach.
func (s *Session) confinement(command string) (sandbox.Spec, error) {
	spec := sandbox.Spec{
		Program: s.binary.Path, Env: map[string]string{}, Network: s.network,
		Read:  slices.Concat(s.tools, []string{CodeDir(s.root), s.inRoot(configFile), s.inRoot(varsFile), s.inRoot(backendFile), s.planPath()}),
		Write: []string{s.inRoot(homeDir), s.inRoot(tempDir)},
	}
	switch command {
	case "init":
		spec.Write = append(spec.Write, CodeDir(s.root))
		maps.Copy(spec.Env, gitEnvironment())
		spec.Env["TF_CLI_ARGS_init"] = s.initOptions
	case "plan":
		spec.Write = append(spec.Write, CodeDir(s.root), s.planPath(), s.inRoot(planDataDir))
		spec.Env["TF_DATA_DIR"] = s.inRoot(planDataDir)
		maps.Copy(spec.Env, s.placeholders)
		maps.Copy(spec.Env, s.secrets)
	case "apply":
		spec.Write = append(spec.Write, CodeDir(s.root))
		maps.Copy(spec.Env, s.secrets)
	}
	maps.Copy(spec.Env, s.env)
	return spec, s.checkRealFolder()
}

// checkRealFolder is asked before each use of the workspace's folder, since the code may have put a link there.
func (s *Session) checkRealFolder() error {
	code, err := os.OpenRoot(CodeDir(s.root))
	if err != nil {
		return err
	}
	defer code.Close()
	if info, err := code.Lstat(s.workspace.Dir); err != nil || !info.IsDir() || checkParents(code, s.workspace.Dir) != nil {
		return diag.Errorf(diag.Place{File: s.workspace.Dir}, "the commit has no such folder, or reaches it through a link").
			WithFix("Set dir of %s to the real folder of its code.", s.workspace.Name)
	}
	return nil
}

package engine

import (
	"maps"
	"os"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// SetSecrets gives variables, TF_VAR_* included, to plan and apply alone. They replace none of the session's own.
func (s *Session) SetSecrets(env map[string]string) { s.secrets = maps.Clone(env) }

// confinement is what one command may reach.
func (s *Session) confinement(command string) (sandbox.Spec, error) {
	spec := sandbox.Spec{
		Program: s.binary.Path, Env: map[string]string{}, Network: s.network,
		Read:  slices.Concat(s.tools, []string{CodeDir(s.paths.Root), s.paths.InRoot(layout.ConfigFile), s.paths.InRoot(layout.VarsFile), s.paths.InRoot(layout.BackendFile), s.planPath()}),
		Write: []string{s.paths.InRoot(layout.HomeDir), s.paths.InRoot(layout.TempDir)},
	}
	switch command {
	case "init", "get":
		spec.Write = append(spec.Write, CodeDir(s.paths.Root))
		maps.Copy(spec.Env, gitEnvironment())
		maps.Copy(spec.Env, s.tokens.environment())
		spec.Env["TF_CLI_ARGS_init"] = s.backend.initOptions
	case "plan":
		spec.Write = append(spec.Write, CodeDir(s.paths.Root), s.planPath(), s.paths.InRoot(planDataDir))
		spec.Env["TF_DATA_DIR"] = s.paths.InRoot(planDataDir)
		maps.Copy(spec.Env, s.placeholders)
		maps.Copy(spec.Env, s.secrets)
	case "apply":
		spec.Write = append(spec.Write, CodeDir(s.paths.Root))
		maps.Copy(spec.Env, s.secrets)
	}
	maps.Copy(spec.Env, s.env)
	return spec, s.checkRealFolder()
}

// checkRealFolder is asked before each use of the workspace's folder, since the code may have put a link there.
func (s *Session) checkRealFolder() error {
	code, err := os.OpenRoot(CodeDir(s.paths.Root))
	if err != nil {
		return err
	}
	defer code.Close()
	if info, err := code.Lstat(s.workspace.Dir); err != nil || !info.IsDir() || layout.CheckParents(code, s.workspace.Dir) != nil {
		return diag.Errorf(diag.Place{File: s.workspace.Dir}, "the commit has no such folder, or reaches it through a link").
			WithFix("Set dir of %s to the real folder of its code.", s.workspace.Name)
	}
	return nil
}

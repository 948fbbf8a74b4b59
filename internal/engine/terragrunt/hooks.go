package terragrunt

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// RunHook runs one in a folder of the repository, unless it names its own. What it printed may hold secrets.
func (s *Session) RunHook(ctx context.Context, hook tgcode.Hook, dir string, inputs map[string]string) (printed string, err error) {
	at := tfcode.Place(hook.At)
	if len(hook.Execute) == 0 {
		return "", diag.Errorf(at, "%s has nothing to execute", hook.What).WithFix("Give it a command, or remove it.")
	}
	from := func(dir, name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(dir, name)
	}
	if hook.WorkingDir != "" {
		dir = from(filepath.Join(s.codeDir(), s.options.Workspace.Dir), hook.WorkingDir)
	}
	dir = from(s.codeDir(), dir)
	spec := sandbox.Spec{Program: from(dir, hook.Execute[0]), Write: []string{s.codeDir()}, Env: map[string]string{
		"TG_CTX_TF_PATH": s.options.Binary.Path, "TG_CTX_COMMAND": "plan", "TG_CTX_HOOK_NAME": hook.Name,
	}}
	maps.Copy(spec.Env, inputs)
	if !strings.Contains(hook.Execute[0], "/") {
		spec.Program, err = exec.LookPath(hook.Execute[0])
	}
	var stdout, stderr strings.Builder
	if err == nil {
		err = s.Companion.RunCompanion(ctx, spec, sandbox.Call{Dir: dir, Args: hook.Execute[1:], Stdout: &stdout, Stderr: &stderr})
	}
	if hook.Quiet {
		stdout.Reset()
	}
	if printed = strings.TrimSpace(stdout.String() + stderr.String()); err != nil {
		return "", diag.Errorf(at, "%s failed: %v", hook.What, err).WithFix("Correct it. A before_hook runs before init, and any hook can write only in the repository, HOME and TMPDIR.").WithSnippet(printed)
	}
	return printed, nil
}

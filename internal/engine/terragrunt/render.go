package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tfstate"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// Outputs holds those of each dependency whose state was read, by its folder.
type Outputs map[string]tfstate.Outputs

// Render has Terragrunt evaluate a unit that was read with this session's Top. A fault of the unit's is a
// diag.Diagnostic, whose text may hold secrets.
func (s *Session) Render(ctx context.Context, unit *tgcode.Unit, outputs Outputs) (*tgcode.Unit, error) {
	return s.render(ctx, unit, outputs, true)
}

// Preview is Render with no dependency's outputs. The inputs that use one are wrong.
func (s *Session) Preview(ctx context.Context, unit *tgcode.Unit) (*tgcode.Unit, error) {
	return s.render(ctx, unit, nil, false)
}

func (s *Session) render(ctx context.Context, unit *tgcode.Unit, outputs Outputs, strict bool) (_ *tgcode.Unit, err error) {
	scratch, err := os.MkdirTemp(s.paths.InRoot(ownDir), "render-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Remove(scratch)) }()
	replaced, err := standIns(unit, outputs, scratch)
	if err != nil {
		return nil, err
	}
	var log strings.Builder
	dir := filepath.Join(s.Top(), unit.Workspace.Dir)
	failed := s.asClone(replaced, func() error {
		spec := sandbox.Spec{Program: s.program.Path, Read: []string{s.program.Path, s.Top()}, Write: []string{scratch}}
		if len(unit.Commands) > 0 {
			spec.Write = append(spec.Write, s.Top())
		}
		// A flag wins over any variable of Terragrunt's in the registry's env.
		return s.Companion.RunCompanion(ctx, spec, sandbox.Call{Dir: dir, Stderr: &log, Args: []string{
			"render", "--json", "--write", "--out", scratch + "/unit.json", "--tf-path", s.options.Binary.Path, "--download-dir", scratch + "/cache",
			"--config", filepath.Join(dir, tfcode.UnitFile), "--non-interactive", "--no-color", "--log-format", "json", "--log-level", "warn", "--log-disable=false",
		}})
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if failed != nil || strict && passedOver.MatchString(log.String()) {
		return nil, explain(unit, log.String(), failed)
	}
	relative, _ := filepath.Rel(s.paths.Root, scratch) // It was made there.
	document, err := s.paths.ReadRegular(relative + "/unit.json")
	if err != nil {
		return nil, err
	}
	return unit.Rendered(document, s.codeDir())
}

// standIns gives each dependency a unit of rpp's own, whose local state holds only its outputs.
func standIns(unit *tgcode.Unit, outputs Outputs, scratch string) (replaced map[string][]byte, err error) {
	var dirs []string
	replaced = unit.Redirected(func(d *tgcode.Dependency) (string, bool) {
		if !slices.Contains(dirs, d.Dir) {
			dirs = append(dirs, d.Dir)
		}
		return filepath.Join(scratch, strconv.Itoa(slices.Index(dirs, d.Dir))), len(outputs[d.Dir]) > 0
	})
	const config = "remote_state {\n  backend = \"local\"\n  config = { path = \"${get_terragrunt_dir()}/outputs.json\" }\n}\n"
	for i, dir := range dirs {
		folder := filepath.Join(scratch, strconv.Itoa(i))
		state, unwritten := outputs[dir].AsState()
		err = errors.Join(err, unwritten, os.Mkdir(folder, 0o700),
			os.WriteFile(filepath.Join(folder, tfcode.UnitFile), []byte(config), 0o600), os.WriteFile(folder+"/outputs.json", state, 0o600))
	}
	return replaced, err
}

// asClone makes the export look like a clone while do runs, with some files replaced. Terragrunt asks git for the top.
func (s *Session) asClone(replaced map[string][]byte, do func() error) (err error) {
	code, err := os.OpenRoot(s.codeDir())
	if err != nil {
		return err
	}
	defer code.Close()
	for name, content := range replaced {
		restore, failed := swap(code, name, content)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	defer func() { err = errors.Join(err, code.RemoveAll(".git")) }()
	if err := errors.Join(code.MkdirAll(".git/objects", 0o700), code.MkdirAll(".git/refs", 0o700),
		code.WriteFile(".git/HEAD", []byte("ref: refs/heads/main\n"), 0o600), os.Rename(s.codeDir(), s.Top())); err != nil {
		return err
	}
	return errors.Join(do(), os.Rename(s.Top(), s.codeDir()))
}

// swap sets a file aside, so that it comes back with its time and mode, or as the link that it was.
func swap(code *os.Root, name string, content []byte) (restore func() error, _ error) {
	aside := name + ".rpp-aside"
	if _, err := code.Lstat(aside); err == nil {
		return nil, fmt.Errorf("%s is in the way: rename it", aside)
	}
	if err := code.Rename(name, aside); err != nil {
		return nil, err
	}
	return func() error { return code.Rename(aside, name) }, code.WriteFile(name, content, 0o644)
}

// passedOver matches what `render` logs when it gives up on a value and goes on. An output that does not exist becomes
// an empty text, with exit status 0. A program's own lines come between, so this reads no line as a whole.
var passedOver = regexp.MustCompile(`"level":"error"|"msg":"(Failed to|Error )`)

var (
	message = regexp.MustCompile(`"level":"(?:error|warn)".*?"msg":("(?:[^"\\]|\\.)*")`)
	located = regexp.MustCompile(`(/\S+?):(\d+),\d+-[\d,]+: (.+)`)
)

// explain gives Terragrunt's last word, at the innermost place that it names.
func explain(unit *tgcode.Unit, log string, failed error) error {
	at, said := diag.Place{File: path.Join(unit.Workspace.Dir, tfcode.UnitFile)}, strings.TrimSpace(log)
	if said == "" {
		return failed
	}
	for _, match := range message.FindAllStringSubmatch(log, -1) {
		if text, err := strconv.Unquote(match[1]); err == nil && passedOver.MatchString(match[0]) {
			said = strings.TrimPrefix(text, "error occurred:\n\n* ")
		}
	}
	for {
		match := located.FindStringSubmatchIndex(said)
		if match == nil || !strings.HasPrefix(said[match[2]:], unit.Top+"/") {
			break
		}
		at.File = said[match[2]+len(unit.Top)+1 : match[3]]
		at.Line, _ = strconv.Atoi(said[match[4]:match[5]])
		said = said[match[6]:]
	}
	said = strings.ReplaceAll(strings.TrimSpace(said), unit.Top+"/", "")
	fix := "Correct the unit; `terragrunt render` shows the same."
	if len(unit.Dependencies) > 0 && strings.Contains(said, "Unsupported attribute") {
		fix = "If it is a dependency's output, apply the change that adds it first: rpp uses no mock in its place. Otherwise correct the name."
	}
	return diag.Errorf(at, "Terragrunt cannot read the unit: %s", said).WithFix("%s", fix)
}

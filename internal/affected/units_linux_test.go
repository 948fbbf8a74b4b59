package affected_test

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
	"github.com/rpp-project/rpp/internal/tgcode"
)

const unitDir = "live/prod/eu/app"

var unitFolders = []string{".", "live", "live/prod", "live/prod/eu", unitDir, "live/dev", "shared"}

// estate writes a unit that reaches files in many ways. Every folder has a file of each name, so a wrong guess finds one.
type estate struct {
	*rand.Rand
	files files
	made  int
}

func pick[T any](e *estate, among ...T) T { return among[e.IntN(len(among))] }

// scatter puts a file into most folders, always the top and the one that is wanted, and gives an expression for a path.
// from is where a relative path starts.
func (e *estate) scatter(extension, from string, content func(dir string) string) string {
	e.made++
	name, wanted := fmt.Sprintf("prod-%d%s", e.made, extension), pick(e, unitFolders...)
	for _, dir := range unitFolders {
		if dir == "." || dir == wanted || dir == unitDir || e.IntN(3) > 0 {
			e.files[path.Join(dir, name)] = content(dir)
		}
	}
	relative, written := must(filepath.Rel(from, wanted)), pick(e, name, strings.Replace(name, "prod", `${get_env("STAGE")}`, 1), strings.Replace(name, "prod", `${get_env("UNSET", "prod")}`, 1))
	return pick(e,
		fmt.Sprintf(`find_in_parent_folders("%s")`, written),
		fmt.Sprintf(`"%s/%s"`, relative, written),
		fmt.Sprintf(`"${get_repo_root()}/%s/%s"`, wanted, written),
		fmt.Sprintf(`"${get_original_terragrunt_dir()}/%s"`, written),
		fmt.Sprintf(`"${dirname(find_in_parent_folders("top"))}/%s/%s"`, wanted, written),
		fmt.Sprintf(`format("%%s/%%s/%%s", get_terragrunt_dir(), get_path_to_repo_root(), "%s")`, written),
		`find_in_parent_folders("none", "${get_terragrunt_dir()}/none")`,
	)
}

// read gives an expression for a text. fileDir holds the file that it is in, and configDir that of its configuration.
func (e *estate) read(fileDir, configDir string, depth int) string {
	plain := func(dir string) string { return "in " + dir }
	forms := []func() string{
		func() string { return "file(" + e.scatter(".txt", fileDir, plain) + ")" },
		func() string { return "filemd5(" + e.scatter(".bin", fileDir, plain) + `) == "" ? "" : "hashed"` },
		func() string {
			return "yamldecode(file(" + e.scatter(".yaml", fileDir, func(dir string) string { return "v: " + plain(dir) }) + ")).v"
		},
		func() string {
			return "jsondecode(read_tfvars_file(" + e.scatter(".tfvars", configDir, func(dir string) string { return fmt.Sprintf("v = %q", plain(dir)) }) + ")).v"
		},
		func() string {
			inner := e.scatter(".txt", fileDir, plain)
			return "templatefile(" + e.scatter(".tpl", fileDir, func(string) string { return "${file(p)}" }) + ", { p = " + inner + " })"
		},
		func() string {
			return `join(",", [for f in fileset("${get_repo_root()}/data", "*.csv") : file("${get_repo_root()}/data/${f}")])`
		},
	}
	if depth < 2 {
		forms = append(forms, func() string {
			return `get_env("STAGE") == "prod" ? (` + e.read(fileDir, configDir, depth+1) + ") : (" + e.read(fileDir, configDir, depth+1) + ")"
		})
		forms = append(forms, slices.Repeat([]func() string{func() string {
			return "read_terragrunt_config(" + e.scatter(".hcl", configDir, func(dir string) string { return "locals {\n  v = " + e.read(dir, dir, depth+1) + "\n}" }) + ").locals.v"
		}}, 2)...)
	}
	return "try(" + pick(e, forms...)() + `, "missing")`
}

func newEstate(seed uint64) files {
	e := &estate{Rand: rand.New(rand.NewPCG(seed, 0)), files: files{
		"top": "", "data/a.csv": "a", "data/b.csv": "b", "data/c.txt": "c", "live/prod/prod.tfvars": "", "live/dev/prod.tfvars": "",
		"modules/app/main.tf": call("../tags"), "modules/app/provider.tf": "", "modules/app/.hidden": "", "modules/app/docs/a.txt": "",
		"modules/tags/main.tf": "", "modules/spare/main.tf": "", unitDir + "/own.tf": "", unitDir + "/.env": "", unitDir + "/sub/b.txt": "",
	}}
	parent := pick(e, unitFolders[:4]...)
	e.files[path.Join(parent, "root.hcl")] = fmt.Sprintf(`locals {
  v = %s
}
inputs = { parent = local.v, both = { a = [1] }, key = "${path_relative_to_include()}/${path_relative_from_include()}/${get_path_from_repo_root()}" }
generate "provider" {
  path      = "provider.tf"
  if_exists = %q
  contents  = "locals {\na=1\n}"
}
`, e.read(parent, unitDir, 0), pick(e, "overwrite", "skip"))
	e.files[unitDir+"/terragrunt.hcl"] = fmt.Sprintf(`include "root" {
  path           = find_in_parent_folders("root.hcl")
  expose         = true
  merge_strategy = %q
}
terraform {
  source = %q
  %s
  extra_arguments "vars" {
    commands           = ["plan"]
    optional_var_files = ["${get_terragrunt_dir()}/../../prod.tfvars"]
  }
}
inputs = { own = %s, exposed = include.root.locals.v, both = { a = [2], b = "$${x}" } }
`, pick(e, "shallow", "deep", "no_merge"), pick(e, "../../../../modules//app", "../../../..//modules/app", "${get_repo_root()}/modules//app"),
		pick(e, "", `include_in_copy = [".env"]`, `exclude_from_copy = ["sub"]`), e.read(unitDir, unitDir, 0))
	return e.files
}

// openedBy lists the files under a folder that are opened while do runs.
func openedBy(top string, do func()) (opened []string) {
	watcher := must(unix.InotifyInit1(unix.IN_NONBLOCK))
	defer unix.Close(watcher) //nolint:errcheck // It was only read.
	dirs := map[uint32]string{}
	must(0, fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		} else if entry.IsDir() {
			dirs[uint32(must(unix.InotifyAddWatch(watcher, filepath.Join(top, name), unix.IN_OPEN)))] = name
		}
		return err
	}))
	do()
	events := make([]byte, 1<<22)
	for events = events[:must(unix.Read(watcher, events))]; len(events) > 0; {
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		if binary.NativeEndian.Uint32(events[4:])&unix.IN_ISDIR == 0 {
			opened = append(opened, path.Join(dirs[binary.NativeEndian.Uint32(events)], strings.TrimRight(string(events[unix.SizeofInotifyEvent:end]), "\x00")))
		}
		events = events[end:]
	}
	return slices.Compact(slices.Sorted(slices.Values(opened)))
}

// engineThatReports stands in for the engine. It keeps what Terragrunt gives a plan.
const engineThatReports = `#!/bin/sh
[ "$1" = plan ] || { echo "Terraform v1.11.0"; exit; }
cp -r . "$OUT/module"
env -0 >"$OUT/env"
`

func TestUnitsAgainstTheRealTerragrunt(t *testing.T) {
	program := testenv.Tool(t, "terragrunt")
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			all, c, out := newEstate(seed), gittest.New(t), t.TempDir()
			base := c.Commit(all)
			must(0, os.WriteFile(out+"/engine", []byte(engineThatReports), 0o700))
			terragrunt := func(args ...string) {
				cmd := exec.Command(program, append([]string{args[0], "--tf-path", out + "/engine", "--download-dir", out + "/cache"}, args[1:]...)...)
				cmd.Dir, cmd.Env = filepath.Join(c.Dir, unitDir), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + out, "OUT=" + out, "STAGE=prod", "AWS_EC2_METADATA_DISABLED=true"}
				if printed, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s\n%s", err, printed, all[unitDir+"/terragrunt.hcl"])
				}
			}
			opened := openedBy(c.Dir, func() { terragrunt("render", "--json") })
			terragrunt("run", "--no-auto-init", "--", "plan")
			ws := &registry.Workspace{Name: "app", Repo: repo, Dir: unitDir, Engine: registry.Terraform, Terragrunt: true, Env: map[string]string{"STAGE": "prod"}}
			compareRoot(t, c.Dir, out, ws)

			changed := maps.Clone(all)
			for name := range changed {
				changed[name] += "\n"
			}
			head, clone := c.Commit(changed), must(git.Open(t.Context(), c.Dir))
			defer clone.Close()
			analysis := affected.New(clone, &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{"app": ws}}, repo)
			inputs := must(analysis.Differing(t.Context(), head, base, ws))
			for name := range all {
				// Terragrunt only looks for top, and try() may stop before an expression that rpp follows.
				isInput := slices.Contains(opened, name) || strings.HasPrefix(name, unitDir) || strings.HasPrefix(name, "modules/app") || name == "modules/tags/main.tf" || name == "live/prod/prod.tfvars"
				if slices.Contains(inputs, name) != isInput && name != "top" {
					t.Errorf("%s: is an input: %v. Terragrunt opened %v", name, !isInput, opened)
				}
			}
			if must(analysis.Inputs(t.Context(), base, ws)).WholeTree {
				t.Error("every file counts")
			}
		})
	}
}

// compareRoot holds rpp's root to the files and the inputs that Terragrunt gave the engine.
func compareRoot(t *testing.T, top, out string, ws *registry.Workspace) {
	root := tgcode.Lay(os.DirFS(top), tgcode.Read(os.DirFS(top), ws, top))
	contents := func(fsys fs.FS, dir string) map[string]string {
		found := map[string]string{}
		must(0, fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".terragrunt-") {
				found[strings.TrimPrefix(name, dir)] = string(must(fs.ReadFile(fsys, name)))
			}
			return err
		}))
		return found
	}
	if ours, theirs := contents(root.View(os.DirFS(top)), root.Dir), contents(os.DirFS(out), "module"); !maps.Equal(ours, theirs) {
		t.Errorf("rpp lays out\n%q\nand Terragrunt\n%q", ours, theirs)
	}
	given := map[string]string{}
	for pair := range strings.SplitSeq(string(must(os.ReadFile(out+"/env"))), "\x00") {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "TF_VAR_") {
			given[name] = value
		}
	}
	// rpp works out no file's hash.
	if !maps.EqualFunc(root.Env, given, func(ours, theirs string) bool { return ours == theirs || ours == "\x00" && theirs == "hashed" }) {
		t.Errorf("rpp gives\n%q\nand Terragrunt\n%q", root.Env, given)
	}
}

// Package tgcode reads a Terragrunt unit without running anything, and turns a unit into a plain root module.
//
// Read gives as much of a unit as can be known from its files, with every path and program that they name. The real
// Terragrunt later says the rest, through Unit.Rendered. From either, Lay gives a Root, on which every check and the
// engine work as on any other.
package tgcode

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Name names the findings about a unit's own files.
const Name = "terragrunt"

// Unit is what a unit's files say.
type Unit struct {
	Workspace *registry.Workspace
	// Top is the repository's absolute path, as the unit's values have it.
	Top string
	// Paths are those that Terragrunt reads or looks for, its dependencies' aside.
	Paths []Path
	// Commands are the calls of run_cmd.
	Commands     []Command
	Dependencies []*Dependency
	// Env has each variable that get_env asks for.
	Env map[string]EnvUse
	// MissingFiles has the files of data that are read, and that the repository lacks.
	MissingFiles []string
	// NeedsSession says that Terragrunt needs credentials, a secret or an output to tell the unit's state or code.
	NeedsSession bool
	Problems     diag.List

	// config has the shape that `terragrunt render --json` prints.
	config cty.Value
	// bodies are those of the included files and then the unit's, so that the last wins.
	bodies []*hclsyntax.Body
	// inputParts are the files' inputs and what merge() was given. Where the whole is unknown, they still name paths.
	inputParts []cty.Value
}

// Path is a file or a folder, which need not exist. Its links are not followed.
type Path struct {
	// Name starts at the top of the repository. It is empty if nothing is known of it.
	Name string
	// Glob, if set, chooses among the files under Name.
	Glob string
	At   diag.Place
}

// Command is a program that Terragrunt would run.
type Command struct {
	What string
	At   hcl.Range
	// Words are its start, as far as that is known. A path in the repository starts with "./", at its top.
	Words []string
}

// EnvUse is the first call of get_env for a variable.
type EnvUse struct {
	At diag.Place
	// Missing says that the unit fails for want of it.
	Missing, HasDefault bool
	// Default is empty if it is not known.
	Default string
}

// TopOf gives a path for a repository that is not on disk. Its last part is the repository's name, which units use.
func TopOf(repo registry.Repo) string { return "/rpp-checkout/" + FolderOf(repo) }

// FolderOf is the name that git gives a clone.
func FolderOf(repo registry.Repo) string {
	if name := repo.Name(); fs.ValidPath(name) && name != "." {
		return name
	}
	return "repository"
}

// Read reads a workspace's unit as if the repository lay at top. What is wrong or not supported is in its Problems.
func Read(fsys fs.FS, workspace *registry.Workspace, top string) *Unit {
	return read(&reader{fsys: fsys, dir: workspace.Dir}, workspace, top)
}

func read(r *reader, workspace *registry.Workspace, top string) *Unit {
	u := &Unit{Workspace: workspace, Top: top, Env: map[string]EnvUse{}}
	r.Unit, r.budget, r.configs, r.looked = u, workBudget, map[string]cty.Value{}, map[Path]bool{}
	dir := r.dir
	name := path.Join(dir, tfcode.UnitFile)
	if cache := path.Join(dir, CacheDir); r.stat(cache) != nil {
		u.refuse(diag.Place{File: cache}, "Remove it with `git rm -r --cached`, and add it to .gitignore.", "Terragrunt's cache is committed")
	}
	c := r.evaluate(r.open(name, diag.Place{File: name}))
	u.config = c.merged()
	for _, s := range c.scopes {
		u.bodies = append(u.bodies, s.file.body)
	}
	if u.Problems = append(u.Problems, u.unsupported()...); r.budget < 0 {
		u.refuse(u.place(), "Split the unit, or simplify its locals.", "the unit takes more work to read than rpp allows")
	}
	return u
}

// Rendered gives the unit as the real Terragrunt printed it, with its paths moved to another top.
func (u *Unit) Rendered(document []byte, top string) (*Unit, error) {
	var config ctyjson.SimpleJSONValue
	if err := config.UnmarshalJSON(document); err != nil {
		return nil, err
	}
	exact := *u
	exact.Top, exact.Problems, exact.inputParts = top, nil, nil
	exact.config = eachText(config.Value, func(text string) string { return strings.ReplaceAll(text, u.Top, top) })
	exact.Problems = exact.unsupported()
	return &exact, nil
}

// InheritedCommands lists the calls of run_cmd in the files of the unit's dependencies, and of theirs.
func (u *Unit) InheritedCommands(fsys fs.FS) (commands []Command) {
	open, seen := slices.Clone(u.Dependencies), map[string]bool{u.Workspace.Dir: true}
	for i := 0; i < len(open) && len(seen) <= maxFiles; i++ {
		if dir := open[i].Dir; !seen[dir] && dir != "" {
			seen[dir] = true
			other := read(&reader{fsys: fsys, dir: dir}, u.Workspace, u.Top)
			for _, command := range other.Commands {
				command.What += ", which the dependency in " + dir + " calls,"
				if !slices.ContainsFunc(slices.Concat(u.Commands, commands), func(c Command) bool { return c.At == command.At && slices.Equal(c.Words, command.Words) }) {
					commands = append(commands, command)
				}
			}
			open = append(open, other.Dependencies...)
		}
	}
	return commands
}

func (u *Unit) refuse(at diag.Place, fix, format string, args ...any) {
	u.Problems = append(u.Problems, diag.Errorf(at, format, args...).WithFix("%s", fix))
}

// inRepo gives a path's name in the repository, from a folder there.
func (u *Unit) inRepo(dir, name string) (_ string, inside bool) {
	if strings.HasPrefix(name, "~") {
		return "", false
	}
	if !path.IsAbs(name) {
		name = path.Join(u.Top, dir, name)
	}
	rest, inside := strings.CutPrefix(path.Clean(name)+"/", u.Top+"/")
	return path.Clean(rest), inside
}

// command names a program as allow.programs does.
func (u *Unit) command(what string, at hcl.Range, words []string) Command {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, u.Top, ".")
	}
	return Command{What: what, At: at, Words: words}
}

// IsUnit reports whether a folder's terragrunt.hcl is run itself, and is not only there for others to include.
func IsUnit(fsys fs.FS, dir string) bool {
	entries, _ := fs.ReadDir(fsys, dir) // What cannot be listed is no unit.
	if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.TrimSuffix(entry.Name(), ".json") == tfcode.UnitFile }) {
		return false
	}
	name := path.Join(dir, tfcode.UnitFile)
	src, _ := tfcode.ReadFile(fsys, name)
	if slices.ContainsFunc(parse(name, src).body.Blocks, func(block *hclsyntax.Block) bool { return block.Type == "include" }) {
		return true
	}
	hasOthers := false
	_ = fs.WalkDir(fsys, dir, func(other string, entry fs.DirEntry, err error) error {
		if hasOthers = err == nil && other != name && entry.Name() == tfcode.UnitFile; hasOthers {
			return fs.SkipAll
		}
		return nil
	})
	return !hasOthers
}

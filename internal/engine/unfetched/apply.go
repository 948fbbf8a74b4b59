package unfetched

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/tfcode"
)

var (
	// pathArgument matches the arguments in which even a bare word is a path.
	pathArgument = regexp.MustCompile(`(^|_)(source|file|filename|path|dir|directory|chart|context|script)s?$`)
	// folderArgument matches those whose folder is read whole.
	folderArgument = regexp.MustCompile(`^(source|source_dir|source_directory|source_path|chart|context)$`)
	// nameArgument matches those that can look like a path and name something else, such as an object in S3.
	nameArgument = regexp.MustCompile(`(^|_)(key|name|prefix|description|excludes)$`)
	// pathVariable matches the ways in which a command says where its code lies.
	pathVariable = regexp.MustCompile(`\$\{\s*(?:abspath\()?path\.(module|root|cwd)\)?\s*\}`)
)

// maxScriptSize keeps a program that a command names from being read as a script.
const maxScriptSize = 256 << 10

// CheckApply refuses a plan whose apply would open a pointer or a submodule.
func (f *Files) CheckApply(plan planfile.Plan, changes []planfile.Change) error {
	if name := f.usedAtApply(plan, changes); name != "" {
		return f.refusal(name)
	}
	return nil
}

// usedAtApply gives something unfetched that the changes or their provisioners name, which only the apply would open.
func (f *Files) usedAtApply(plan planfile.Plan, changes []planfile.Change) string {
	if len(f.pointers)+len(f.submodules) == 0 {
		return ""
	}
	changing := map[string]map[string]bool{}
	for _, change := range changes {
		if name := f.namedByValues(change); name != "" {
			return name
		}
		module, block := change.Block()
		if changing[module] == nil {
			changing[module] = map[string]bool{}
		}
		changing[module][block] = true
	}
	for _, module := range plan.Modules() {
		if name := f.namedByProvisioners(module.Dir, changing[module.Key]); name != "" {
			return name
		}
	}
	return ""
}

func (f *Files) namedByValues(change planfile.Change) (name string) {
	var inFolder string
	var excludes bool
	change.EachString(func(attribute, value string) {
		excludes = excludes || attribute == "excludes"
		if value == "" || strings.Contains(value, "\n") {
			return
		}
		if pathArgument.MatchString(attribute) || strings.Contains(value, "/") && !nameArgument.MatchString(attribute) {
			name = cmp.Or(name, f.unfetchedAt(value))
		}
		if folderArgument.MatchString(attribute) {
			inFolder = cmp.Or(inFolder, f.unfetchedUnder(value))
		}
	})
	if excludes {
		return name
	}
	return cmp.Or(name, inFolder)
}

// resolve follows the links in a path that the code wrote, as far as they lead.
func (f *Files) resolve(file string) (name string, links []string) {
	name = f.Locate(file)
	if !fs.ValidPath(name) {
		return name, nil
	}
	resolved, links, _ := tfcode.Resolve(f.Code(), name)
	return cmp.Or(resolved, name), links
}

// unfetchedAt gives the pointer or the submodule that a path leads to or through.
func (f *Files) unfetchedAt(file string) string {
	if len(f.pointers)+len(f.submodules) == 0 {
		return ""
	}
	name, links := f.resolve(file)
	for _, submodule := range f.submodules {
		if layout.Within(name, submodule) || slices.Contains(links, submodule) {
			return submodule
		}
	}
	if slices.Contains(f.pointers, name) {
		return name
	}
	return ""
}

func (f *Files) unfetchedUnder(folder string) string {
	dir, _ := f.resolve(folder)
	for _, name := range slices.Concat(f.submodules, f.pointers) {
		if dir == "." || layout.Within(name, dir) {
			return name
		}
	}
	return ""
}

// namedByProvisioners reads the code, since a plan holds no provisioner's values.
func (f *Files) namedByProvisioners(dir string, changing map[string]bool) string {
	if len(changing) == 0 {
		return ""
	}
	module, _ := tfcode.LoadModule(f.Code(), f.InRepo(dir), f.engine)
	for _, file := range module.Files {
		for _, resource := range file.Blocks.OfType("resource") {
			if !changing[strings.Join(resource.Labels, ".")] {
				continue
			}
			for _, provisioner := range tfcode.Provisioners(resource) {
				if name := f.namedByCommand(commandText(provisioner, f.sourceOf(module), dir)); name != "" {
					return name
				}
			}
		}
	}
	return ""
}

// sourceOf gives a function that writes out an expression, and after it the locals and defaults that it refers to.
func (f *Files) sourceOf(module *tfcode.Module) func(hcl.Expression) string {
	seen := map[hcl.Range]bool{}
	var write func(hcl.Expression) string
	write = func(expr hcl.Expression) string {
		if expr == nil || seen[expr.Range()] {
			return ""
		}
		seen[expr.Range()] = true
		source, _ := fs.ReadFile(f.Code(), expr.Range().Filename)
		text := string(expr.Range().SliceBytes(source))
		for _, reference := range expr.Variables() {
			step, _ := reference[min(1, len(reference)-1)].(hcl.TraverseAttr)
			if local := module.Locals[step.Name]; local != nil && reference.RootName() == "local" {
				text += "\n" + write(local.Expr)
			} else if variable := module.Variables[step.Name]; variable != nil && reference.RootName() == "var" {
				text += "\n" + write(variable.Default)
			}
		}
		return text
	}
	return write
}

// commandText gives a provisioner's arguments as they are written, with the module's folder filled in.
func commandText(provisioner *hcl.Block, sourceOf func(hcl.Expression) string, dir string) string {
	// A connection block is an error here, and the arguments come all the same.
	arguments, _ := provisioner.Body.JustAttributes()
	var texts []string
	for name, argument := range arguments {
		switch name {
		case "destination", "inline":
			// These two speak of another machine.
		case "working_dir":
			texts = append(texts, "cd "+sourceOf(argument.Expr))
		default:
			texts = append(texts, sourceOf(argument.Expr))
		}
	}
	slices.Sort(texts)
	return pathVariable.ReplaceAllStringFunc(strings.ReplaceAll(strings.Join(texts, "\n"), `\"`, `"`), func(variable string) string {
		if strings.Contains(variable, "module") {
			return filepath.ToSlash(dir)
		}
		return "."
	})
}

// namedByCommand looks at a command's words, and at those of the scripts that it names.
func (f *Files) namedByCommand(command string) string {
	all := layout.Words(command)
	for _, word := range layout.Words(command) {
		name, _ := f.resolve(word)
		if info, err := fs.Stat(f.Code(), name); err == nil && info.Mode().IsRegular() && info.Size() <= maxScriptSize {
			script, _ := fs.ReadFile(f.Code(), name)
			if path.Ext(name) == ".sh" || strings.HasPrefix(string(script), "#!") {
				all = append(all, layout.Words(scriptComment.ReplaceAllString(string(script), ""))...)
			}
		}
	}
	folders := []string{"."}
	for i, word := range all {
		if i > 0 && all[i-1] == "cd" && !slices.Contains(folders, word) {
			folders = append(folders, word)
		}
	}
	for _, word := range all {
		// A bare word that happens to be a submodule's name is most often only a word.
		if !strings.ContainsAny(word, "./") {
			continue
		}
		for _, folder := range folders {
			file := word
			if !filepath.IsAbs(word) {
				file = filepath.Join(folder, word)
			}
			if name := cmp.Or(f.unfetchedAt(file), f.pointerMatching(file)); name != "" {
				return name
			}
		}
	}
	return ""
}

// pointerMatching gives a pointer that a shell's pattern would pick.
func (f *Files) pointerMatching(pattern string) string {
	if !strings.Contains(pattern, "*") {
		return ""
	}
	pattern = f.Locate(pattern)
	for _, name := range f.pointers {
		if matches, _ := path.Match(pattern, name); matches {
			return name
		}
	}
	return ""
}

var scriptComment = regexp.MustCompile(`(?m)^\s*#.*$`)

package engine

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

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

// usedAtApply gives something unfetched that the changes or their provisioners name, which only the apply would open.
func (s *Session) usedAtApply(archive *zip.Reader, changes []plannedChange) string {
	if len(s.unfetched.pointers)+len(s.unfetched.submodules) == 0 {
		return ""
	}
	changing := map[string]map[string]bool{}
	for _, change := range changes {
		if name := s.namedByValues(change); name != "" {
			return name
		}
		module, block := change.block()
		if changing[module] == nil {
			changing[module] = map[string]bool{}
		}
		changing[module][block] = true
	}
	var modules []embeddedModule
	// CheckEmbedded refuses a plan without this list.
	_ = json.Unmarshal(planEntry(archive, "tfconfig/modules.json"), &modules)
	for _, module := range modules {
		if name := s.namedByProvisioners(module.Dir, changing[module.Key]); name != "" {
			return name
		}
	}
	return ""
}

func (s *Session) namedByValues(change plannedChange) (name string) {
	var inFolder string
	var excludes bool
	change.eachString(func(attribute, value string) {
		excludes = excludes || attribute == "excludes"
		if value == "" || strings.Contains(value, "\n") {
			return
		}
		if pathArgument.MatchString(attribute) || strings.Contains(value, "/") && !nameArgument.MatchString(attribute) {
			name = cmp.Or(name, s.unfetchedAt(value))
		}
		if folderArgument.MatchString(attribute) {
			inFolder = cmp.Or(inFolder, s.unfetchedUnder(value))
		}
	})
	if excludes {
		return name
	}
	return cmp.Or(name, inFolder)
}

// resolve follows the links in a path of the code's, as far as they lead.
func (s *Session) resolve(file string) (name string, links []string) {
	name = s.locate(file)
	if !fs.ValidPath(name) {
		return name, nil
	}
	resolved, links, _ := tfcode.Resolve(s.Code(), name)
	return cmp.Or(resolved, name), links
}

// unfetchedAt gives the pointer or the submodule that a path leads to or through.
func (s *Session) unfetchedAt(file string) string {
	if len(s.unfetched.pointers)+len(s.unfetched.submodules) == 0 {
		return ""
	}
	name, links := s.resolve(file)
	for _, submodule := range s.unfetched.submodules {
		if within(name, submodule) || slices.Contains(links, submodule) {
			return submodule
		}
	}
	if slices.Contains(s.unfetched.pointers, name) {
		return name
	}
	return ""
}

func (s *Session) unfetchedUnder(folder string) string {
	dir, _ := s.resolve(folder)
	for _, name := range slices.Concat(s.unfetched.submodules, s.unfetched.pointers) {
		if dir == "." || within(name, dir) {
			return name
		}
	}
	return ""
}

// namedByProvisioners reads the code, since a plan holds no provisioner's values.
func (s *Session) namedByProvisioners(dir string, changing map[string]bool) string {
	if len(changing) == 0 {
		return ""
	}
	module, _ := tfcode.LoadModule(s.Code(), s.inRepo(dir), s.workspace.Engine)
	schema := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "provisioner", LabelNames: []string{"type"}}}}
	for _, file := range module.Files {
		for _, resource := range file.Blocks.OfType("resource") {
			if !changing[strings.Join(resource.Labels, ".")] {
				continue
			}
			content, _, _ := resource.Body.PartialContent(schema)
			for _, provisioner := range content.Blocks {
				if name := s.namedByCommand(commandText(provisioner, s.sourceOf(module), dir)); name != "" {
					return name
				}
			}
		}
	}
	return ""
}

// sourceOf gives a function that writes out an expression, and after it the locals and defaults that it refers to.
func (s *Session) sourceOf(module *tfcode.Module) func(hcl.Expression) string {
	seen := map[hcl.Range]bool{}
	var write func(hcl.Expression) string
	write = func(expr hcl.Expression) string {
		if expr == nil || seen[expr.Range()] {
			return ""
		}
		seen[expr.Range()] = true
		source, _ := fs.ReadFile(s.Code(), expr.Range().Filename)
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
func (s *Session) namedByCommand(command string) string {
	all := words(command)
	for _, word := range words(command) {
		name, _ := s.resolve(word)
		if info, err := fs.Stat(s.Code(), name); err == nil && info.Mode().IsRegular() && info.Size() <= maxScriptSize {
			script, _ := fs.ReadFile(s.Code(), name)
			if path.Ext(name) == ".sh" || strings.HasPrefix(string(script), "#!") {
				all = append(all, words(scriptComment.ReplaceAllString(string(script), ""))...)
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
			if name := cmp.Or(s.unfetchedAt(file), s.pointerMatching(file)); name != "" {
				return name
			}
		}
	}
	return ""
}

// pointerMatching gives a pointer that a shell's pattern would pick.
func (s *Session) pointerMatching(pattern string) string {
	if !strings.Contains(pattern, "*") {
		return ""
	}
	pattern = s.locate(pattern)
	for _, name := range s.unfetched.pointers {
		if matches, _ := path.Match(pattern, name); matches {
			return name
		}
	}
	return ""
}

var scriptComment = regexp.MustCompile(`(?m)^\s*#.*$`)

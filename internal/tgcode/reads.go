package tgcode

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

func (r *reader) look(at Path) {
	key := at
	if at.Name != "" {
		key.At = diag.Place{}
	}
	if !r.looked[key] {
		r.looked[key], r.Paths = true, append(r.Paths, at)
	}
}

func (r *reader) stat(name string) fs.FileInfo {
	resolved, _, err := tfcode.Resolve(r.fsys, name)
	if err != nil {
		return nil
	}
	info, _ := fs.Lstat(r.fsys, resolved)
	return info
}

func (r *reader) isFile(name string) bool {
	info := r.stat(name)
	return info != nil && !info.IsDir()
}

func (r *reader) isSecret(name string) bool { return r.Workspace.IsSecretFile(name) }

// exists notes the path too, since a file that appears there changes the unit.
func (r *reader) exists(name string, at diag.Place) bool {
	r.look(Path{Name: name, At: at})
	return r.isSecret(name) || r.stat(name) != nil
}

// locate refuses a path that leaves the repository.
func (r *reader) locate(dir, written string, at diag.Place, what string) (name string, inside bool) {
	name, inside = r.inRepo(dir, written)
	if inside {
		_, _, err := tfcode.Resolve(r.fsys, name)
		inside = !errors.Is(err, tfcode.ErrOutside) && !errors.Is(err, tfcode.ErrAbsoluteLink)
	}
	if !inside {
		r.refuse(at, "Commit the file, or pass its content through the registry's env or secrets. A plan sees only the repository.",
			"%s reads %.200q, which is outside the repository", what, strings.ReplaceAll(written, r.Top, "."))
	}
	return name, inside
}

// pathOf gives the path in a function's first argument. Of one that is not known whole, it notes what is.
func (r *reader) pathOf(function, dir string, at diag.Place, args []cty.Value) (name string, known bool) {
	value := append(args, cty.DynamicVal)[0]
	if written, known := text(value); known {
		return r.locate(dir, written, at, function+"()")
	}
	start := ""
	if value.Type() == cty.String {
		start, _ = path.Split(value.Range().StringPrefix())
	}
	if name, inside := r.inRepo(dir, start); inside && start != "" {
		r.look(Path{Name: name, Glob: "**", At: at})
	} else {
		r.look(Path{At: at})
	}
	return "", false
}

func cannotRead(at diag.Place, name string, err error) diag.Diagnostic {
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("it does not exist")
	}
	return diag.Errorf(at, "cannot read %s: %v", name, err).WithFix("Commit it, or correct the path that names it.")
}

const secretFileFix = "Commit it, or correct the path. If it holds secrets, ask the platform team for it under secret_files."

// content reads a file of data.
func (r *reader) content(function, dir string, at diag.Place, args []cty.Value) (name string, content []byte, known bool, err error) {
	if name, known = r.pathOf(function, dir, at, args); !known {
		return "", nil, false, nil
	}
	if r.look(Path{Name: name, At: at}); r.isSecret(name) {
		r.NeedsSession = true
		return name, nil, false, nil
	}
	content, err = tfcode.ReadFile(r.fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return name, nil, false, failure{Diagnostic: cannotRead(at, name, err).WithFix(secretFileFix), file: name}
	case strings.HasPrefix(string(content), "version https://git-lfs"):
		r.refuse(at, "Commit its content.", "%s is kept in Git LFS, which rpp does not fetch", name)
	}
	r.budget -= len(content)
	return name, content, err == nil, nil
}

// fileFunction is one of Terraform's that takes a path, which starts at the folder of the file that calls it.
func (s *scope) fileFunction(function string, at diag.Place, args []cty.Value) (_ cty.Value, isOne bool, err error) {
	dir := path.Dir(s.file.name)
	switch function {
	case "abspath":
		if written, known := text(append(args, cty.DynamicVal)[0]); known && path.IsAbs(written) {
			return cty.StringVal(path.Clean(written)), true, nil
		} else if known {
			return cty.StringVal(path.Join(s.Top, s.dir, written)), true, nil
		}
	case "fileexists":
		if name, known := s.pathOf(function, dir, at, args); known {
			return cty.BoolVal(s.exists(name, at)), true, nil
		}
	case "fileset":
		return s.fileSet(dir, at, args), true, nil
	case "file", "templatefile", "filebase64", "filebase64sha256", "filebase64sha512", "filemd5", "filesha1", "filesha256", "filesha512":
		name, content, known, err := s.content(function, dir, at, args)
		if known && function == "file" {
			return cty.StringVal(string(content)), true, nil
		} else if known && function == "templatefile" && len(args) == 2 && !s.inTemplate {
			value, err := s.template(name, content, args[1])
			return value, true, err
		}
		return cty.UnknownVal(cty.String), true, err
	default:
		return cty.NilVal, false, nil
	}
	return cty.DynamicVal, true, nil
}

func (s *scope) template(name string, content []byte, variables cty.Value) (cty.Value, error) {
	expr, parses := tfcode.ParseTemplate(name, content)
	if !parses {
		return cty.DynamicVal, nil
	}
	inner := s.newScope(s.config, s.file, s.included)
	inner.inTemplate, inner.names["local"] = true, cty.DynamicVal
	maps.Copy(inner.names, fields(variables))
	value, problems := inner.evaluate(prepare(expr))
	return value, problemsAsError(problems)
}

func (s *scope) fileSet(dir string, at diag.Place, args []cty.Value) cty.Value {
	name, known := s.pathOf("fileset", dir, at, args)
	if !known || len(args) != 2 {
		return cty.DynamicVal
	}
	pattern, known := text(args[1])
	base, rest := doublestar.SplitPattern(path.Clean(cmp.Or(pattern, "**")))
	under, inside := s.locate(name, "./"+base, at, "fileset()")
	if !inside {
		return cty.DynamicVal
	}
	s.look(Path{Name: under, Glob: rest, At: at})
	resolved, _, _ := tfcode.Resolve(s.fsys, under)
	var found []cty.Value
	_ = fs.WalkDir(s.fsys, resolved, func(file string, entry fs.DirEntry, err error) error { // What cannot be listed has no files.
		if s.budget -= callCost; err != nil || entry.IsDir() {
			return nil
		}
		relative := strings.TrimPrefix(file, resolved+"/")
		if known = known && entry.Type().IsRegular(); doublestar.MatchUnvalidated(rest, relative) {
			found = append(found, cty.StringVal(path.Join(base, relative)))
		}
		return nil
	})
	switch {
	case !known:
		return cty.DynamicVal
	case len(found) == 0:
		return cty.SetValEmpty(cty.String)
	}
	return cty.SetVal(found)
}

// mark is a unit's own word that it depends on some files.
func (s *scope) mark(function string, at diag.Place, args []cty.Value) cty.Value {
	name, known := s.pathOf(function, path.Dir(s.config.name), at, args)
	if known && function == "mark_as_read" {
		s.look(Path{Name: name, At: at})
		return args[0]
	} else if known {
		base, pattern := doublestar.SplitPattern(name)
		s.look(Path{Name: base, Glob: pattern, At: at})
	}
	return cty.DynamicVal
}

func (s *scope) findAbove(at diag.Place, wanted string, fallback []cty.Value) (cty.Value, error) {
	wanted, likeliest, nearest := cmp.Or(wanted, tfcode.UnitFile), "", ""
	for dir := path.Dir(s.config.name); dir != "."; {
		dir = path.Dir(dir)
		name, inside := s.inRepo(dir, "./"+wanted)
		if !inside {
			break
		}
		if s.exists(name, at) {
			return cty.StringVal(path.Join(s.Top, name)), nil
		}
		if nearest = cmp.Or(nearest, name); likeliest == "" && s.stat(path.Dir(name)) != nil {
			likeliest = name
		}
	}
	if len(fallback) > 0 {
		return fallback[0], nil
	}
	missing := failure{Diagnostic: diag.Errorf(at, "no folder above %s has %.200q", path.Dir(s.config.name), wanted).WithFix("Commit it, or correct its name.")}
	if path.Ext(wanted) != ".hcl" {
		missing.Fix, missing.file = secretFileFix, cmp.Or(likeliest, nearest)
	}
	return cty.DynamicVal, missing
}

func (s *scope) readConfig(at diag.Place, args []cty.Value) (cty.Value, error) {
	name, known := s.configPath(append(args, cty.DynamicVal)[0], at, "read_terragrunt_config()")
	if !known {
		return cty.DynamicVal, nil
	}
	if info := s.stat(name); info != nil && info.IsDir() {
		name = path.Join(name, tfcode.UnitFile)
	}
	switch exists := s.exists(name, at); {
	case s.isSecret(name):
		s.refuse(at, "Keep only data there, and read it with read_tfvars_file() or file().", "%s is under secret_files, so rpp cannot check what it would run", name)
		return cty.DynamicVal, nil
	case !exists && len(args) > 1:
		return args[1], nil
	case !exists:
		return cty.DynamicVal, failure{Diagnostic: cannotRead(at, name, fs.ErrNotExist)}
	}
	if _, seen := s.configs[name]; !seen {
		s.configs[name] = cty.DynamicVal
		if s.depth++; s.depth > maxDepth || len(s.configs) > maxFiles {
			s.budget = -1
		} else {
			s.configs[name] = s.readOther(s.open(name, at))
		}
		s.depth--
	}
	return s.configs[name], nil
}

// readVariables gives a var file as JSON. Its path starts at the configuration's folder.
func (s *scope) readVariables(at diag.Place, args []cty.Value) (cty.Value, error) {
	name, content, known, err := s.content("read_tfvars_file", path.Dir(s.config.name), at, args)
	if known && strings.HasSuffix(name, "json") {
		return cty.StringVal(string(content)), nil
	}
	if document, unknown := (ctyjson.SimpleJSONValue{Value: variablesIn(name, content)}).MarshalJSON(); known && unknown == nil {
		return cty.StringVal(string(document)), nil
	}
	return cty.UnknownVal(cty.String), err
}

func variablesIn(name string, content []byte) cty.Value {
	body, problems := tfcode.ParseSettings(name, content)
	if problems.HasErrors() {
		return cty.DynamicVal
	}
	values := map[string]cty.Value{}
	attributes, _, _ := tfcode.Contents(body)
	for name, attribute := range attributes {
		values[name], _ = tfcode.Literal(attribute.Expr)
	}
	return cty.ObjectVal(values)
}

// ValuesIn gives each text and number of a secret file that is a var file, JSON or YAML, so that it can be masked.
func ValuesIn(name, content string) (values []string) {
	document := variablesIn(name, []byte(content))
	if !document.IsWhollyKnown() {
		document = bounded(tfcode.Decode(content), maxValueSize)
	}
	for _, part := range cty.DeepValues(document) {
		if value, _ := text(part); value != "" && part.Type() != cty.Bool {
			values = append(values, value)
		}
	}
	return values
}

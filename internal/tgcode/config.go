package tgcode

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// reader is the reading of one unit.
type reader struct {
	*Unit
	fsys fs.FS
	// dir is the unit's folder.
	dir           string
	budget, depth int
	// skims passes over a remote_state that can read no file.
	skims bool
	// configs holds what read_terragrunt_config has given, by file.
	configs map[string]cty.Value
	// looked holds what has been noted in Paths.
	looked map[Path]bool
}

// config is a file with those that it includes.
type config struct {
	name     string
	includes []*include
	// scopes are those of the included files, and then the file's own.
	scopes []*scope
	own    cty.Value
}

type include struct {
	label, name, strategy string
	exposed               bool
	value                 cty.Value
}

// StackFile describes units that Terragrunt generates.
const StackFile = "terragrunt.stack.hcl"

// NoStacks refuses a file of a stack.
func NoStacks(name string) diag.Diagnostic {
	return diag.Errorf(diag.Place{File: name}, "rpp does not support Terragrunt's stacks").
		WithFix("Write each unit out in a folder of its own, with its values in terragrunt.hcl.")
}

// besideEach are the files that Terragrunt would take up by itself, from the folder of any that it reads.
var besideEach = []string{StackFile, "terragrunt.values.hcl", "terragrunt.autoinclude.hcl"}

// open gives an empty file for one that cannot be read.
func (r *reader) open(name string, at diag.Place) *file {
	dir := path.Dir(name)
	for _, other := range besideEach {
		if (other != StackFile || dir == r.dir || other == path.Base(name)) && r.stat(path.Join(dir, other)) != nil {
			r.Problems = append(r.Problems, NoStacks(path.Join(dir, other)))
		}
	}
	if path.Base(name) == tfcode.UnitFile && r.stat(name+".json") != nil {
		name += ".json"
	}
	r.look(Path{Name: name, At: at})
	src, err := tfcode.ReadFile(r.fsys, name)
	if err != nil {
		r.Problems = append(r.Problems, cannotRead(at, name, err))
	}
	var f *file
	if ahead, has := r.fsys.(ParsedFS); has && err == nil {
		f = ahead.Parsed(name).file
	}
	if f == nil {
		f = parsed(name, src, dir != r.dir)
	}
	r.Problems = append(r.Problems, f.problems...)
	return f
}

func (r *reader) newScope(c *config, f *file, included *include) *scope {
	return &scope{reader: r, config: c, file: f, included: included, names: map[string]cty.Value{}, locals: map[string]sized{}}
}

// readOther gives a file as read_terragrunt_config does.
func (r *reader) readOther(f *file) cty.Value {
	if known := f.data.Load(); known != nil {
		return *known
	}
	c := r.evaluate(f)
	value := asRead(c.merged())
	if f.isData() && r.budget >= 0 && c.own.IsWhollyKnown() {
		f.data.Store(&value)
	}
	return value
}

func (r *reader) evaluate(f *file) *config {
	c := &config{name: f.name}
	own := r.newScope(c, f, nil)
	// An include's path is read before the locals.
	early := r.newScope(c, own.file, nil)
	early.names["local"] = cty.DynamicVal
	var includes []*include
	for _, block := range own.file.blocks("include") {
		if included := early.include(block); included != nil {
			f := r.open(included.name, tfcode.Place(block.DefRange()))
			for _, nested := range f.blocks("include") {
				r.refuse(tfcode.Place(nested.DefRange()), "Include both files from the unit.", "Terragrunt lets no included file include another")
			}
			includes, c.scopes = append(includes, included), append(c.scopes, r.newScope(c, f, included))
		}
	}
	c.includes, c.scopes = includes, append(c.scopes, own)
	features, exposed := c.features(), map[string]cty.Value{}
	for _, s := range c.scopes[:len(includes)] {
		s.names["feature"] = features
		if s.included.value = s.body(s.file.body); s.included.exposed {
			exposed[s.included.label] = asRead(s.included.value)
		}
	}
	own.names["feature"], own.names["include"] = features, cty.ObjectVal(exposed)
	if unnamed, is := exposed[""]; is {
		own.names["include"] = unnamed
	}
	c.own = own.body(own.file.body)
	r.inputParts = append(r.inputParts, get(c.own, "inputs"))
	for _, included := range includes {
		r.inputParts = append(r.inputParts, get(included.value, "inputs"))
	}
	r.addDependencies(c)
	return c
}

func (s *scope) include(block *hclsyntax.Block) *include {
	settings, at, known := s.body(block.Body), tfcode.Place(block.DefRange()), len(s.Problems)
	name, inside := s.configPath(get(settings, "path"), at, "an include")
	if !inside {
		// A path that is not found has said so already.
		if known > 0 && s.Problems[known-1].File == at.File {
			s.Problems = s.Problems[:known]
		}
		return nil
	}
	included := &include{label: label(block), name: name}
	included.strategy, _ = text(get(settings, "merge_strategy"))
	included.exposed, _ = flag(get(settings, "expose"), false)
	return included
}

// configPath gives a file that Terragrunt will evaluate. The guard must read it, so it has to be known.
func (s *scope) configPath(value cty.Value, at diag.Place, what string) (name string, ok bool) {
	written, known := text(value)
	if !known {
		s.look(Path{At: at})
		s.refuse(at, "Build the path from constants and env values, with Terragrunt's path functions and plain ones such as format, join and replace.", "rpp cannot tell which file %s names, so cannot check it", what)
		return "", false
	}
	return s.locate(path.Dir(s.config.name), written, at, what)
}

// features gives each flag its default, since nothing in a run sets one.
func (c *config) features() cty.Value {
	flags := map[string]cty.Value{}
	for _, s := range c.scopes {
		for _, block := range s.file.blocks("feature") {
			early := s.newScope(c, s.file, s.included)
			early.names["local"] = cty.DynamicVal
			flags[label(block)] = cty.ObjectVal(map[string]cty.Value{"value": early.attribute(block.Body.Attributes["default"])})
		}
	}
	return cty.ObjectVal(flags)
}

// merged lays each included file, and then the file itself, over those before it.
func (c *config) merged() cty.Value {
	all := c.own
	for _, included := range slices.Backward(c.includes) {
		if included.strategy != "no_merge" {
			all = mergeConfigs(included.value, all, included.strategy == "deep")
		}
	}
	return all
}

func mergeConfigs(parent, child cty.Value, deep bool) cty.Value {
	all := fields(parent)
	delete(all, "locals")
	for key, value := range fields(child) {
		switch before, both := all[key]; {
		case !both:
			all[key] = value
		case key == "terraform":
			all[key] = mergeFields(before, value, func(before, value cty.Value) cty.Value {
				if isObject(value) {
					return mergeFields(before, value, replace)
				}
				return value
			})
		case deep && (key == "inputs" || key == "dependency"), key == "dependencies":
			all[key] = mergeDeep(before, value)
		case key == "inputs", key == "generate", key == "dependency":
			all[key] = mergeFields(before, value, replace)
		default:
			all[key] = value
		}
	}
	return cty.ObjectVal(all)
}

func replace(_, value cty.Value) cty.Value { return value }

func mergeFields(parent, child cty.Value, both func(before, value cty.Value) cty.Value) cty.Value {
	if !parent.IsKnown() || !child.IsKnown() {
		return cty.DynamicVal
	}
	all := fields(parent)
	for key, value := range fields(child) {
		if before, has := all[key]; has {
			value = both(before, value)
		}
		all[key] = value
	}
	return cty.ObjectVal(all)
}

func mergeDeep(parent, child cty.Value) cty.Value {
	isList := func(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && !isObject(v) && v.CanIterateElements() }
	switch {
	case child.IsKnown() && child.Type().IsPrimitiveType():
		return child
	case isObject(parent) && isObject(child):
		return mergeFields(parent, child, mergeDeep)
	case isList(parent) && isList(child):
		return cty.TupleVal(append(parent.AsValueSlice(), child.AsValueSlice()...))
	}
	return cty.DynamicVal
}

var unknownInDependency = strings.Fields(`name enabled skip outputs inputs mock_outputs mock_outputs_allowed_terraform_commands
	mock_outputs_merge_with_state mock_outputs_merge_strategy_with_state`)

// asRead gives a configuration as another file sees it. Terragrunt adds much, which is left unknown.
func asRead(value cty.Value) cty.Value {
	all := map[string]cty.Value{}
	for _, key := range topLevel {
		if key != "inputs" && key != "locals" {
			all[key] = cty.DynamicVal
		}
	}
	maps.Copy(all, fields(value))
	dependencies := map[string]cty.Value{}
	for name, block := range fields(get(value, "dependency")) {
		read := map[string]cty.Value{"config_path": get(block, "config_path")}
		for _, key := range unknownInDependency {
			read[key] = cty.DynamicVal
		}
		dependencies[name] = cty.ObjectVal(read)
	}
	if all["dependency"] = cty.DynamicVal; len(dependencies) > 0 {
		all["dependency"] = cty.ObjectVal(dependencies)
	}
	return cty.ObjectVal(all)
}

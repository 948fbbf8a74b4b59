package tgcode

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// nullsFile holds the inputs that are null, which no environment can say.
const nullsFile = ".terragrunt-null-vars.auto.tfvars.json"

var templateMarks = strings.NewReplacer("${", "$${", "%{", "%%{")

func (l laying) addInputs() {
	inputs, nulls := get(l.unit.config, "inputs"), map[string]*struct{}{}
	if !inputs.IsKnown() {
		l.Env[tfcode.EnvPrefix+tfcode.Unknown] = tfcode.Unknown
		l.notePaths(cty.TupleVal(l.unit.inputParts), func() diag.Place { return l.unit.place("inputs") })
	}
	all := fields(inputs)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value, variable := all[name], tfcode.EnvPrefix+name
		l.notePaths(value, func() diag.Place { return l.unit.place("inputs", name) })
		switch {
		case !value.IsWhollyKnown():
			l.Env[variable] = tfcode.Unknown
		case value.IsNull():
			nulls[name] = nil
		case value.Type() == cty.String:
			l.Env[variable] = value.AsString()
		default:
			// The engine reads it as HCL.
			document, _ := ctyjson.SimpleJSONValue{Value: eachText(value, templateMarks.Replace)}.MarshalJSON()
			l.Env[variable] = string(document)
		}
	}
	if len(nulls) > 0 {
		content, _ := json.Marshal(nulls)
		l.put(nullsFile, File{Content: content}, Origin{Place: l.unit.place("inputs"), Generated: true})
	}
}

// notePaths takes a value that names a file or a folder to be read. A folder above the unit would make every change its
// own, so rpp leaves that to the tracing of a local module, and says of a downloaded one that it cannot know.
func (l laying) notePaths(value cty.Value, place func() diag.Place) {
	unit := l.unit.Workspace.Dir
	for _, part := range cty.DeepValues(value) {
		written, _ := text(part)
		if !strings.HasPrefix(written, l.Top) {
			continue
		}
		switch name, inside := l.unit.inRepo(".", written); {
		case !inside, name == unit:
		case name != "." && !strings.HasPrefix(unit, name+"/"):
			l.Paths = append(l.Paths, Path{Name: name, At: place()}, Path{Name: name, Glob: "**", At: place()})
		case l.unit.Source().Package != "":
			l.Paths = append(l.Paths, Path{At: place()})
		}
	}
}

// addArguments gives each -var a file too, so that the last still wins.
func (l laying) addArguments() {
	arguments, _ := l.unit.arguments()
	for i, arg := range arguments {
		l.notePaths(cty.StringVal(arg.value), func() diag.Place { return arg.at })
		switch {
		case arg.inEnv:
			l.Env[arg.name] = arg.value
		case arg.file != "":
			l.addVarFile(arg)
		case arg.name != "":
			value := arg.value
			if declared := l.module().Variables[arg.name]; declared == nil || declared.TakesText() {
				value = string(hclwrite.TokensForValue(cty.StringVal(l.withRelativePaths(value))).Bytes())
			}
			name := path.Join(l.unit.Workspace.Dir, CacheDir, fmt.Sprintf("argument-%d.tfvars", i))
			l.Files[name], l.Origins[name] = File{Content: []byte(arg.name + " = " + value + "\n")}, Origin{Place: arg.at, Generated: true, Lines: map[int]diag.Place{}}
			l.VarFiles = append(l.VarFiles, l.relative(name))
		default:
			l.Paths = append(l.Paths, Path{At: arg.at})
			l.Env[tfcode.EnvPrefix+tfcode.Unknown] = tfcode.Unknown
		}
	}
}

func (l laying) addVarFile(arg argument) {
	name, inside := l.unit.inRepo(l.Dir, arg.file)
	// Terragrunt looks for an optional file from the unit's folder.
	sought, _ := l.unit.inRepo(l.unit.Workspace.Dir, arg.file)
	if !inside {
		if !arg.optional || !strings.HasPrefix(path.Clean(arg.file), path.Dir(l.Top)) {
			l.refuse(arg.at, "Commit the file. A plan sees only the repository.", "the var file %.200q is outside the repository", strings.ReplaceAll(arg.file, l.Top, "."))
		}
		return
	}
	l.Paths = append(l.Paths, Path{Name: name, At: arg.at})
	_, unread := tfcode.ReadFile(l.View(l.fsys), name)
	_, unfound := tfcode.ReadFile(l.fsys, sought)
	switch {
	case unread != nil && l.unit.Workspace.IsSecretFile(sought):
		l.Env[tfcode.EnvPrefix+tfcode.Unknown] = tfcode.Unknown
	case arg.optional && unfound != nil, unread != nil && l.Partial && !path.IsAbs(arg.file):
	case unread != nil:
		l.Problems, l.MissingFiles = append(l.Problems, cannotRead(arg.at, sought, unread).WithFix(secretFileFix)), append(l.MissingFiles, sought)
	default:
		l.VarFiles = append(l.VarFiles, l.relative(name))
	}
}

package guard

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

var fileFunctions = []string{
	"file", "filebase64", "filebase64sha256", "filebase64sha512", "fileexists", "filemd5", "fileset", "filesha1",
	"filesha256", "filesha512", "templatefile",
}

// fileArguments holds, for each type, the arguments that name something to read.
var fileArguments = map[string][]string{
	"local_file": {"filename"}, "local_sensitive_file": {"filename"}, "archive_file": {"source_dir", "source_file"},
}

func leaves(err error) bool {
	return errors.Is(err, tfcode.ErrOutside) || errors.Is(err, tfcode.ErrAbsoluteLink)
}

func (v *visit) fileFunctions(b *block) {
	var scopes []*tfcode.Estimator
	for _, attribute := range b.attributes {
		for _, call := range tfcode.FunctionCalls(attribute.Expr) {
			if len(call.Args) == 0 || !slices.Contains(fileFunctions, strings.TrimPrefix(call.Name, "core::")) {
				continue
			}
			if scopes == nil {
				scopes = v.instances(b)
			}
			for _, scope := range scopes {
				// The text of path.cwd is unknown, but as the start of a path it is the root's folder.
				v.reads(call.Range(), call.Name+"()", scope.With("path", v.paths(cty.StringVal("."))).Value(barePath(call.Args[0])))
			}
		}
	}
	for _, inner := range b.nested {
		// A provisioner's functions are called during the apply, and can read what an earlier one wrote.
		if inner.kind != "provisioner" && inner.kind != "connection" && inner.kind != "data" {
			v.fileFunctions(inner)
		}
	}
}

// barePath drops the calls that spell a path otherwise and lead to the same file.
func barePath(expr hclsyntax.Expression) hclsyntax.Expression {
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok && len(call.Args) == 1 && (call.Name == "abspath" || call.Name == "pathexpand") {
		return barePath(call.Args[0])
	}
	return expr
}

func (v *visit) fileArguments(s setting, names []string) {
	for _, field := range s.fields {
		if !slices.Contains(names, field.name) {
			continue
		}
		v.reads(field.at, field.name, field.value)
		if dir, known := text(field.value); known && field.name == "source_dir" {
			v.linksUnder(field.at, path.Join(v.rootDir, dir))
		}
	}
}

const outsideFix = "Commit the file, or pass its content in a variable from the registry's vars or secrets. A plan sees only the repository."

func (v *visit) reads(at hcl.Range, what string, value cty.Value) {
	name, known := text(value)
	if !known {
		if value.IsKnown() || value.Type() != cty.String {
			return
		}
		name, _ = path.Split(value.Range().StringPrefix())
	}
	// A function tidies the path before it opens it; a provider may not.
	_, _, asWritten := tfcode.Resolve(v.fsys, v.rootDir+"/"+name)
	resolved, _, tidied := tfcode.Resolve(v.fsys, path.Join(v.rootDir, name))
	switch {
	case path.IsAbs(name), name == "~", strings.HasPrefix(name, "~/"), leaves(asWritten), leaves(tidied):
		v.refuse(ruleOutside, at, false, outsideFix, "%s reads %.200q, which is outside the repository", what, name)
	case slices.Contains(strings.Split(resolved, "/"), ".git"):
		v.refuse(ruleOutside, at, false, outsideFix, "%s reads %.200q, in git's own folder, which a plan does not have", what, name)
	}
}

func (v *visit) linksUnder(at hcl.Range, dir string) {
	dir, _, err := tfcode.Resolve(v.fsys, dir)
	if err != nil {
		return
	}
	// The engine reports a folder that cannot be read.
	_ = fs.WalkDir(v.fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			if _, _, err := tfcode.Resolve(v.fsys, name); leaves(err) {
				v.refuse(ruleOutside, at, false, "Remove the link.", "source_dir holds %.200q, a link that leads outside the repository", name)
			}
		}
		return nil
	})
}

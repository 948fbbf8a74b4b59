package guard

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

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

func isOutsideRepository(err error) bool {
	return errors.Is(err, tfcode.ErrOutside) || errors.Is(err, tfcode.ErrAbsoluteLink)
}

// fileFunctions checks the paths in a block. Few blocks have one, so scopes is called only when one is found.
func (v *visit) fileFunctions(b *block, optional bool, scopes func() []*tfcode.Estimator) {
	for _, attribute := range b.attributes {
		for _, call := range tfcode.FunctionCalls(attribute.Expr) {
			if len(call.Args) == 0 || !slices.Contains(fileFunctions, strings.TrimPrefix(call.Name, "core::")) {
				continue
			}
			for _, scope := range inLoops(attribute.Expr, call.Range(), scopes()) {
				v.reads(call.Range(), call.Name+"()", scope.Value(call.Args[0]), optional || toleratesAbsence(attribute.Expr, call))
			}
		}
	}
	for _, inner := range b.nested {
		switch {
		case inner.kind == tfcode.Provisioner.Name, inner.kind == "connection", inner.kind == "data":
			// A provisioner's functions are called during the apply, and can read what an earlier one wrote.
		case b.kind == "dynamic":
			v.fileFunctions(inner, true, sync.OnceValue(func() (each []*tfcode.Estimator) {
				for _, scope := range scopes() {
					each = append(each, eachOf(b, scope, b.iterator(), maxInstances/len(scopes()))...)
				}
				return each
			}))
		default:
			v.fileFunctions(inner, optional, scopes)
		}
	}
}

// mayBeSkipped reports whether a block could have no instances.
func (v *visit) mayBeSkipped(b *block) bool {
	return v.counted || b.kind != "locals" && (b.attributes["count"] != nil || b.attributes["for_each"] != nil)
}

// toleratesAbsence reports whether an expression can have a value though the file of one of its calls is missing.
func toleratesAbsence(expr hcl.Expression, call *hclsyntax.FunctionCallExpr) (tolerates bool) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			switch node := node.(type) {
			case *hclsyntax.ConditionalExpr:
				tolerates = tolerates || node.TrueResult.Range().Overlaps(call.Range()) || node.FalseResult.Range().Overlaps(call.Range())
			case *hclsyntax.ForExpr:
				tolerates = tolerates || node.ValExpr.Range().Overlaps(call.Range())
			}
			return nil
		})
	}
	return tolerates || slices.ContainsFunc(tfcode.FunctionCalls(expr), func(other *hclsyntax.FunctionCallExpr) bool {
		return slices.Contains([]string{"try", "can", "fileexists", "fileset"}, strings.TrimPrefix(other.Name, "core::"))
	})
}

// inLoops gives a scope for each iteration of the for expressions around a place.
func inLoops(expr hcl.Expression, at hcl.Range, scopes []*tfcode.Estimator) []*tfcode.Estimator {
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		return scopes
	}
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		if loop, ok := node.(*hclsyntax.ForExpr); ok && loop.ValExpr.Range().Overlaps(at) {
			var inner []*tfcode.Estimator
			for _, scope := range scopes {
				inner = append(inner, iterations(loop, scope, maxInstances/len(scopes))...)
			}
			scopes = inner
		}
		return nil
	})
	return scopes
}

func iterations(loop *hclsyntax.ForExpr, scope *tfcode.Estimator, limit int) (scopes []*tfcode.Estimator) {
	items := scope.Value(loop.CollExpr)
	if !items.IsKnown() || items.IsNull() || !items.CanIterateElements() || items.LengthInt() > limit {
		return []*tfcode.Estimator{scope}
	}
	for key, value := range items.Elements() {
		turn := scope.With(loop.KeyVar, key).With(loop.ValVar, value)
		if loop.CondExpr == nil || turn.Value(loop.CondExpr).RawEquals(cty.True) {
			scopes = append(scopes, turn)
		}
	}
	if len(scopes) == 0 {
		return []*tfcode.Estimator{scope}
	}
	return scopes
}

func (v *visit) fileArguments(s setting, names []string, optional bool) {
	for _, field := range s.fields {
		if !slices.Contains(names, field.name) {
			continue
		}
		v.reads(field.at, field.name, field.value, optional)
		if dir, known := text(field.value); known && field.name == "source_dir" {
			v.linksUnder(field.at, path.Join(v.tree.Root.Dir, dir))
		}
	}
}

const outsideFix = "Commit the file, or pass its content in a variable from the registry's vars or secrets. A plan sees only the repository."

// reads checks a path. optional says that the code may do without the file.
func (v *visit) reads(at hcl.Range, what string, value cty.Value, optional bool) {
	name, known := text(value)
	if !known {
		if value.IsKnown() || value.Type() != cty.String {
			return
		}
		name, _ = path.Split(value.Range().StringPrefix())
	}
	// A function tidies the path before it opens it; a provider may not.
	_, _, asWritten := tfcode.Resolve(v.fsys, v.tree.Root.Dir+"/"+name)
	resolved, _, tidied := tfcode.Resolve(v.fsys, path.Join(v.tree.Root.Dir, name))
	switch {
	case path.IsAbs(name), name == "~", strings.HasPrefix(name, "~/"), isOutsideRepository(asWritten), isOutsideRepository(tidied):
		v.refuse(ruleOutside, at, nil, outsideFix, "%s reads %.200q, which is outside the repository", what, name)
	case !optional && slices.Contains(strings.Split(resolved, "/"), ".git"):
		v.refuse(ruleOutside, at, nil, "Test for it with fileexists(), or give it a default with try().",
			"%s reads %.200q, in git's own folder, which a plan does not have", what, name)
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
			if _, _, err := tfcode.Resolve(v.fsys, name); isOutsideRepository(err) {
				v.refuse(ruleOutside, at, nil, "Remove the link.", "source_dir holds %.200q, a link that leads outside the repository", name)
			}
		}
		return nil
	})
}

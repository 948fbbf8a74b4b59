package discover

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// maxGuesses bounds the names that are tried on one root.
const maxGuesses = 500

// workspaceReader works out a root's CLI workspaces from what its code expects of terraform.workspace.
type workspaceReader struct {
	root      *tfcode.Module
	variables map[string]cty.Value
	scopes    map[string]*tfcode.Estimator
	// byPrefix holds the environments that were found after each start of a name.
	byPrefix map[string]map[string]bool
	traces   map[string]trace
}

// trace is what an expression has to do with the workspace, through any locals.
type trace struct {
	uses bool
	// texts are the known strings that it works with. One may be the start of every name, which the code cuts off.
	texts []string
}

// cliEnvironments gives the environments that the code tells apart, if there are several and their CLI workspaces are
// named alike. A name counts only if the code, given that name, comes to the value that it tests for.
func cliEnvironments(fsys fs.FS, root *tfcode.Module, run *registry.Workspace) (prefix string, environments []string) {
	r := &workspaceReader{root: root, scopes: map[string]*tfcode.Estimator{}, byPrefix: map[string]map[string]bool{}, traces: map[string]trace{}}
	r.variables, _ = tfcode.RootVariables(fsys, root, run)
	for _, file := range root.Files {
		if body, native := file.Body.(*hclsyntax.Body); native {
			_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics { r.visit(node); return nil })
		}
	}
	// Code that cuts a start off takes the bare names too, so of two with as many the longer start wins. Code that
	// tests for "default" often only refuses it.
	for _, start := range slices.Sorted(maps.Keys(r.byPrefix)) {
		if delete(r.byPrefix[start], "default"); len(r.byPrefix[start]) >= max(2, len(environments)) {
			prefix, environments = start, slices.Sorted(maps.Keys(r.byPrefix[start]))
		}
	}
	return prefix, environments
}

func (r *workspaceReader) visit(node hclsyntax.Node) {
	switch expr := node.(type) {
	case *hclsyntax.BinaryOpExpr:
		if expr.Op == hclsyntax.OpEqual || expr.Op == hclsyntax.OpNotEqual {
			r.expects(expr.LHS, expr.RHS)
			r.expects(expr.RHS, expr.LHS)
		}
	case *hclsyntax.IndexExpr:
		r.expects(expr.Key, expr.Collection)
	case *hclsyntax.FunctionCallExpr:
		if len(expr.Args) > 1 && (expr.Name == "lookup" || expr.Name == "contains") {
			r.expects(expr.Args[1], expr.Args[0])
		}
	}
}

// expects takes the code to expect that one expression is the other's text, or one of its items or keys.
func (r *workspaceReader) expects(subject, among hclsyntax.Expression) {
	if !r.traceOf(subject, false).uses {
		return
	}
	starts := []string{""}
	for _, text := range r.traceOf(subject, true).texts {
		starts = append(starts, text, text+"-", text+"_")
	}
	for _, wanted := range textsIn(r.scope("").Value(among)) {
		for _, start := range starts {
			if name := start + wanted; registry.ValueProblem("workspaces.*.state.cli_workspace", name) == "" && slices.Equal(textsIn(r.scope(name).Value(subject)), []string{wanted}) {
				r.note(name, strings.TrimLeft(wanted, "-_"))
			}
		}
	}
}

func (r *workspaceReader) note(name, environment string) {
	if i := strings.LastIndexAny(environment, "-_"); slices.Contains(environmentWords, environment[i+1:]) && !strings.HasSuffix(environment[:i+1], "non-") && !strings.HasSuffix(environment[:i+1], "pre-") {
		environment = environment[i+1:]
	}
	start := strings.TrimSuffix(name, environment)
	if r.byPrefix[start] == nil {
		r.byPrefix[start] = map[string]bool{}
	}
	if environment != "" && environment == strings.ToLower(environment) {
		r.byPrefix[start][environment] = true
	}
}

// scope evaluates the code in a CLI workspace, or in an unknown one.
func (r *workspaceReader) scope(name string) *tfcode.Estimator {
	if r.scopes[name] == nil && len(r.scopes) > maxGuesses {
		name = ""
	}
	if r.scopes[name] == nil {
		at := &registry.Workspace{Dir: r.root.Dir, State: registry.State{CLIWorkspace: cmp.Or(name, tfcode.UnknownCLIWorkspace)}}
		r.scopes[name] = tfcode.RootOnly(nil, at, r.root).RootNode(registry.Plan, r.variables).Scope
	}
	return r.scopes[name]
}

func (r *workspaceReader) traceOf(expr hcl.Expression, withTexts bool) (found trace) {
	for _, reference := range expr.Variables() {
		step, _ := reference[min(1, len(reference)-1)].(hcl.TraverseAttr)
		found.uses = found.uses || isCLIWorkspace(reference)
		if local := r.root.Locals[step.Name]; local != nil && reference.RootName() == "local" {
			if _, seen := r.traces[step.Name]; !seen {
				r.traces[step.Name] = trace{}
				r.traces[step.Name] = r.traceOf(local.Expr, r.traceOf(local.Expr, false).uses)
			}
			found.uses, found.texts = found.uses || r.traces[step.Name].uses, append(found.texts, r.traces[step.Name].texts...)
		}
	}
	if native, isNative := expr.(hclsyntax.Expression); isNative && withTexts {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			switch part := node.(type) {
			case *hclsyntax.ScopeTraversalExpr, *hclsyntax.TemplateExpr:
				if value := r.scope("").Value(part.(hcl.Expression)); value.Type() == cty.String {
					found.texts = append(found.texts, textsIn(value)...)
				}
			}
			return nil
		})
	}
	slices.Sort(found.texts)
	found.texts = slices.Compact(found.texts)
	return found
}

func isCLIWorkspace(reference hcl.Traversal) bool {
	step, _ := reference[min(1, len(reference)-1)].(hcl.TraverseAttr)
	return step.Name == "workspace" && (reference.RootName() == "terraform" || reference.RootName() == "tofu")
}

// textsIn gives a known string, a map's keys or a list's strings.
func textsIn(value cty.Value) (texts []string) {
	switch kind := value.Type(); {
	case !value.IsKnown() || value.IsNull():
	case kind == cty.String:
		return []string{value.AsString()}
	case kind.IsObjectType() || kind.IsMapType():
		return slices.Sorted(maps.Keys(value.AsValueMap()))
	case value.CanIterateElements():
		for _, item := range value.AsValueSlice() {
			if item.Type() == cty.String {
				texts = append(texts, textsIn(item)...)
			}
		}
	}
	return texts
}

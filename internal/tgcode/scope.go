package tgcode

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// The limits on reading one unit. A few lines can describe a value of any size.
const (
	// workBudget counts the parts and bytes of the values that are handled.
	workBudget = 64 << 20
	// callCost is what a call or a turn of a loop takes of it.
	callCost     = 256
	maxValueSize = 1 << 20
	maxDepth     = 100
	maxFiles     = 1000
)

// scope evaluates one file for one configuration. What it cannot know is cty's unknown.
type scope struct {
	*reader
	config *config
	file   *file
	// included is nil in the configuration's own file.
	included *include
	// names holds "include" and "feature", or a template's variables.
	names  map[string]cty.Value
	locals map[string]sized
	// inTemplate says that only Terraform's functions exist.
	inTemplate bool
}

type sized struct {
	value cty.Value
	size  int
}

// failure is an error that Terragrunt is sure to meet too, unless try() or a condition passes over it.
type failure struct {
	diag.Diagnostic
	// env or file is what is missing.
	env, file string
}

func failureIn(problems hcl.Diagnostics) (found []failure) {
	for _, problem := range problems {
		if extra, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](problem); ok {
			if failed, ok := errors.AsType[failure](extra.FunctionCallError()); ok {
				found = append(found, failed)
			}
		}
	}
	return found
}

func bounded(value cty.Value, limit int) cty.Value {
	if value == cty.NilVal || tfcode.Size(value, limit) > limit {
		return cty.DynamicVal
	}
	return value
}

// attribute leaves any error but a failure to the real Terragrunt, since it may come of what rpp does not know.
func (s *scope) attribute(attribute *hclsyntax.Attribute) cty.Value {
	if attribute == nil {
		return absent
	}
	e := s.file.expressions[attribute]
	value, problems := s.evaluate(e)
	for _, failed := range failureIn(problems) {
		s.Problems = append(s.Problems, failed.Diagnostic)
		if failed.env != "" {
			s.Env[failed.env] = EnvUse{At: failed.Place, Missing: true}
		} else if failed.file != "" && !slices.Contains(s.MissingFiles, failed.file) {
			s.MissingFiles = append(s.MissingFiles, failed.file)
		}
	}
	return value
}

func (s *scope) evaluate(e *expression) (cty.Value, hcl.Diagnostics) {
	if e.constant != cty.NilVal {
		return e.constant, nil
	}
	context, ran := s.context(e)
	if s.budget < 0 {
		return cty.DynamicVal, nil
	}
	value, problems := e.Value(context)
	for _, c := range e.calls {
		// HCL makes no call whose last argument is a list to expand, and unknown.
		if !ran[c.node] && (c.node.ExpandFinal || c.name == runCmd) {
			_, _ = s.call(c, literalStart(c.node))
		}
	}
	return bounded(value, maxValueSize), problems
}

// literalStart gives a call's arguments as far as they are written out, and then an unknown.
func literalStart(node *hclsyntax.FunctionCallExpr) (args []cty.Value) {
	for _, arg := range node.Args {
		value, known := tfcode.Literal(arg)
		if !known || value.Type() != cty.String {
			break
		}
		args = append(args, value)
	}
	return append(args, cty.DynamicVal)
}

// context also gives the set of the calls that are made in it.
func (s *scope) context(e *expression) (*hcl.EvalContext, map[*hclsyntax.FunctionCallExpr]bool) {
	context := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{}}
	locals := map[string]cty.Value{}
	for _, reference := range e.references {
		root, name := reference.RootName(), firstStep(reference)
		switch value, known := s.names[root]; {
		case known:
			context.Variables[root] = value
		case root != "local":
			context.Variables[root] = cty.DynamicVal
		case name != "":
			locals[name] = s.local(name).value
		default:
			maps.Copy(locals, fields(s.allLocals()))
		}
	}
	if _, hidden := context.Variables["local"]; !hidden && len(e.references) > 0 {
		context.Variables["local"] = cty.ObjectVal(locals)
	}
	s.budget -= s.costOf(e.references)
	ran := map[*hclsyntax.FunctionCallExpr]bool{}
	for _, c := range e.calls {
		context.Functions[c.node.Name] = lazily(func(args []*customdecode.ExpressionClosure) (cty.Value, error) {
			ran[c.node] = true
			return s.callWith(c, args)
		})
	}
	for _, l := range e.loops {
		context.Functions[l.over.Name] = lazily(func(args []*customdecode.ExpressionClosure) (cty.Value, error) { return s.collection(l, args[0]) })
		if l.when != nil {
			context.Functions[l.when.Name] = lazily(func(args []*customdecode.ExpressionClosure) (cty.Value, error) { return condition(l, args[0]), nil })
		}
	}
	return context, ran
}

func firstStep(reference hcl.Traversal) string {
	if len(reference) < 2 {
		return ""
	}
	switch step := reference[1].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		name, _ := text(step.Key)
		return name
	}
	return ""
}

func (s *scope) costOf(references []hcl.Traversal) (cost int) {
	for _, reference := range references {
		if name := firstStep(reference); reference.RootName() == "local" && name != "" {
			cost += s.locals[name].size
		} else if reference.RootName() == "local" {
			cost += maxValueSize
		} else if value, known := s.names[reference.RootName()]; known {
			cost += tfcode.Size(value, maxValueSize)
		}
	}
	return cost
}

// lazily makes a function that evaluates its own arguments.
func lazily(do func([]*customdecode.ExpressionClosure) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: customdecode.ExpressionClosureType, AllowMarked: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			closures := make([]*customdecode.ExpressionClosure, len(args))
			for i, arg := range args {
				closures[i] = customdecode.ExpressionClosureFromVal(arg)
			}
			return do(closures)
		},
	})
}

// collection gives what a loop goes over. If that is unknown or too much, the body is evaluated once, for what it reads.
func (s *scope) collection(l loop, over *customdecode.ExpressionClosure) (cty.Value, error) {
	items, problems := over.Value()
	if failed := failureIn(problems); len(failed) > 0 {
		return cty.DynamicVal, failed[0]
	}
	if !problems.HasErrors() && items.IsWhollyKnown() && !items.IsNull() && items.CanIterateElements() {
		cost := tfcode.Size(items, maxValueSize)*len(l.references) + items.LengthInt()*(callCost+l.node.SrcRange.End.Byte-l.node.SrcRange.Start.Byte+s.costOf(l.references))
		if cost < s.budget/2 {
			s.budget -= cost
			return items, nil
		}
	}
	if s.budget -= callCost; s.budget >= 0 {
		turn := over.EvalContext.NewChild()
		turn.Variables = map[string]cty.Value{l.node.KeyVar: cty.DynamicVal, l.node.ValVar: cty.DynamicVal}
		for _, part := range l.body() {
			_, _ = part.Value(turn)
		}
	}
	return cty.DynamicVal, problemsAsError(problems)
}

func condition(l loop, when *customdecode.ExpressionClosure) cty.Value {
	value, problems := when.Value()
	if _, known := flag(value, false); known && !problems.HasErrors() {
		return value
	}
	// HCL first tries the condition with no item, only for its type.
	if item := when.EvalContext.Variables[l.node.ValVar]; item.IsKnown() {
		for _, part := range l.body()[1:] {
			_, _ = part.Value(when.EvalContext)
		}
	}
	return cty.UnknownVal(cty.Bool)
}

func problemsAsError(problems hcl.Diagnostics) error {
	if failed := failureIn(problems); len(failed) > 0 {
		return failed[0]
	} else if problems.HasErrors() {
		return problems
	}
	return nil
}

func (s *scope) local(name string) sized {
	if known, seen := s.locals[name]; seen {
		return known
	}
	s.locals[name] = sized{cty.DynamicVal, 1}
	for _, block := range s.file.blocks("locals") {
		if attribute := block.Body.Attributes[name]; attribute != nil {
			if s.depth++; s.depth > maxDepth {
				s.budget = -1
			} else {
				value := s.attribute(attribute)
				s.locals[name] = sized{value, tfcode.Size(value, maxValueSize)}
			}
			s.depth--
		}
	}
	return s.locals[name]
}

func (s *scope) allLocals() cty.Value {
	all := map[string]cty.Value{}
	for _, block := range s.file.blocks("locals") {
		for _, name := range slices.Sorted(maps.Keys(block.Body.Attributes)) {
			all[name] = s.local(name).value
		}
	}
	return cty.ObjectVal(all)
}

// body gives a block's attributes, and its blocks by their labels.
func (s *scope) body(body *hclsyntax.Body) cty.Value {
	all, labelled := map[string]cty.Value{}, map[string]map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		all[name] = s.attribute(body.Attributes[name])
	}
	for _, block := range body.Blocks {
		switch {
		case block.Type == "include", block.Type == "remote_state" && s.skims && s.file.readsNothing(block.Body):
		case block.Type == "locals":
			all[block.Type] = s.allLocals()
		case len(block.Labels) == 0:
			all[block.Type] = s.body(block.Body)
		default:
			if labelled[block.Type] == nil {
				labelled[block.Type] = map[string]cty.Value{}
			}
			// Terragrunt would use both, and prints only one.
			if _, twice := labelled[block.Type][label(block)]; twice && (block.Type == "extra_arguments" || strings.HasSuffix(block.Type, "_hook")) {
				s.refuse(tfcode.Place(block.DefRange()), "Give it a name of its own.", "there is already one %s named %.80q here", block.Type, label(block))
			}
			labelled[block.Type][label(block)] = s.withSketch(block, s.body(block.Body))
		}
	}
	for kind, blocks := range labelled {
		all[kind] = cty.ObjectVal(blocks)
	}
	return cty.ObjectVal(all)
}

// The key under which a generate block has its contents with holes, and the name that fills each hole.
const sketchKey, hole = "rpp sketch", "rpp_unknown"

// withSketch adds what is known of a generate block's contents, where they are not known whole.
func (s *scope) withSketch(block *hclsyntax.Block, value cty.Value) cty.Value {
	contents := block.Body.Attributes["contents"]
	if block.Type != "generate" || contents == nil || get(value, "contents").IsKnown() {
		return value
	}
	context, _ := s.context(s.file.expressions[contents])
	var sketch strings.Builder
	if _, isTemplate := contents.Expr.(*hclsyntax.TemplateExpr); !isTemplate || s.budget < 0 {
		return value
	}
	sketchOf(contents.Expr, context, &sketch)
	with := fields(value)
	with[sketchKey] = cty.StringVal(sketch.String())
	return cty.ObjectVal(with)
}

func sketchOf(expr hclsyntax.Expression, context *hcl.EvalContext, sketch *strings.Builder) {
	switch expr := expr.(type) {
	case *hclsyntax.TemplateExpr:
		for _, part := range expr.Parts {
			sketchOf(part, context, sketch)
		}
		return
	case *hclsyntax.ConditionalExpr:
		value, _ := expr.Condition.Value(context)
		if holds, known := flag(value, false); known && holds {
			sketchOf(expr.TrueResult, context, sketch)
			return
		} else if known {
			sketchOf(expr.FalseResult, context, sketch)
			return
		}
	}
	value, _ := expr.Value(context)
	written := sketch.String()
	if part, known := text(value); known {
		sketch.WriteString(part)
	} else if strings.Count(written[strings.LastIndexByte(written, '\n')+1:], `"`)%2 == 1 {
		sketch.WriteString("${" + hole + "}")
	} else {
		sketch.WriteString(hole)
	}
}

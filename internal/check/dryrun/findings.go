package dryrun

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/tfcode"
)

type rule string

const (
	ruleApplyFailed   rule = "apply-failed"
	ruleUnsettled     rule = "unsettled"
	ruleBaseSkipped   rule = "base-skipped"
	ruleBaseUnsettled rule = "base-unsettled"
)

func named(r rule, d diag.Diagnostic) diag.Diagnostic {
	d.Check, d.Rule = Name, string(r)
	return d
}

// fault is a failure that the code may be to blame for. A failed first plan is not: the same code planned on AWS.
type fault struct {
	rule rule
	*engine.Failure
}

func faultOf(r rule, err error) error {
	if failure := (*engine.Failure)(nil); errors.As(err, &failure) && !errors.Is(err, engine.ErrCutShort) {
		return fault{r, failure}
	}
	return err
}

// problem is one of the engine's errors.
type problem struct {
	place         diag.Place
	address, text string
}

var (
	errorStart  = regexp.MustCompile(`(?m)^Error: `)
	withAddress = regexp.MustCompile(`(?m)^  with (.+),$`)
	// source matches a place and the quoted code and values under it.
	source = regexp.MustCompile(`(?m)^  on (.+?) line ([0-9]+)\b.*(\n .*)*`)
	// emulatorGap matches what an emulator answers to a call that it lacks, or when it breaks.
	emulatorGap = regexp.MustCompile(`StatusCode: 5[0-9]{2}\b|(?i)not ?(yet )?(been )?implemented`)
)

func (r *run) problems(failure *engine.Failure) []problem {
	var found []problem
	for _, text := range errorStart.Split(failure.Output, -1)[1:] {
		var p problem
		if with := withAddress.FindStringSubmatch(text); with != nil {
			p.address = with[1]
		}
		p.place = r.placeOf(p.address)
		if on := source.FindStringSubmatch(text); on != nil {
			// A downloaded module's file is not in the repository, so its call stands for it.
			file := path.Join(r.Workspace.Dir, on[1])
			if _, err := fs.Stat(r.Head, file); err == nil {
				p.place.File = file
				p.place.Line, _ = strconv.Atoi(on[2])
			}
		}
		p.text = strings.Join(strings.Fields(source.ReplaceAllString(withAddress.ReplaceAllString(text, ""), ":")), " ")
		p.text = strings.TrimSuffix(strings.Replace(p.text, " :", ":", 1), ":")
		found = append(found, p)
	}
	if found == nil {
		return []problem{{text: failure.Output}}
	}
	return found
}

func (p problem) String() string {
	if p.address == "" {
		return p.text
	}
	return p.address + ": " + p.text
}

// failed gives the engine's errors in err, if it has any.
func (r *run) failed(err error) []problem {
	if own := (fault{}); errors.As(err, &own) {
		return r.problems(own.Failure)
	}
	if failure := (*engine.Failure)(nil); errors.As(err, &failure) {
		return r.problems(failure)
	}
	return nil
}

func (r *run) reason(err error) string {
	if problems := r.failed(err); problems != nil {
		return problems[0].String()
	}
	if located := (diag.Diagnostic{}); errors.As(err, &located) {
		return located.Message
	}
	return err.Error()
}

// findingsOf turns the head's failure into findings, leaving out what the emulator lacks and what fails on the base too.
// If nothing is left, the dry run could not run.
func (r *run) findingsOf(err, baseErr error) (diag.List, error) {
	problems, before := r.failed(err), r.failed(baseErr)
	if problems == nil {
		return nil, err
	}
	var own fault
	if !errors.As(err, &own) {
		return nil, diag.Errorf(problems[0].place, "the code plans on AWS and not on the emulator: %s", problems[0]).
			WithFix("The emulator starts empty: it has no remote state, nothing to look up or import, and placeholders for secret variables. " +
				"If the code needs these, ask the platform team to turn `checks.dry_run` off for it.")
	}
	what := map[rule]string{ruleApplyFailed: "the apply failed on the emulator", ruleUnsettled: "the plan after the apply failed on the emulator"}[own.rule]
	var found diag.List
	var cause string
	for _, p := range problems {
		switch {
		case emulatorGap.MatchString(p.text):
			cause = "the emulator lacks a call, or broke: " + p.String()
		case slices.ContainsFunc(before, func(b problem) bool { return b.address == p.address && (p.address != "" || b.text == p.text) }):
			cause = "the base fails on the emulator in the same place: " + p.String()
		default:
			found = append(found, named(own.rule, diag.Errorf(p.place, "%s: %s", what, p).
				WithFix("Correct the code. If AWS would accept it, ask the platform team for a waiver.")))
		}
	}
	if found == nil {
		return nil, diag.Errorf(diag.Place{}, "%s", cause).WithFix("Ask the platform team for another emulator, or to make `checks.dry_run` advisory here.")
	}
	return found, nil
}

// unsettled reports what a new plan would change again. What does so on the base too is often the emulator's doing.
func (r *run) unsettled(head, base change.Summary) (found diag.List) {
	report := func(address, action string, onBase bool) {
		if onBase {
			found = append(found, named(ruleBaseUnsettled, diag.Warningf(r.placeOf(address), "%s does not settle on the emulator, with or without this change", address)))
			return
		}
		found = append(found, named(ruleUnsettled, diag.Errorf(r.placeOf(address), "the plan does not settle: after the apply, a new plan would %s %s", action, address).
			WithFix("Look for a value that differs in each run, or two resources that manage one setting.")))
	}
	for _, resource := range head.Resources {
		report(resource.Address, string(resource.Action),
			slices.ContainsFunc(base.Resources, func(b change.Resource) bool { return b.Address == resource.Address }))
	}
	// An output follows the resources that it reads.
	if len(head.Resources) == 0 {
		for _, name := range head.Outputs {
			report("output."+name, "update", slices.Contains(base.Outputs, name))
		}
	}
	return found
}

// placeOf finds the root module's block for an address: the resource, the output, or the call of its module.
func (r *run) placeOf(address string) diag.Place {
	address, _, _ = strings.Cut(address, "[")
	module, _ := tfcode.LoadModule(r.Head, r.Workspace.Dir, r.Workspace.Engine)
	for _, file := range module.Files {
		for _, block := range file.Blocks {
			name := strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
			if strings.HasPrefix(address+".", name+".") {
				return tfcode.Place(block.DefRange)
			}
		}
	}
	return diag.Place{}
}

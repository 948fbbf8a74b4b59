package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Verb is what a command asks for.
type Verb string

// The verbs.
const (
	VerbPlan   Verb = "plan"
	VerbApply  Verb = "apply"
	VerbUnlock Verb = "unlock"
	// VerbApprove stands for a review, once the pull request is merged.
	VerbApprove Verb = "approve"
	VerbHelp    Verb = "help"
	// VerbEmergency is an apply by one person of the emergency team.
	VerbEmergency Verb = "emergency"
	// VerbReplace and VerbDestroy ask for a plan that the code alone would not give.
	VerbReplace Verb = "replace"
	VerbDestroy Verb = "destroy"
	// VerbMerge is no comment's: under `apply: after_merge` the merge is the command.
	VerbMerge Verb = "merge"
)

var verbs = []Verb{VerbPlan, VerbApply, VerbUnlock, VerbApprove, VerbHelp, VerbEmergency, VerbReplace, VerbDestroy}

// Plans reports whether the verb asks for a plan.
func (v Verb) Plans() bool { return v == VerbPlan || v.IsRequest() }

// needsName reports whether the verb never means every workspace.
func (v Verb) needsName() bool { return v == VerbEmergency || v.IsRequest() }

// Command is a well-formed command from a comment that was never edited.
type Command struct {
	Verb Verb
	// Names are the workspaces as typed, in lower case. None means every affected workspace.
	Names []string
	By    registry.Login
	At    time.Time
	// Comment is the ID of the comment that holds it.
	Comment int64
	// Reason is the lines after an `rpp emergency`, as typed.
	Reason string
	// Addresses are those of an `rpp replace`, sorted.
	Addresses []change.Address
}

const usage = "Write `rpp plan`, `rpp apply` or `rpp unlock`, followed by nothing or by workspace names, or `rpp help`."

var workspaceWord = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,127}$`)

// ParseCommand reads a comment as a command, or says why it is none. One wrong word refuses all of it, since
// `rpp apply except prod` must not apply prod.
func ParseCommand(comment Comment, isWorkspace IsWorkspace) (Command, Refusals) {
	if comment.MayBeEdited() {
		// Anyone with write access can edit a comment, and it keeps its author's name.
		return Command{}, Refuse(BadCommand, "The comment was edited, so it is not a command.", "Write a new comment.")
	}
	typed, refusals := onlyAttempt(comment.Body, isWorkspace)
	if refusals == nil {
		refusals = typed.check(isWorkspace)
	}
	if refusals != nil {
		return Command{}, refusals
	}
	command := Command{Verb: Verb(typed.verb), Names: slices.Compact(slices.Sorted(slices.Values(typed.workspaces()))), By: comment.By, At: comment.Created, Comment: comment.ID}
	switch lines := fromFirstLine(comment.Body); command.Verb {
	case VerbReplace:
		command.Addresses, refusals = addressesOn(lines[0])
	case VerbEmergency:
		command.Reason, refusals = reasonIn(lines[1:], isWorkspace)
	}
	if refusals != nil {
		return Command{}, refusals
	}
	return command, nil
}

// onlyAttempt gives the command on the first line, unless a later line casts doubt on it.
func onlyAttempt(body string, isWorkspace IsWorkspace) (*attempt, Refusals) {
	lines, isExcerpt := visibleLines(body)
	var first *attempt
	if len(lines) > 0 {
		first, lines = lines[0].attempt(isWorkspace), lines[1:]
	}
	if first != nil && Verb(first.verb) == VerbEmergency {
		// A reason may well start with a command, as in "rpp apply app was refused".
		lines = slices.DeleteFunc(lines, func(line typedLine) bool {
			found := line.attempt(isWorkspace)
			return found != nil && found.check(isWorkspace) != nil
		})
	}
	switch {
	case laterAttempt(lines, isWorkspace):
		return nil, Refuse(BadCommand, "A command counts only on a comment's first line, so nothing was done.",
			"Write each command as a comment of its own.")
	case first == nil || first.verb == "":
		return nil, Refuse(BadCommand, "The comment names no command.", usage)
	case isExcerpt:
		return nil, Refuse(BadCommand, "A command in a code block counts only when the comment holds nothing else.", usage)
	case Verb(first.verb) == VerbReplace && slices.ContainsFunc(lines, typedLine.holdsOnlyAddresses):
		return nil, Refuse(BadCommand, "An address on a later line would be left out, so nothing was done.", replaceUsage)
	case Verb(first.verb) == VerbDestroy && len(lines) > 0 && (lines[0].holdsOnlyAddresses() || lines[0].narrows(isWorkspace)):
		return nil, Refuse(BadCommand, "The next line seems to belong to the command, which takes one workspace and nothing else.", destroyUsage)
	case len(first.names) == 0 && !Verb(first.verb).needsName() && len(lines) > 0 && lines[0].narrows(isWorkspace):
		return nil, Refuse(BadCommand, "The command names no workspace, and so means all of them, but the next line seems to belong to it.",
			"Write the command and its workspaces on one line.")
	}
	return first, nil
}

// workspaces gives the words that stand where a workspace's name belongs.
func (a attempt) workspaces() []string {
	if Verb(a.verb) == VerbReplace {
		return a.names[:min(len(a.names), 1)]
	}
	return a.names
}

func (a attempt) check(isWorkspace IsWorkspace) Refusals {
	switch {
	case !isVerb(a.verb):
		return Refuse(BadCommand, fmt.Sprintf("There is no command %.40q.", a.verb), usage)
	case !a.exact:
		return Refuse(BadCommand, fmt.Sprintf("A command starts with exactly `rpp %s`.", a.verb), usage)
	case Verb(a.verb) == VerbEmergency && len(a.names) == 0:
		return Refuse(BadCommand, "An emergency must name its workspaces.", emergencyUsage)
	case Verb(a.verb) == VerbDestroy && len(a.names) != 1:
		return Refuse(BadCommand, "`rpp destroy` takes exactly one workspace.", destroyUsage)
	case Verb(a.verb) == VerbReplace && len(a.names) < 2:
		return Refuse(BadCommand, "`rpp replace` takes one workspace, and at least one address.", replaceUsage)
	}
	var unknown []string
	for _, word := range a.workspaces() {
		if Verb(a.verb) == VerbHelp || !workspaceWord.MatchString(word) {
			return Refuse(BadCommand, fmt.Sprintf("The command cannot take %.40q: no option or other word is passed to Terraform.", word), usage)
		}
		if len(unknown) < maxListed && !slices.Contains(unknown, word) && !isWorkspace(word) {
			unknown = append(unknown, word)
		}
	}
	if unknown == nil {
		return nil
	}
	return Refuse(UnknownWorkspace, fmt.Sprintf("This repository has no workspace %s, so no part of the command was carried out.", listed(unknown, "or")),
		fmt.Sprintf("After `rpp %s`, write only names from the plan comment or the registry.", a.verb))
}

// PresumedVerb gives the verb of what may be a good command, for a job that cannot read the registry. It may be empty.
func PresumedVerb(body string) Verb {
	if lines, _ := visibleLines(body); len(lines) > 0 {
		if typed := lines[0].attempt(AnyWord); typed != nil && typed.check(AnyWord) == nil {
			return Verb(typed.verb)
		}
	}
	return ""
}

// Commands lists the comments that are good commands with that verb.
func Commands(comments []Comment, verb Verb, isWorkspace IsWorkspace) []Command {
	var commands []Command
	for _, comment := range comments {
		if command, refused := ParseCommand(comment, isWorkspace); refused == nil && command.Verb == verb {
			commands = append(commands, command)
		}
	}
	return commands
}

// Mentions reports whether the command gives the workspace's name.
func (c Command) Mentions(name registry.WorkspaceName) bool {
	return slices.Contains(c.Names, strings.ToLower(string(name)))
}

// Covers reports whether the command is meant for the workspace, if the pull request affects it.
func (c Command) Covers(name registry.WorkspaceName) bool {
	return len(c.Names) == 0 || c.Mentions(name)
}

package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/registry"
)

// Verb is what a command asks for.
type Verb string

// The verbs.
const (
	VerbPlan   Verb = "plan"
	VerbApply  Verb = "apply"
	VerbUnlock Verb = "unlock"
	VerbHelp   Verb = "help"
)

// Command is a well-formed command from a comment that was never edited.
type Command struct {
	Verb Verb
	// Names are the workspaces as typed, in lower case. None means every affected workspace.
	Names []string
	By    registry.Login
	At    time.Time
}

const usage = "Write `rpp plan`, `rpp apply` or `rpp unlock`, followed by nothing or by workspace names, or `rpp help`."

var workspaceWord = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,127}$`)

// commandWords gives the words after "rpp" on the comment's first line, and whether the line starts that way.
func commandWords(body string) ([]string, bool) {
	line := strings.TrimSpace(strings.TrimPrefix(body, "\ufeff"))
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	words := strings.Fields(strings.ToLower(strings.TrimPrefix(line, "/")))
	if len(words) == 0 || words[0] != "rpp" {
		return nil, false
	}
	return words[1:], true
}

// StartsLikeCommand tells a command, good or bad, from talk.
func StartsLikeCommand(body string) bool {
	_, starts := commandWords(body)
	return starts
}

// ParseCommand reads a comment as a command, or says why it is none.
func ParseCommand(comment Comment) (Command, Refusals) {
	words, starts := commandWords(comment.Body)
	switch {
	case !comment.Updated.Equal(comment.Created):
		// Anyone with write access can edit a comment, and it keeps its author's name.
		return Command{}, Refuse(BadCommand, "The comment was edited, so it is not a command.", "Write a new comment.")
	case !starts || len(words) == 0:
		return Command{}, Refuse(BadCommand, "The comment names no command.", usage)
	}
	command := Command{Verb: Verb(words[0]), By: comment.By, At: comment.Created}
	if !slices.Contains([]Verb{VerbPlan, VerbApply, VerbUnlock, VerbHelp}, command.Verb) {
		return Command{}, Refuse(BadCommand, fmt.Sprintf("There is no command %.40q.", words[0]), usage)
	}
	for _, word := range words[1:] {
		if command.Verb == VerbHelp || !workspaceWord.MatchString(word) {
			reason := fmt.Sprintf("The command cannot take %.40q: no option or other word is passed to Terraform.", word)
			return Command{}, Refuse(BadCommand, reason, usage)
		}
	}
	command.Names = slices.Compact(slices.Sorted(slices.Values(words[1:])))
	return command, nil
}

// Commands lists the comments that are good commands with that verb.
func Commands(comments []Comment, verb Verb) []Command {
	var commands []Command
	for _, comment := range comments {
		if command, refused := ParseCommand(comment); refused == nil && command.Verb == verb {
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

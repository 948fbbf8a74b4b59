package discover

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/registry"
)

// GapMark starts each gap. No field of the registry that can be a gap takes "<".
const GapMark = "<fill in: "

const preamble = `Drafted by rpp registry discover. Replace each value in angle brackets: rpp registry validate lists them.
A state's bucket and key must be the ones in use now. With any other, a plan would create everything again.
A gap in a team's defaults may use {name}, {team} and {dir}, or be filled in each workspace instead.`

// WriteYAML prints the draft as one file of a registry. It has no top-level defaults, so it can lie beside other files.
func (r *Result) WriteYAML(out io.Writer) error {
	doc, teams, workspaces := newMap(), newMap(), newMap()
	doc.set("version", &yaml.Node{Kind: yaml.ScalarNode, Value: "1"}, r.heading()...)
	if len(r.Ignore) > 0 {
		doc.set("repos", newMap().set(string(r.Repo), newMap().set("ignore", list(r.Ignore)).Node).Node)
	}
	members := map[registry.TeamName][]*Workspace{}
	for _, w := range r.Workspaces {
		members[w.Team] = append(members[w.Team], w)
		notes := w.Notes
		if len(w.BackendFiles) > 0 {
			notes = append([]string{"The state is from " + strings.Join(w.BackendFiles, " and ") + "."}, notes...)
		}
		workspaces.set(string(w.Name), w.entry(r.Repo), notes...)
	}
	for _, team := range r.Teams {
		teams.set(string(team.Name), team.entry(members[team.Name]))
	}
	doc.set("teams", teams.Node).set("workspaces", workspaces.Node)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(doc.Node); err != nil {
		return err
	}
	return encoder.Close()
}

func (r *Result) heading() []string {
	lines := strings.Split(preamble, "\n")
	for _, root := range r.Unsupported {
		lines = append(lines, fmt.Sprintf("Not supported: %s: %s", root.Title(), root.Problems[0].Message))
	}
	for _, conflict := range r.Conflicts {
		lines = append(lines, "Conflict: "+conflict.Message)
	}
	return lines
}

func (t *Team) entry(workspaces []*Workspace) *yaml.Node {
	entry := newMap()
	if len(t.Members)+len(t.GitHub) == 0 {
		entry.set("members", list([]string{gap("the owners' logins")}))
	}
	entry.set("members", list(t.Members)).set("github", list(t.GitHub), "GitHub teams need pipeline.github_app. Without an App, list members instead.")
	if len(t.Emails) > 0 {
		entry.set("email", text(t.Emails[0]), "CODEOWNERS names "+strings.Join(t.Emails, ", ")+". An address makes nobody an owner: list the login under members.")
	}
	state := newMap()
	for _, missing := range []struct {
		field Field
		what  string
	}{{Bucket, "the state's bucket"}, {Key, "the state's key"}, {Region, "the bucket's region"}, {KMSKey, "the state's KMS key, or none"}} {
		if slices.ContainsFunc(workspaces, func(w *Workspace) bool { return w.lacks(missing.field) }) {
			state.set(strings.TrimPrefix(string(missing.field), "state."), text(gap(missing.what)))
		}
	}
	return entry.set("defaults", newMap().set("state", state.Node).set("roles", roleGaps()).Node).Node
}

func (w *Workspace) entry(repo registry.Repo) *yaml.Node {
	entry := newMap().set("repo", text(repo)).set("dir", text(w.Dir)).set("team", text(w.Team))
	if w.Engine != registry.Terraform {
		entry.set("engine", text(w.Engine))
	}
	s := w.State
	state := newMap().set("bucket", text(s.Bucket)).set("key", text(s.Key)).set("region", text(s.Region)).set("kms_key", text(s.KMSKey)).
		set("workspace_key_prefix", text(s.WorkspaceKeyPrefix)).set("dynamodb_table", text(s.DynamoDBTable)).set("cli_workspace", text(s.CLIWorkspace))
	if w.lacks(CLIWorkspace) {
		state.set("cli_workspace", text(gap("the CLI workspace, or default")), "Each name in `terraform workspace list` that is in use needs an entry.")
	}
	if w.lacks(LockTable) {
		state.set("dynamodb_table", text(gap("a lock table")), "Before version 1.10, only a table can lock the state.")
	}
	vars, secrets, applySecrets, profiles := newMap(), newMap(), newMap(), newMap()
	for _, name := range w.UnsetSecrets {
		secrets.set("TF_VAR_"+name, text(gap("the secret's ARN")))
	}
	for _, name := range w.ephemeral {
		applySecrets.set("TF_VAR_"+name, text(gap("the secret's ARN")))
	}
	for _, name := range w.UnsetVars {
		vars.set(gap(name), text("its value"))
	}
	for _, name := range append(slices.Clone(w.Profiles), w.gapFor(Profiles, "profile")...) {
		profiles.set(name, roleGaps())
	}
	return entry.set("state", state.Node).set("var_files", list(w.VarFiles)).
		set("vars", vars.Node, "No file sets these. Write each as NAME: VALUE, or move it to secrets as TF_VAR_NAME.").
		set("secrets", newMap().set("plan", secrets.Node).set("apply", applySecrets.Node).Node).
		set("profiles", profiles.Node).set("allow", w.allowEntry()).Node
}

func (w *Workspace) allowEntry() *yaml.Node {
	allow := w.Allow
	programs := list(allow.Programs.Commands)
	if allow.Programs.Any {
		programs = &yaml.Node{Kind: yaml.ScalarNode, Value: "true"}
	}
	planRoles := slices.Clone(allow.Roles.Plan)
	for _, role := range w.gapFor(AllowedRoles, "read-only role") {
		planRoles = append(planRoles, registry.RoleARN(role))
	}
	return newMap().set("providers", list(allow.Providers)).set("modules", list(allow.Modules)).set("programs", programs).
		set("read_state", list(slices.Concat(allow.ReadState, w.gapFor(ReadState, "state")))).
		set("roles", newMap().set("plan", list(planRoles)).set("apply", list(allow.Roles.Apply)).Node).Node
}

// gapFor gives a gap if the code names something whose value the guard cannot know.
func (w *Workspace) gapFor(field Field, what string) []string {
	at, found := w.unknown[field]
	if !found {
		return nil
	}
	return []string{gap(fmt.Sprintf("each %s that the code works out, as at %s", what, at))}
}

func gap(what string) string { return GapMark + what + ">" }

func roleGaps() *yaml.Node {
	return newMap().set("plan", text(gap("the plan role's ARN"))).set("apply", text(gap("the apply role's ARN"))).Node
}

// mapping keeps its fields in order, and leaves out those that are empty.
type mapping struct{ *yaml.Node }

func newMap() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func (m mapping) set(name string, value *yaml.Node, comments ...string) mapping {
	if value.Value == "" && len(value.Content) == 0 {
		return m
	}
	key := text(name)
	for _, comment := range comments {
		// A line break in a file's name would end the comment.
		key.HeadComment += "# " + strings.Map(printable, comment) + "\n"
	}
	key.HeadComment = strings.TrimSuffix(key.HeadComment, "\n")
	m.Content = append(m.Content, key, value)
	return m
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return '?'
}

func text[T ~string](value T) *yaml.Node {
	node := &yaml.Node{}
	node.SetString(string(value))
	if strings.HasPrefix(node.Value, GapMark) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func list[T ~string](items []T) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		node.Content = append(node.Content, text(item))
	}
	return node
}

// Package registry loads and validates the map from each workspace to its repository, folder, team, state and roles.
//
// The types here are the validated form, with defaults filled in. Their JSON is what `rpp registry publish` stores.
package registry

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/diag"
)

// Registry is a whole, valid registry.
type Registry struct {
	// Pipeline is nil in a registry that is only validated or checked against.
	Pipeline   *Pipeline                    `json:"pipeline,omitempty"`
	Repos      map[Repo]RepoSettings        `json:"repos,omitempty"`
	Teams      map[TeamName]*Team           `json:"teams"`
	Workspaces map[WorkspaceName]*Workspace `json:"workspaces"`
	// Patterns make a further workspace of each root that they match. Their names hold FolderMark.
	Patterns map[WorkspaceName]*Workspace `json:"patterns,omitempty"`
	// Source is where its first file starts.
	Source diag.Place `json:"-"`

	// made keeps what the patterns have made, by name. spelled holds the folders that an entry spells out.
	made     sync.Map
	spelled  map[location]bool
	spelling sync.Once
}

// Pipeline describes the installation.
type Pipeline struct {
	Repo      Repo       `json:"repo"`
	Ref       string     `json:"ref"`
	OwnerID   int64      `json:"owner_id"`
	Account   string     `json:"account"`
	Region    string     `json:"region"`
	Bucket    string     `json:"bucket"`
	Release   Release    `json:"release,omitzero"`
	GitHubApp *GitHubApp `json:"github_app,omitempty"`
	Model     *Model     `json:"model,omitempty"`
	Emulator  *Emulator  `json:"emulator,omitempty"`
	Mirror    Mirror     `json:"mirror,omitzero"`
	// RepoSpelling is Repo as the registry spells it, if that differs. Use RepoAsSpelled.
	RepoSpelling string `json:"repo_spelling,omitempty"`
	// Issuer is empty for github.com's. Use IssuerURL.
	Issuer  string      `json:"issuer,omitempty"`
	Actions ActionsForm `json:"actions,omitempty"`
	// Runners holds GitHub's labels for each.
	Runners map[RunnerName][]string `json:"runners,omitempty"`
	Source  diag.Place              `json:"-"`
}

// RepoAsSpelled gives the central repository's name with its case, which IAM compares.
func (p *Pipeline) RepoAsSpelled() string { return cmp.Or(p.RepoSpelling, string(p.Repo)) }

// DefaultIssuer signs the OIDC tokens of github.com. IAM knows it by DefaultIssuerHost.
const (
	DefaultIssuer     = "https://" + DefaultIssuerHost
	DefaultIssuerHost = "token.actions.githubusercontent.com"
)

// IssuerURL gives the iss claim of the jobs' OIDC tokens.
func (p *Pipeline) IssuerURL() string { return cmp.Or(p.Issuer, DefaultIssuer) }

// ActionsForm is how the central workflows name the central actions.
type ActionsForm string

const (
	// ActionsOwnCommit is `$/PATH`: the action at the workflow's own commit.
	ActionsOwnCommit ActionsForm = ""
	// ActionsByName is `OWNER/NAME/PATH@REF`, for servers that lack `$/`.
	ActionsByName ActionsForm = "by_name"
)

// Release is the archive of rpp that jobs download.
type Release struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// GitHubApp reads GitHub teams and private modules.
type GitHubApp struct {
	ID         int64     `json:"id"`
	PrivateKey SecretARN `json:"private_key"`
}

// ModelAPI is the way a model is called.
type ModelAPI string

// The model APIs.
const (
	Bedrock ModelAPI = "bedrock"
	OpenAI  ModelAPI = "openai"
)

// Model is the language model behind the AI review.
type Model struct {
	API    ModelAPI  `json:"api"`
	ID     string    `json:"id"`
	Region string    `json:"region,omitempty"`
	URL    string    `json:"url,omitempty"`
	APIKey SecretARN `json:"api_key,omitempty"`
	// Context is how many tokens the model takes, question and answer together. Zero leaves it to the review.
	Context int `json:"context,omitempty"`
}

// Mirror replaces the public download sites.
type Mirror struct {
	Terraform  string `json:"terraform,omitempty"`
	OpenTofu   string `json:"opentofu,omitempty"`
	Terragrunt string `json:"terragrunt,omitempty"`
	Providers  string `json:"providers,omitempty"`
}

// RepoSettings are a repository's optional settings.
type RepoSettings struct {
	// ID pins the repository, so that a new one of the same name gets nothing. Zero pins nothing.
	ID int64 `json:"id,omitempty"`
	// Ignore holds patterns for roots that rpp leaves alone.
	Ignore []string `json:"ignore,omitempty"`
}

// Team owns workspaces.
type Team struct {
	Name        TeamName     `json:"name"`
	Description string       `json:"description,omitempty"`
	Members     []Login      `json:"members,omitempty"`
	GitHub      []GitHubTeam `json:"github,omitempty"`
	Email       string       `json:"email,omitempty"`
	Source      diag.Place   `json:"-"`
}

// All lists, by name, every workspace that is known without a look at the code.
func (r *Registry) All() []*Workspace { return sorted(r.Workspaces, everyWorkspace) }

// In is All for one repository.
func (r *Registry) In(repo Repo) []*Workspace {
	return sorted(r.Workspaces, func(w *Workspace) bool { return w.Repo == repo })
}

func everyWorkspace(*Workspace) bool { return true }

// ByName orders workspaces.
func ByName(a, b *Workspace) int { return cmp.Compare(a.Name, b.Name) }

// Union gives each workspace of some lists once, by name.
func Union(lists ...[]*Workspace) []*Workspace {
	return slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(lists...)), ByName))
}

func sorted(workspaces map[WorkspaceName]*Workspace, keep func(*Workspace) bool) []*Workspace {
	var kept []*Workspace
	for _, workspace := range workspaces {
		if keep(workspace) {
			kept = append(kept, workspace)
		}
	}
	slices.SortFunc(kept, ByName)
	return kept
}

// Find looks a workspace up by its name as a person typed it. It gives nil when there is none. A pattern answers to
// the name of every folder that it could take, whether or not the code has it.
func (r *Registry) Find(typed string) *Workspace {
	if workspace := r.listed(typed); workspace != nil {
		return workspace
	}
	return r.fromPattern(func(pattern *Workspace) (string, bool) { return pattern.folderNamed(typed) })
}

func (r *Registry) listed(typed string) *Workspace {
	if workspace, ok := r.Workspaces[WorkspaceName(typed)]; ok {
		return workspace
	}
	for name, workspace := range r.Workspaces {
		if strings.EqualFold(string(name), typed) {
			return workspace
		}
	}
	return nil
}

// Workspace is Find for a name that rpp itself wrote.
func (r *Registry) Workspace(name WorkspaceName) *Workspace {
	if workspace := r.Workspaces[name]; workspace != nil {
		return workspace
	}
	if made, ok := r.made.Load(name); ok {
		return made.(*Workspace)
	}
	return r.fromPattern(func(pattern *Workspace) (string, bool) { return folderIn(string(pattern.Name), string(name)) })
}

// StateOwner gives the workspace that keeps its state in that object, or would, or nil.
func (r *Registry) StateOwner(bucket, objectKey string) *Workspace {
	for _, workspace := range r.Workspaces {
		if workspace.State.Bucket == bucket && workspace.State.ObjectKey() == objectKey {
			return workspace
		}
	}
	return r.fromPattern(func(pattern *Workspace) (string, bool) {
		folder, matches := folderIn(pattern.State.ObjectKey(), objectKey)
		return folder, matches && pattern.State.Bucket == bucket
	})
}

// Named gives the workspaces of these names, in their order. One that does not exist is nil.
func (r *Registry) Named(names []WorkspaceName) []*Workspace {
	workspaces := make([]*Workspace, len(names))
	for i, name := range names {
		workspaces[i] = r.Workspace(name)
	}
	return workspaces
}

package discover

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Result is a draft of the registry. Its lists are never nil.
type Result struct {
	Repo        registry.Repo `json:"repo"`
	Workspaces  []*Workspace  `json:"workspaces"`
	Teams       []*Team       `json:"teams"`
	Unsupported []Unsupported `json:"unsupported"`
	// Ignore holds the patterns that keep unsupported roots from failing a pull request.
	Ignore []string `json:"ignore"`
	// Conflicts are between workspaces. The registry refuses them too.
	Conflicts diag.List `json:"conflicts"`

	existing existing
}

// Workspace is a draft of one workspace. A value that the code does not give is empty.
type Workspace struct {
	Name registry.WorkspaceName `json:"name"`
	// Entry is its name in the YAML. With an Environment, the entry stands for others too.
	Entry       string            `json:"entry"`
	Environment string            `json:"environment,omitempty"`
	Dir         string            `json:"dir"`
	Team        registry.TeamName `json:"team"`
	State       registry.State    `json:"state"`
	Engine      registry.Engine   `json:"engine"`
	VarFiles    []string          `json:"var_files,omitempty"`
	// BackendFiles are the files for -backend-config that gave the state.
	BackendFiles []string       `json:"backend_files,omitempty"`
	Allow        registry.Allow `json:"allow,omitzero"`
	Profiles     []string       `json:"profiles,omitempty"`
	// UnsetVars and UnsetSecrets are required, and no file gives them a value.
	UnsetVars    []string `json:"unset_vars,omitempty"`
	UnsetSecrets []string `json:"unset_secrets,omitempty"`
	// The fields of a Terragrunt unit. SecretEnv names the secrets that it asks for, as variables or as files.
	Terragrunt  bool                     `json:"terragrunt,omitempty"`
	Env         map[string]string        `json:"env,omitempty"`
	SecretFiles map[string]string        `json:"secret_files,omitempty"`
	SecretEnv   []string                 `json:"secret_env,omitempty"`
	DependsOn   []registry.WorkspaceName `json:"depends_on,omitempty"`
	// ephemeral are the secrets that an apply needs again.
	ephemeral []string
	// Gaps names the fields to fill in.
	Gaps []Field `json:"gaps"`
	// Notes say what to confirm.
	Notes []string `json:"notes,omitempty"`

	// label tells it from the other workspaces of its folder. It is guessed if no file is named after it.
	label   string
	guessed bool
	// at is the backend block, and files are those in the root's folder.
	at    diag.Place
	files []string
	// backendRole serves people who run Terraform by hand.
	backendRole registry.RoleARN
	// unknown holds, for a gap, the first place in the code that needs it.
	unknown  map[Field]diag.Place
	problems diag.List
	// unit has the values that a unit is read with, and after the folders that it comes after.
	unit  *registry.Workspace
	after []string
	// needed keeps a draft that has problems.
	needed bool
}

// Field is a workspace's field in the registry.
type Field string

// The fields that can be gaps.
const (
	Bucket       Field = "state.bucket"
	Key          Field = "state.key"
	Region       Field = "state.region"
	KMSKey       Field = "state.kms_key"
	CLIWorkspace Field = "state.cli_workspace"
	LockTable    Field = "state.dynamodb_table"
	Secrets      Field = "secrets"
	Roles        Field = "roles"
	Vars         Field = "vars"
	Env          Field = "env"
	Profiles     Field = "profiles"
	AllowedRoles Field = "allow.roles"
	ReadState    Field = "allow.read_state"
)

func (w *Workspace) lacks(field Field) bool { return slices.Contains(w.Gaps, field) }

func (w *Workspace) isDrafted() bool { return len(w.problems) == 0 || w.needed }

func (w *Workspace) addGap(field Field) {
	if !w.lacks(field) {
		w.Gaps = append(w.Gaps, field)
	}
}

// Unsupported is a root, or one environment of a root, that rpp cannot run as it stands.
type Unsupported struct {
	Dir         string    `json:"dir"`
	Environment string    `json:"environment,omitempty"`
	Problems    diag.List `json:"problems"`
}

// Repository drafts entries for the roots in one folder of a repository, or in all of it if that is ".".
// The file system is rooted at the repository, and implements fs.ReadLinkFS. What is known, if not nil, is left out.
func Repository(ctx context.Context, fsys fs.FS, repo registry.Repo, under string, known *registry.Sources) (*Result, error) {
	tfcode.KeepRepository()
	scanned, err := scanRepository(ctx, fsys)
	if err != nil {
		return nil, err
	}
	if err := scanned.draftUnits(ctx, repo); err != nil {
		return nil, err
	}
	owners, err := readCodeOwners(fsys)
	if err != nil {
		return nil, err
	}
	result := &Result{Repo: repo, Workspaces: []*Workspace{}, Unsupported: []Unsupported{}, Ignore: []string{}, existing: existing{known, repo}}
	var supported []*folder
	for _, f := range scanned.roots(under) {
		if result.existing.ignores(f.dir) || f.backend != "s3" && !f.terragrunt && len(result.existing.at(f.dir)) > 0 {
			continue
		}
		if problems := f.whyUnsupported(fsys); len(problems) > 0 {
			result.Unsupported = append(result.Unsupported, Unsupported{Dir: f.dir, Problems: problems})
		} else {
			supported = append(supported, f)
		}
	}
	if err := inParallel(ctx, supported, func(f *folder) { f.drafts = scanned.workspaces(f) }); err != nil {
		return nil, err
	}
	var drafts []*Workspace
	for _, f := range supported {
		drafts = append(drafts, f.drafts...)
	}
	drafts = slices.DeleteFunc(drafts, result.existing.has)
	nameWorkspaces(repo, drafts, result.existing.hasName)
	if err := grant(ctx, fsys, result.existing, drafts); err != nil {
		return nil, err
	}
	registered := map[string]bool{}
	for _, w := range drafts {
		if len(w.problems) > 0 {
			result.Unsupported = append(result.Unsupported, Unsupported{w.Dir, w.label, w.problems.Sorted()})
		}
		if w.isDrafted() {
			result.Workspaces, registered[w.Dir] = append(result.Workspaces, w), true
		}
	}
	slices.SortStableFunc(result.Unsupported, func(a, b Unsupported) int { return strings.Compare(a.Dir, b.Dir) })
	for _, root := range result.Unsupported {
		// A root with no backend fails no pull request, and should be noticed once it has one.
		if f := scanned.folders[root.Dir]; !registered[root.Dir] && len(result.existing.at(root.Dir)) == 0 && (f.backend != "" || f.terragrunt) {
			result.Ignore = append(result.Ignore, patternFor(root.Dir))
		}
	}
	result.Ignore = slices.Compact(result.Ignore)
	result.Teams = assignTeams(result.existing, owners, result.Workspaces)
	result.Conflicts = append(sharedStates(drafts), sharedRoles(result.Workspaces)...).Sorted()
	return result, nil
}

// patternFor stands ? in for each character that a pattern cannot hold, or would act on.
func patternFor(dir string) string {
	return strings.Map(func(r rune) rune {
		if registry.ValueProblem("workspaces.*.dir", fmt.Sprintf("a%ca", r)) != "" {
			return '?'
		}
		return r
	}, dir)
}

func isWithin(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

func upFrom(dir string) []string {
	if dir == "." {
		return []string{dir}
	}
	return append([]string{dir}, upFrom(path.Dir(dir))...)
}

func inParallel[T any](ctx context.Context, items []T, do func(T)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() == nil {
				do(item)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

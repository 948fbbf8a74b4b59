package run

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/terragrunt"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tfstate"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// keptAccess asks for the session and the secrets once, since a unit needs them ahead of the engine.
type keptAccess struct {
	Access
	endpoint *role.Endpoint
	session  memo.Value[*role.Session]
	secrets  memo.Value[map[string]string]
}

func (a *keptAccess) Session(ctx context.Context) (*role.Session, error) {
	return a.session.Get(func() (*role.Session, error) { return a.Access.Session(ctx) })
}

func (a *keptAccess) Secrets(ctx context.Context, session *role.Session) (map[string]string, error) {
	return a.secrets.Get(func() (map[string]string, error) { return a.Access.Secrets(ctx, session) })
}

// connect gives Terragrunt what the engine will have, and reads the dependencies' outputs. It also gives the sensitive ones.
func (u *unitRun) connect(ctx context.Context, unit *tgcode.Unit) (_ terragrunt.Outputs, masked []string, err error) {
	session, err := u.access.Session(ctx)
	if err != nil {
		return nil, nil, err
	}
	u.access.endpoint.Serve(session)
	if err := u.access.SetProfiles(ctx, u.session.Companion); err != nil {
		return nil, nil, err
	}
	if err := u.handOverSecrets(ctx, session); err != nil {
		return nil, nil, err
	}
	outputs := terragrunt.Outputs{}
	for _, dependency := range unit.Dependencies {
		if _, read := outputs[dependency.Dir]; !dependency.ReadsState || read && len(outputs[dependency.Dir]) > 0 {
			continue
		}
		found, err := u.outputsOf(ctx, session, dependency)
		if err != nil {
			return nil, nil, u.atFault(err)
		}
		if masked = append(masked, found.Secrets()...); u.withoutSecrets {
			found = found.WithoutSecrets(engine.Placeholder)
		}
		outputs[dependency.Dir] = found
	}
	u.request.Secrets.Add(masked...)
	return outputs, masked, nil
}

func (u *unitRun) handOverSecrets(ctx context.Context, session *role.Session) error {
	secrets, err := u.access.Secrets(ctx, session)
	if err != nil {
		return err
	}
	env, files := maps.Clone(secrets), map[string]tgcode.File{}
	for name := range env {
		if u.withoutSecrets {
			env[name] = engine.Placeholder
		}
	}
	for _, secret := range slices.Sorted(maps.Keys(u.request.Workspace.SecretFiles)) {
		name, content := u.request.Workspace.SecretFiles[secret], secrets[secret]
		if u.withoutSecrets {
			return diag.Errorf(diag.Place{}, "a dry run gets no secret, and the unit reads %s from one", name).WithFix("Turn `checks.dry_run` off for this workspace.")
		}
		files[name], u.secretValues = tgcode.File{Content: []byte(content)}, append(u.secretValues, tgcode.ValuesIn(name, content)...)
	}
	u.secretValues = append(u.secretValues, slices.Sorted(maps.Values(env))...)
	u.request.Secrets.Add(u.secretValues...)
	u.session.Companion.SetSecrets(env)
	return terragrunt.Put(u.options.Root, tgcode.Changes{Files: files})
}

// removeSecretFiles keeps only those that the engine reads, since what stays is stored with the plan.
func (u *unitRun) removeSecretFiles() error {
	var spare tgcode.Changes
	read := u.root.Workspace(u.request.Workspace).VarFiles
	for _, name := range u.request.Workspace.SecretFiles {
		if !layout.Within(name, u.root.Dir) && !slices.ContainsFunc(read, func(file string) bool { return path.Join(u.root.Dir, file) == name }) {
			spare.Removed = append(spare.Removed, name)
		}
	}
	return terragrunt.Put(u.options.Root, spare)
}

func (u *unitRun) outputsOf(ctx context.Context, session *role.Session, dependency *tgcode.Dependency) (tfstate.Outputs, error) {
	// The guard has refused any other number.
	_, allowed := dependency.Upstreams(u.request.Registry, u.request.Workspace)
	upstream, config := allowed[0], session.Config()
	config.Region = upstream.State.Region
	outputs, err := tfstate.Open(config, upstream.State).Outputs(ctx)
	if err == nil && len(outputs) == 0 && dependency.Used {
		err = diag.Errorf(tfcode.Place(dependency.At), "the dependency %q is the workspace %s, which has no outputs yet, and rpp applies no mock", dependency.Name, upstream.Name).
			WithFix("Apply %s first, and then comment `rpp plan`. With it under depends_on, one pull request can change both.", upstream.Name)
	}
	return outputs, err
}

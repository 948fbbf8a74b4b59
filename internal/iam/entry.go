package iam

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Issuer is IAM's name for github.com's issuer of OIDC tokens, and Audience is whom jobs ask them for.
const (
	Issuer   = registry.DefaultIssuerHost
	Audience = "sts.amazonaws.com"
)

const (
	issuerScheme     = "https://"
	providerResource = "oidc-provider/"
)

var workflows = registry.ByPhase[[]string]{Plan: []string{"plan.yml", "rpp.yml"}, Apply: []string{"apply.yml"}}

// issuer ends the provider's ARN, and starts each of its condition keys.
func (d *designer) issuer() string { return strings.TrimPrefix(d.pipeline.IssuerURL(), issuerScheme) }

func (d *designer) provider() string {
	return fmt.Sprintf("arn:%s:iam::%s:%s%s", d.partition, d.pipeline.Account, providerResource, d.issuer())
}

// IssuerURL is the address of the OIDC provider.
func (in *Installation) IssuerURL() string {
	_, issuer, _ := strings.Cut(in.Provider, providerResource)
	return issuerScheme + issuer
}

func (d *designer) entryARN(repo registry.Repo, phase registry.Phase) string {
	return string(d.partition.Role(d.pipeline.Account, EntryRoleName(repo, phase)))
}

// webTrust lets in the jobs that a repository runs from the central workflows.
//
// The workflow is compared with case, or anyone who could push the branch "Main" would be trusted. That takes in the
// central repository's name: IAM is reported to refuse a pattern that starts with *, even beside an exact test. The
// calling repository's name is a key of its own, and is compared as GitHub compares it.
func (d *designer) webTrust(repo registry.Repo, files []string, more Tests) Policy {
	key := func(claim string) string { return d.issuer() + ":" + claim }
	var names []string
	for _, file := range files {
		names = append(names, literal(d.pipeline.RepoAsSpelled()+"/.github/workflows/"+file+"@"+d.pipeline.Ref))
	}
	exact := Tests{key("aud"): {Audience}, key("repository_owner_id"): {strconv.FormatInt(d.pipeline.OwnerID, 10)}, key("job_workflow_ref"): names}
	if id := d.reg.Repos[repo].ID; id != 0 {
		exact[key("repository_id")] = []string{strconv.FormatInt(id, 10)}
	}
	for claim, values := range more {
		exact[key(claim)] = values
	}
	trust := NewPolicy(Statement{
		Effect: Allow, Principal: Principal{"Federated": {d.provider()}}, Action: []Action{AssumeWithWebIdentity},
		Condition: Condition{"StringEquals": exact, "StringEqualsIgnoreCase": {key("repository"): {string(repo)}}},
	})
	if size := trust.size(); size > TrustPolicyLimit {
		d.found = append(d.found, diag.Errorf(d.pipeline.Source, "the trust in %s of %s needs %d characters and AWS allows %d", files[0], repo, size, TrustPolicyLimit).
			WithFix("Shorten pipeline.ref, or the name of the central repository."))
	}
	return trust
}

func (d *designer) publisher() Role {
	return Role{
		ARN: d.partition.Role(d.pipeline.Account, PublisherRoleName), Kind: PublisherRole, Repo: d.pipeline.Repo,
		Trust: d.webTrust(d.pipeline.Repo, []string{"publish.yml"}, Tests{"ref": {literal(d.pipeline.Ref)}}),
		Policy: NewPolicy(slices.Concat(
			allow("Publish", d.inRecords(records.RegistryKey), nil, PutObject),
			d.readRecords([]string{registryFolder}),
			d.useRecordsKey(Decrypt, GenerateDataKey),
		)...),
	}
}

func (d *designer) entryRole(repo registry.Repo, phase registry.Phase) Role {
	var targets, tokens, siblings []string
	for _, ws := range d.workspaces {
		roles := []string{string(ws.Roles.In(phase)), string(ws.StateRole(phase))}
		if siblings = append(siblings, roles...); ws.Repo == repo {
			targets, tokens = append(targets, roles...), append(tokens, registryTokens(ws)...)
		}
	}
	own := slices.Concat(
		d.readRecords(append(folders(repo, readableKinds...), registryFolder)),
		allow("WriteOnce", d.inRecords(folders(repo, writeOnceKinds.In(phase)...)...), ifAbsent, PutObject),
		d.useRecordsKey(Decrypt, GenerateDataKey),
		readSecrets(d.pipelineSecrets(phase)),
	)
	if phase == registry.Apply {
		own = append(own, allow("Lock", d.inRecords(folders(repo, records.Locks)...), nil, PutObject)...)
	} else {
		own = append(own, d.invokeModel()...)
	}
	split := fmt.Sprintf("Split %s into several repositories, let its workspaces share roles, "+
		"or give its %s roles a start or an ending that no other role has.", repo, phase)
	return Role{
		ARN: registry.RoleARN(d.entryARN(repo, phase)), Kind: EntryRole, Phase: phase, Repo: repo,
		Trust: d.webTrust(repo, workflows.In(phase), nil),
		Policy: d.fitQuota(d.pipeline.Source, "the policy of "+EntryRoleName(repo, phase), InlinePolicyLimit, split, func(c *nameCompactor) []Statement {
			// Another repository's roles of this phase trust only its own entry role.
			return slices.Concat(own, readSecrets(c.list(tokens)), allow("AssumeWorkspaceRoles", c.rolesAnywhere(targets, siblings), nil, AssumeRole, SetSourceIdentity))
		}),
	}
}

func (d *designer) pipelineSecrets(phase registry.Phase) []string {
	var arns []string
	if app := d.pipeline.GitHubApp; app != nil {
		arns = append(arns, string(app.PrivateKey))
	}
	if model := d.pipeline.Model; model != nil && model.APIKey != "" && phase == registry.Plan {
		arns = append(arns, string(model.APIKey))
	}
	if emulator := d.pipeline.Emulator; emulator != nil && emulator.Token != "" && phase == registry.Plan {
		arns = append(arns, string(emulator.Token))
	}
	return arns
}

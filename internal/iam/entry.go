package iam

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// Issuer is the host that signs GitHub's OIDC tokens, and Audience is whom jobs ask them for.
const (
	Issuer   = "token.actions.githubusercontent.com"
	Audience = "sts.amazonaws.com"
)

var workflows = registry.ByPhase[[]string]{Plan: []string{"plan.yml", "rpp.yml"}, Apply: []string{"apply.yml"}}

func (d *designer) provider() string {
	return fmt.Sprintf("arn:%s:iam::%s:oidc-provider/%s", d.partition, d.pipeline.Account, Issuer)
}

func (d *designer) entryARN(repo registry.Repo, phase registry.Phase) string {
	return string(d.partition.Role(d.pipeline.Account, EntryRoleName(repo, phase)))
}

// webTrust lets in the jobs that a repository runs from the central workflows.
//
// GitHub keeps a repository's case, which the registry has lost, so the name is compared without it. A branch's case
// matters, or anyone who could push "Main" would be trusted. So the workflow is tested twice.
func (d *designer) webTrust(repo registry.Repo, files []string, more Tests) Policy {
	var whole, endings []string
	for _, file := range files {
		ending := literal("/.github/workflows/" + file + "@" + d.pipeline.Ref)
		whole, endings = append(whole, string(d.pipeline.Repo)+ending), append(endings, "*"+ending)
	}
	exact := Tests{Issuer + ":aud": {Audience}, Issuer + ":repository_owner_id": {strconv.FormatInt(d.pipeline.OwnerID, 10)}}
	if id := d.reg.Repos[repo].ID; id != 0 {
		exact[Issuer+":repository_id"] = []string{strconv.FormatInt(id, 10)}
	}
	for claim, values := range more {
		exact[Issuer+":"+claim] = values
	}
	return NewPolicy(Statement{
		Effect: Allow, Principal: Principal{"Federated": {d.provider()}}, Action: []Action{AssumeWithWebIdentity},
		Condition: Condition{
			"StringEquals":           exact,
			"StringEqualsIgnoreCase": {Issuer + ":repository": {string(repo)}, Issuer + ":job_workflow_ref": whole},
			"StringLike":             {Issuer + ":job_workflow_ref": endings},
		},
	})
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
	var targets []string
	for _, ws := range d.workspaces {
		if ws.Repo == repo {
			targets = append(targets, string(ws.Roles.In(phase)))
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
		own = append(own, allow("Review", d.bedrockModels(), nil, "bedrock:InvokeModel")...)
	}
	split := fmt.Sprintf("Split %s into several repositories, let its workspaces share roles, "+
		"or give its %s roles a start or an ending that no other role has.", repo, phase)
	return Role{
		ARN: registry.RoleARN(d.entryARN(repo, phase)), Kind: EntryRole, Phase: phase, Repo: repo,
		Trust: d.webTrust(repo, workflows.In(phase), nil),
		Policy: d.fitQuota(d.pipeline.Source, "the policy of "+EntryRoleName(repo, phase), InlinePolicyLimit, split, func(c *nameCompactor) []Statement {
			return slices.Concat(own, allow("AssumeWorkspaceRoles", c.roles(targets), nil, AssumeRole, SetSourceIdentity))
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

// profileID matches an inference profile's id, which is a model's with an area in front.
var profileID = regexp.MustCompile(`^(?:us|us-gov|eu|apac|au|ca|jp|global)\.(.+)$`)

// bedrockModels includes the model behind an inference profile, in every region that the profile may send a call to.
func (d *designer) bedrockModels() []Resource {
	model := d.pipeline.Model
	if model == nil || model.API != registry.Bedrock {
		return nil
	}
	start, region := "arn:"+string(d.partition)+":bedrock:", cmp.Or(model.Region, d.pipeline.Region)
	arn := literal(model.ID)
	switch {
	case strings.HasPrefix(arn, "arn:"):
	case profileID.MatchString(arn):
		arn = start + region + ":" + d.pipeline.Account + ":inference-profile/" + arn
	default:
		arn = start + region + "::foundation-model/" + arn
	}
	_, profile, _ := strings.Cut(arn, ":inference-profile/")
	if match := profileID.FindStringSubmatch(profile); match != nil {
		return []Resource{Resource(arn), Resource(start + "*::foundation-model/" + match[1])}
	}
	return []Resource{Resource(arn)}
}

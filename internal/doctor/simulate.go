package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

var (
	objectWrites = []string{"s3:PutObject", "s3:DeleteObject", "s3:DeleteObjectVersion"}
	// mutations is a sample, since no list of every action that writes would stay complete.
	mutations = []string{
		"cloudformation:CreateStack", "cloudtrail:StopLogging", "dynamodb:DeleteTable", "dynamodb:PutItem",
		"ec2:AuthorizeSecurityGroupIngress", "ec2:CreateTags", "ec2:RunInstances", "ec2:TerminateInstances",
		"ecr:PutImage", "ecs:UpdateService", "eks:DeleteCluster", "elasticloadbalancing:DeleteLoadBalancer",
		"iam:AttachRolePolicy", "iam:CreateAccessKey", "iam:CreateRole", "iam:PassRole", "iam:PutRolePolicy",
		"iam:UpdateAssumeRolePolicy", "kms:PutKeyPolicy", "kms:ScheduleKeyDeletion", "lambda:InvokeFunction",
		"lambda:UpdateFunctionCode", "logs:DeleteLogGroup", "rds:DeleteDBInstance", "route53:ChangeResourceRecordSets",
		"s3:CreateBucket", "s3:DeleteBucket", "s3:PutBucketPolicy", "s3:PutObject", "secretsmanager:PutSecretValue",
		"sns:Publish", "sqs:SendMessage", "ssm:PutParameter", "ssm:SendCommand",
	}
)

const objectsPerCall = 30

// planRoles gives every role that a plan can hold, with the workspaces whose plans hold it.
func planRoles(reg *registry.Registry) map[registry.RoleARN][]*registry.Workspace {
	roles := map[registry.RoleARN][]*registry.Workspace{}
	for _, ws := range reg.Declared() {
		entry := iam.PartitionOf(reg.Pipeline.Region).Role(reg.Pipeline.Account, iam.EntryRoleName(ws.Repo, registry.Plan))
		for _, role := range slices.Compact(append(iam.AssumableRoles(ws, registry.Plan), ws.Roles.Plan, ws.StateRole(registry.Plan), entry)) {
			roles[role] = append(roles[role], ws)
		}
	}
	return roles
}

// simulation gathers IAM's answers for one role.
type simulation struct {
	client *awsiam.Client
	role   registry.RoleARN
	// allowed holds "ACTION on RESOURCE", and unknown the condition keys that IAM had no value for.
	allowed, unknown map[string]bool
}

func (c *checker) planRole(ctx context.Context, role registry.RoleARN, workspaces []*registry.Workspace, ownKeys map[string]bool, t *task) {
	account := c.accounts.enter(accountOf(role), t)
	if account == nil {
		return
	}
	pipeline := c.Registry.Pipeline
	object := func(bucket, key string) string {
		return fmt.Sprintf("arn:%s:s3:::%s/%s", iam.PartitionOf(pipeline.Region), bucket, key)
	}
	objects := []string{object(pipeline.Bucket, records.RegistryKey)}
	for _, ws := range workspaces {
		objects = append(objects, object(ws.State.Bucket, ws.InFolder("any").State.ObjectKey()))
	}
	s := simulation{client: account.iam, role: role, allowed: map[string]bool{}, unknown: map[string]bool{}}
	region := workspaces[0].State.Region
	err := s.ask(ctx, mutations, nil, region)
	for batch := range slices.Chunk(objects, objectsPerCall) {
		if err == nil {
			err = s.ask(ctx, objectWrites, batch, region)
		}
	}
	at := diag.Place{File: string(role)}
	if err != nil {
		t.notChecked(at, "whether it can write", err, "See that the role exists, and that your credentials have iam:SimulatePrincipalPolicy.")
	}
	if len(s.allowed) > 0 {
		t.add(diag.Errorf(at, "a plan holds this role, and it can write: %s", firstFew(slices.Sorted(maps.Keys(s.allowed)))).
			WithFix("Move those permissions to the apply role. A plan runs code that nobody has reviewed."))
	}
	maps.DeleteFunc(s.unknown, func(key string, _ bool) bool { return ownKeys[strings.ToLower(key)] })
	if len(s.unknown) > 0 {
		t.add(diag.Warningf(at, "its policies depend on %s, which the simulator had no value for", firstFew(slices.Sorted(maps.Keys(s.unknown)))).
			WithFix("Read the statements with those conditions, and see that none allows a write."))
	}
}

func (s simulation) ask(ctx context.Context, actions, resources []string, region string) error {
	pages := awsiam.NewSimulatePrincipalPolicyPaginator(s.client, &awsiam.SimulatePrincipalPolicyInput{
		PolicySourceArn: new(string(s.role)), ActionNames: actions, ResourceArns: resources,
		// Without these, the usual denials of other regions and of plain HTTP would hide every permission.
		ContextEntries: []types.ContextEntry{
			{ContextKeyName: new("aws:RequestedRegion"), ContextKeyType: types.ContextKeyTypeEnumString, ContextKeyValues: []string{region}},
			{ContextKeyName: new("aws:SecureTransport"), ContextKeyType: types.ContextKeyTypeEnumBoolean, ContextKeyValues: []string{"true"}},
		},
	})
	answered := map[string]bool{}
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, result := range page.EvaluationResults {
			action := aws.ToString(result.EvalActionName)
			answered[action] = result.EvalDecision != ""
			if len(result.ResourceSpecificResults) == 0 {
				s.note(action, result.EvalResourceName, result.EvalDecision, result.MissingContextValues)
			}
			for _, one := range result.ResourceSpecificResults {
				s.note(action, one.EvalResourceName, one.EvalResourceDecision, slices.Concat(result.MissingContextValues, one.MissingContextValues))
			}
		}
	}
	for _, action := range actions {
		if !answered[action] {
			return fmt.Errorf("the simulator gave no answer for %s", action)
		}
	}
	return nil
}

func (s simulation) note(action string, resource *string, decision types.PolicyEvaluationDecisionType, missing []string) {
	if decision == types.PolicyEvaluationDecisionTypeAllowed {
		s.allowed[action+" on "+aws.ToString(resource)] = true
		return
	}
	for _, key := range missing {
		s.unknown[key] = true
	}
}

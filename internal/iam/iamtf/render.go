// Package iamtf writes an installation as Terraform, with the policies that teams adopt beside it.
package iamtf

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/iam"
)

// Options say what exists already.
type Options struct {
	// ExistingProvider leaves the OIDC provider to whoever made it.
	ExistingProvider bool
	// Import and Skip name roles by ARN, or by a pattern for their names. Skip wins.
	Import, Skip []string
}

// Rollout is the script that applies every account's folder.
const Rollout = "rollout.sh"

//go:embed rollout.sh
var rolloutScript string

// Files maps a slash-separated path to its content.
type Files map[string][]byte

// Render gives a root module for each account, and the folder "adopt".
func Render(in *iam.Installation, options Options) (Files, error) {
	for _, pattern := range slices.Concat(options.Import, options.Skip) {
		if !slices.ContainsFunc(in.Roles, func(role iam.Role) bool { return names([]string{pattern}, role) }) {
			return nil, fmt.Errorf("%q matches no role that rpp would create: give a role's ARN, its name, or a pattern such as \"storage-*\"", pattern)
		}
	}
	files := Files{"adopt/auditor-policy.json": indented(in.Auditor), Rollout: []byte(strings.ReplaceAll(rolloutScript, "__PARTITION__", string(in.Partition)))}
	roots := map[string]*hclwrite.File{in.Account: newRoot(in.Account, in.Region)}
	pipeline(roots[in.Account].Body(), in, options)
	for _, role := range in.Roles {
		if names(options.Skip, role) {
			files[adopted(role, "trust")], files[adopted(role, "policy")] = indented(role.Trust), indented(role.Policy)
			continue
		}
		if roots[role.Account()] == nil {
			roots[role.Account()] = newRoot(role.Account(), in.Region)
		}
		addRole(roots[role.Account()].Body(), role, options)
	}
	for account, root := range roots {
		files[account+"/rpp.tf"] = append([]byte(heading), root.Bytes()...)
	}
	for _, bucket := range in.StateBuckets {
		files["adopt/buckets/"+bucket.Name+".json"] = indented(bucket.Policy)
	}
	for _, hop := range in.Hops {
		files[adopted(hop, "next-hop-trust")] = indented(hop.Trust)
	}
	return files, nil
}

const heading = "# Written by `rpp iam`, which replaces this file. Put a backend and your own permissions in others beside it.\n\n"

func names(patterns []string, role iam.Role) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == string(role.ARN) || doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(role.Name()))
	})
}

func adopted(role iam.Role, what string) string {
	return fmt.Sprintf("adopt/roles/%s/%s.%s.json", role.Account(), role.Name(), what)
}

func indented(policy iam.Policy) []byte {
	text, _ := json.MarshalIndent(policy, "", "  ") // Strings always encode.
	return append(text, '\n')
}

func newRoot(account, region string) *hclwrite.File {
	file := hclwrite.NewEmptyFile()
	settings := file.Body().AppendNewBlock("terraform", nil).Body()
	set(settings, "required_version", ">= 1.5")
	nested(settings, "required_providers").SetAttributeValue("aws",
		cty.ObjectVal(map[string]cty.Value{"source": cty.StringVal("hashicorp/aws"), "version": cty.StringVal(">= 6.0")}))
	provider := block(file.Body(), "provider", "aws")
	set(provider, "region", region)
	provider.SetAttributeValue("allowed_account_ids", list(account))
	return file
}

func addRole(root *hclwrite.Body, role iam.Role, options Options) {
	name := label(role.Name())
	if names(options.Import, role) {
		imported := block(root, "import")
		imported.SetAttributeRaw("to", reference("aws_iam_role", name))
		set(imported, "id", role.Name())
	}
	body := block(root, "resource", "aws_iam_role", name)
	set(body, "name", role.Name())
	set(body, "path", role.Path())
	body.SetAttributeRaw("assume_role_policy", encoded(role.Trust))
	if role.IsTeams() {
		// These are the team's. Without this, importing a role would take its permissions boundary off.
		nested(body, "lifecycle").SetAttributeRaw("ignore_changes", hclwrite.TokensForTuple([]hclwrite.Tokens{
			reference("description"), reference("max_session_duration"), reference("permissions_boundary"), reference("tags"),
		}))
	} else if !options.ExistingProvider {
		body.SetAttributeRaw("depends_on", hclwrite.TokensForTuple([]hclwrite.Tokens{reference(providerType, "github")}))
	}
	policy := block(root, "resource", "aws_iam_role_policy", name)
	set(policy, "name", iam.PolicyName)
	policy.SetAttributeRaw("role", reference("aws_iam_role", name, "name"))
	policy.SetAttributeRaw("policy", encoded(role.Policy))
}

package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// openBucket is a bucket with credentials of its own account.
type openBucket struct {
	bucket
	s3 *s3.Client
	at diag.Place
}

// bucket finds the bucket's account by trial, since the registry does not name that of a state bucket.
func (c *checker) bucket(ctx context.Context, want bucket, t *task) {
	at, owners := diag.Place{File: "s3://" + want.name}, want.owners
	if !want.records {
		owners = slices.Concat(owners, slices.Sorted(maps.Keys(c.Access.Profiles)), slices.Sorted(maps.Keys(c.Access.Roles)))
		if own, err := c.accounts.own(); err == nil {
			owners = append(owners, own.id)
		}
	}
	var failures []error
	for i, id := range owners {
		if slices.Contains(owners[:i], id) {
			continue
		}
		account, err := c.accounts.get(id)
		if err == nil {
			b := openBucket{want, s3.NewFromConfig(account.config, func(o *s3.Options) { o.Region = want.region }), at}
			if err = b.versioning(ctx, id, t); err == nil {
				b.encryption(ctx, t)
				b.publicAccess(ctx, t)
				b.policy(ctx, t)
				return
			}
		}
		if hasCode(err, "NoSuchBucket") {
			t.add(diag.Errorf(at, "the bucket does not exist").WithFix("Create it in %s, or correct its name in the registry.", want.region))
			return
		}
		failures = append(failures, fmt.Errorf("as account %s, %s", id, reason(err)))
	}
	t.notChecked(at, "the bucket", errors.Join(failures[:min(len(failures), 3)]...),
		"See that it is in "+want.region+", and give --profile or --assume-role for its account, with s3:GetBucketVersioning.")
}

func (b openBucket) versioning(ctx context.Context, owner string, t *task) error {
	found, err := b.s3.GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: &b.name, ExpectedBucketOwner: &owner})
	if err == nil && found.Status != types.BucketVersioningStatusEnabled {
		t.add(diag.Errorf(b.at, "versioning is not enabled, so what is overwritten is lost").
			WithFix("aws s3api put-bucket-versioning --bucket %s --versioning-configuration Status=Enabled", b.name))
	}
	return err
}

func (b openBucket) encryption(ctx context.Context, t *task) {
	found, err := b.s3.GetBucketEncryption(ctx, &s3.GetBucketEncryptionInput{Bucket: &b.name})
	if err != nil && !hasCode(err, "ServerSideEncryptionConfigurationNotFoundError") {
		t.notChecked(b.at, "its encryption", err, "Use credentials that have s3:GetEncryptionConfiguration.")
		return
	}
	var algorithm types.ServerSideEncryption
	if err == nil && found.ServerSideEncryptionConfiguration != nil {
		for _, setting := range found.ServerSideEncryptionConfiguration.Rules {
			if byDefault := setting.ApplyServerSideEncryptionByDefault; byDefault != nil {
				algorithm = byDefault.SSEAlgorithm
			}
		}
	}
	const fix = "Make SSE-KMS the default, with `aws s3api put-bucket-encryption --bucket %s`."
	switch {
	case algorithm == "", algorithm == types.ServerSideEncryptionAes256 && b.records:
		t.add(diag.Errorf(b.at, "it does not encrypt with KMS by default").WithFix(fix, b.name))
	case algorithm == types.ServerSideEncryptionAes256:
		t.add(diag.Warningf(b.at, "it does not encrypt with KMS by default, so a state that is written by hand may have no key").WithFix(fix, b.name))
	}
}

func (b openBucket) publicAccess(ctx context.Context, t *task) {
	found, err := b.s3.GetPublicAccessBlock(ctx, &s3.GetPublicAccessBlockInput{Bucket: &b.name})
	if err != nil && !hasCode(err, "NoSuchPublicAccessBlockConfiguration") {
		t.notChecked(b.at, "its public access block", err, "Use credentials that have s3:GetBucketPublicAccessBlock.")
		return
	}
	var block types.PublicAccessBlockConfiguration
	if err == nil && found.PublicAccessBlockConfiguration != nil {
		block = *found.PublicAccessBlockConfiguration
	}
	if slices.Contains(aws.ToBoolSlice([]*bool{block.BlockPublicAcls, block.IgnorePublicAcls, block.BlockPublicPolicy, block.RestrictPublicBuckets}), false) {
		t.add(diag.Errorf(b.at, "it does not block all public access").
			WithFix("aws s3api put-public-access-block --bucket %s --public-access-block-configuration "+
				"BlockPublicAcls=true,IgnorePublicAcls=true,BlockPublicPolicy=true,RestrictPublicBuckets=true", b.name))
	}
}

func (b openBucket) policy(ctx context.Context, t *task) {
	var has []rule
	found, err := b.s3.GetBucketPolicy(ctx, &s3.GetBucketPolicyInput{Bucket: &b.name})
	if err == nil {
		has, err = parsePolicy(aws.ToString(found.Policy))
	}
	if err != nil && !hasCode(err, "NoSuchBucketPolicy") {
		t.notChecked(b.at, "its policy", err, "Use credentials that have s3:GetBucketPolicy.")
		return
	}
	// A team may let its people into its state bucket. Only the pipeline writes records.
	fix, grant := "Add it to the bucket's policy. `rpp iam` prints the whole.", diag.Warningf
	if b.records {
		fix = applyIAM
	}
	if missing := uncovered(b.needed, has); missing != nil {
		t.add(diag.Errorf(b.at, "its policy lacks all or part of what is below").WithFix("%s", fix).WithSnippet(lines(missing)))
	}
	others := uncovered(has, b.needed)
	t.add(extraDenials(b.at, others)...)
	extra := withEffect(iam.Allow, others)
	if slices.ContainsFunc(has, func(r rule) bool {
		public, writes := r.principal == anyone && r.conditions == nil, !reading.covers(r.action)
		return slices.Contains(extra, r.from) && (public || writes && (b.records || r.namesAny(b.planRoles)))
	}) {
		grant = diag.Errorf
	}
	if extra != nil {
		t.add(grant(b.at, "its policy grants more than rpp needs").
			WithFix("Remove what is below, unless it is meant and lets no plan role write.").WithSnippet(lines(extra)))
	}
}

// reading is what an auditor may be given in the records bucket.
var reading = set{patterns: []pattern{"s3:get" + anyText, "s3:list" + anyText}}

// namesAny is needed because the simulator leaves a bucket's policy out of its answer for a role.
func (r rule) namesAny(roles []registry.RoleARN) bool {
	return slices.ContainsFunc(r.conditions, func(c condition) bool {
		return c.key == principalARN && slices.ContainsFunc(roles, func(role registry.RoleARN) bool {
			return c.covers(set{patterns: []pattern{pattern(role)}})
		})
	})
}

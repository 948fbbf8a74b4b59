package iam

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// EntryRolePrefix starts the name of every role that a job enters through OIDC.
const EntryRolePrefix = "RPPActionsRole"

// PublisherRoleName is the role with which the central repository publishes the registry.
const PublisherRoleName = "RPPPublisherRole"

// NameLimit is the longest name of a role, a session or a source identity.
const NameLimit = 64

// EntryRoleName names the role that one repository's jobs of one phase enter through OIDC.
func EntryRoleName(repo registry.Repo, phase registry.Phase) string {
	return Shorten(fmt.Sprintf("%s-%s-%s", EntryRolePrefix, phase, repo.Name()), NameLimit)
}

// Shorten cuts an ASCII name that is over the limit, and ends it with a hash of the whole. The mark before the
// hash is one that no repository's name can hold, so nobody can take a shortened name by choosing theirs.
func Shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	ending := fmt.Sprintf("=%x", sum[:4])
	return name[:max(0, limit-len(ending))] + ending
}

// Partition is a group of AWS regions with its own IAM, such as "aws" or "aws-us-gov".
type Partition string

var partitionByRegionPrefix = map[string]Partition{
	"cn-":      "aws-cn",
	"us-gov-":  "aws-us-gov",
	"us-iso-":  "aws-iso",
	"us-isob-": "aws-iso-b",
	"eu-isoe-": "aws-iso-e",
	"us-isof-": "aws-iso-f",
	"eusc-":    "aws-eusc",
}

// PartitionOf gives the partition that a region is in.
func PartitionOf(region string) Partition {
	for prefix, partition := range partitionByRegionPrefix {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}

// Role gives the ARN of a role.
func (p Partition) Role(account, name string) registry.RoleARN {
	return registry.RoleARN(fmt.Sprintf("arn:%s:iam::%s:role/%s", p, account, name))
}

// Bucket matches a bucket, and none of its objects.
func (p Partition) Bucket(bucket string) Resource {
	return Resource(fmt.Sprintf("arn:%s:s3:::%s", p, literal(bucket)))
}

// Objects matches every object of a bucket.
func (p Partition) Objects(bucket string) Resource { return p.Bucket(bucket) + "/*" }

// Object matches exactly one object.
func (p Partition) Object(bucket, key string) Resource {
	return p.Bucket(bucket) + "/" + Resource(literal(key))
}

// Account is the principal that stands for a whole account.
func (p Partition) Account(account string) string {
	return fmt.Sprintf("arn:%s:iam::%s:root", p, account)
}

// The fields of an ARN.
const (
	arnService  = 2
	arnAccount  = 4
	arnResource = 5
)

// arnField reads one field of an ARN that the registry has checked.
func arnField[T ~string](arn T, field int) string { return strings.SplitN(string(arn), ":", 6)[field] }

// AuditorPolicy names the policy for `rpp audit` and `rpp status`.
const AuditorPolicy = "RPPAuditor"

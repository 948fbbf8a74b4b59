package registry

import (
	"slices"
	"strings"
)

// These values go into IAM policies, where * and ? match other names and ${ starts a variable. No pattern here lets
// one through.
const (
	arnStart       = `arn:aws(-[a-z]+)*:`
	regionPattern  = `[a-z]{2,4}(-[a-z]+)+-[0-9]+`
	accountPattern = `[0-9]{12}`
	bucketPattern  = `[a-z0-9][a-z0-9.-]+[a-z0-9]`
	keyPattern     = `[\w.:/=+@,-]+`
	kmsIDPattern   = `([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32})`
	aliasPattern   = `alias/[\w/-]+`
)

const (
	// s3Scheme starts a state's address in allow.read_state.
	s3Scheme = "s3://"
	// actionsRolePrefix starts the name of each of the pipeline's own roles.
	actionsRolePrefix = "RPPActionsRole"
	publisherRole     = "RPPPublisherRole"
	longestRoleName   = 64
	longestObjectKey  = 1024
)

var (
	accountID = &format{
		what: "an AWS account id", fix: "Write all 12 digits, without hyphens.",
		longest: maxQuoted, pattern: accountPattern,
	}
	region = &format{
		what: "an AWS region", fix: "Write a region's code, such as us-east-1.",
		longest: 32, pattern: regionPattern,
	}
	bucket = &format{
		what: "the name of an S3 bucket", fix: "Write the name alone: 3 to 63 lower-case letters, digits, dots and hyphens.",
		longest: 63, pattern: bucketPattern,
		problem: func(value string) string { return when(strings.Contains(value, ".."), "has two dots in a row") },
	}
	objectKey = &format{
		what:    "an S3 key that is safe in an IAM policy",
		fix:     "Use letters, digits and . _ - : = + @ , with single slashes between the parts, and no wildcard.",
		longest: longestObjectKey, pattern: keyPattern, problem: keyProblem,
	}
	kmsKey = &format{
		what: "a KMS key", fix: "Write the key's ARN, its id or alias/NAME; or none, if the state has no key yet.",
		longest: 2048,
		pattern: NoKMSKey + `|` + kmsIDPattern + `|` + aliasPattern + `|` +
			arnStart + `kms:` + regionPattern + `:` + accountPattern + `:(key/[\w-]+|` + aliasPattern + `)`,
	}
	tableName = &format{
		what: "the name of a DynamoDB table", fix: "Write the name alone: 3 to 255 letters, digits and . _ -",
		longest: 255, pattern: `[\w.-]{3,}`,
	}
	roleARN = &format{
		what: "the ARN of an IAM role", fix: "Write the whole ARN of a role of your own, with no wildcard: arn:aws:iam::111111111111:role/NAME.",
		longest: 620, pattern: arnStart + `iam::` + accountPattern + `:role(/[\w+=,.@-]+)+`, problem: roleProblem,
	}
	secretARN = &format{
		what:   "the ARN of a Secrets Manager secret or an SSM parameter",
		fix:    "Write arn:aws:secretsmanager:REGION:ACCOUNT:secret:NAME or arn:aws:ssm:REGION:ACCOUNT:parameter/NAME, with no wildcard. Never write the secret itself.",
		hidden: true, longest: 2048,
		pattern: arnStart + `(secretsmanager:` + regionPattern + `:` + accountPattern + `:secret:[\w/+=.@!-]+|` +
			`ssm:` + regionPattern + `:` + accountPattern + `:parameter(/[\w.-]+)+)`,
	}
	stateAddress = &format{
		what: "a workspace's name or the address of one state", fix: "Write a workspace's name, or s3://BUCKET/KEY with no wildcard.",
		longest: longestObjectKey, pattern: namePattern + `|` + s3Scheme + bucketPattern + `/` + keyPattern,
		problem: func(value string) string { return keyProblem(strings.TrimPrefix(value, s3Scheme)) },
	}
	profileName = &format{
		what: "the name of an AWS profile", fix: "Use letters, digits and . _ - + @ / :",
		longest: 128, pattern: `\w[\w.+@/:-]*`,
	}
)

// keyProblem refuses a key that Terraform would normalise into another workspace's.
func keyProblem(key string) string {
	for part := range strings.SplitSeq(key, "/") {
		if slices.Contains([]string{"", ".", ".."}, part) {
			return `has a part that is empty, "." or ".."`
		}
	}
	return ""
}

func roleProblem(arn string) string {
	name := roleName(arn)
	if strings.HasPrefix(strings.ToLower(name), strings.ToLower(actionsRolePrefix)) {
		return "is named like the pipeline's own roles, " + actionsRolePrefix + "*"
	}
	if strings.EqualFold(name, publisherRole) {
		return "is named like the role that publishes the registry"
	}
	return when(name != arn && len(name) > longestRoleName, "has a role name longer than IAM's 64 characters")
}

func roleName(arn string) string { return arn[strings.LastIndexByte(arn, '/')+1:] }

// arnAccount gives the account of a checked ARN.
func arnAccount(arn string) string { return strings.SplitN(arn, ":", 6)[4] }

// roleIdentity is the same for two ARNs of one role. A role's name is unique in its account, whatever its case and path.
func roleIdentity(arn string) string {
	account, _, _ := strings.Cut(arn, "/")
	return account + "/" + strings.ToLower(roleName(arn))
}

package iam

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// key is a KMS key: the start of its ARN, and "key/ID" or "alias/NAME".
type key struct{ arnPrefix, resource string }

func (k key) name() string { return k.arnPrefix + k.resource }

func (d *designer) keyARNPrefix(region, account string) string {
	return fmt.Sprintf("arn:%s:kms:%s:%s:", d.partition, region, account)
}

// stateKey looks for a bare id or alias where KMS does: in the account of the role that writes the state.
func (d *designer) stateKey(ws *registry.Workspace) (key, bool) {
	given, arnPrefix := ws.State.KMSKey, d.keyARNPrefix(ws.State.Region, arnField(ws.StateRole(registry.Apply), arnAccount))
	switch {
	case given == registry.NoKMSKey:
		return key{}, false
	case strings.HasPrefix(given, "arn:"):
		resource := arnField(given, arnResource)
		return key{strings.TrimSuffix(given, resource), resource}, true
	case strings.HasPrefix(given, "alias/"):
		return key{arnPrefix, given}, true
	}
	return key{arnPrefix, "key/" + given}, true
}

func (d *designer) stateKeys(states []state) []key {
	var keys []key
	for _, s := range states {
		if s.owner == nil {
			continue
		}
		if k, ok := d.stateKey(s.owner); ok {
			keys = append(keys, k)
		}
	}
	return keys
}

// useKeys allows keys through S3 only. An alias is no resource to IAM, so it becomes a condition.
func useKeys(c *nameCompactor, keys []key, actions ...Action) []Statement {
	var arns []string
	aliases := map[string][]string{}
	for _, k := range keys {
		if strings.HasPrefix(k.resource, "alias/") {
			aliases[k.arnPrefix] = append(aliases[k.arnPrefix], k.name())
		} else {
			arns = append(arns, k.name())
		}
	}
	statements := allow("", c.resources(arns), Condition{"StringLike": throughS3}, actions...)
	for _, arnPrefix := range sortedKeys(aliases) {
		var names []string
		for _, arn := range c.list(aliases[arnPrefix]) {
			names = append(names, strings.TrimPrefix(arn, arnPrefix))
		}
		statements = append(statements, allow("", []Resource{Resource(arnPrefix + "key/*")},
			Condition{"StringLike": throughS3, "ForAnyValue:StringLike": {"kms:ResourceAliases": names}}, actions...)...)
	}
	return statements
}

// secretEnding matches what Secrets Manager adds to a secret's name. The registry may give an ARN without it.
const secretEnding = "-??????"

// secretNames adds each secret's ARN without that ending, which no wildcard may match either.
func secretNames(arns ...string) []string {
	names := slices.Clone(arns)
	for _, arn := range arns {
		if cut := len(arn) - len(secretEnding); arnField(arn, arnService) == "secretsmanager" && arn[cut] == '-' {
			names = append(names, arn[:cut])
		}
	}
	return names
}

// readSecrets allows a customer's key too, but only to decrypt these secrets.
func readSecrets(arns []string) []Statement {
	var secrets, parameters []string
	for _, arn := range distinct(arns) {
		if arnField(arn, arnService) == "ssm" {
			parameters = append(parameters, arn)
		} else {
			secrets = append(secrets, arn, arn+secretEnding)
		}
	}
	read := func(arns []string, action Action, service, context string) []Statement {
		if len(arns) == 0 {
			return nil
		}
		return slices.Concat(allow("", convert[Resource](arns), nil, action), allow("", []Resource{AnyResource},
			Condition{"StringLike": {"kms:ViaService": {service + ".*.amazonaws.com"}, "kms:EncryptionContext:" + context: arns}}, Decrypt))
	}
	return slices.Concat(
		read(secrets, "secretsmanager:GetSecretValue", "secretsmanager", "SecretARN"),
		read(parameters, "ssm:GetParameter", "ssm", "PARAMETER_ARN"),
	)
}

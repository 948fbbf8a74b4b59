package guard

// expiry describes a data source that gives a short-lived credential.
type expiry struct {
	// lifetime is the usual one.
	lifetime string
	// hasEphemeral says that the AWS provider has an ephemeral resource of the same name.
	hasEphemeral bool
}

var expiring = map[string]expiry{
	"aws_eks_cluster_auth":                 {"15 minutes", true},
	"aws_ecr_authorization_token":          {"12 hours", true},
	"aws_ecrpublic_authorization_token":    {"12 hours", true},
	"aws_codeartifact_authorization_token": {"12 hours", false},
	"aws_redshift_cluster_credentials":     {"15 minutes", false},
	"aws_redshiftserverless_credentials":   {"15 minutes", false},
}

// expiringCredential warns because a saved plan keeps what a data source read, and the apply does not read it again.
func (v *visit) expiringCredential(b *block, what string) {
	kind := expiring[b.label()]
	fix := "It has no ephemeral form. Get it during the apply, as a provider's own sign-in does, or pass it in an ephemeral variable."
	if kind.hasEphemeral {
		fix = `Write ephemeral "` + b.label() + `" in its place, which the apply opens again with its own role. That needs Terraform 1.10 or OpenTofu 1.11.`
	}
	v.warn(ruleExpiring, b.at, fix, "%s is signed during the plan, as the plan's role, and usually expires after %s; the apply gets the same one", what, kind.lifetime)
}

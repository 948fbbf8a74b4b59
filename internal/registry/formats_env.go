package registry

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// environmentName is the variable that a secret or a plain value is handed to Terraform in.
var environmentName = &format{
	what:    "the name of an environment variable",
	fix:     "Name it after what reads it, such as TF_VAR_password or DD_API_KEY, in letters, digits and _.",
	longest: 200, problem: reservedVariableProblem, pattern: `[A-Za-z_]\w*|TF_(VAR|TOKEN)_[\w-]+`,
}

var environmentValue = &format{
	what: "one line of text", fix: "Write one line of plain text. A secret belongs under secrets.",
	longest: longestPath, problem: func(value string) string {
		return when(strings.ContainsFunc(value, unicode.IsControl), "holds a line break or another control character")
	},
}

// IsReservedVariable reports whether only rpp or the runner can set a variable.
func IsReservedVariable(variable string) bool { return reservedVariableProblem(variable) != "" }

// reservedVariables lists the variables that would change what runs, or where it connects, with the program that reads them.
var reservedVariables = []struct {
	reader   string
	patterns []string
}{
	{"Terraform", []string{"TF_*", "TOFU_*", "OPENTOFU_*", "TERRAFORM_*", "CHECKPOINT_*", "PLUGIN_*", "OTEL_*", "GRPC_*"}},
	{"the AWS SDK", []string{"AWS_*", "AMAZON_*", "EC2_*", "BOTO_*"}},
	{"git", []string{"GIT_*", "SSH_ASKPASS*", "SSH_AUTH_SOCK", "SSH_SK_*", "NETRC", "HGRCPATH", "PAGER", "EDITOR", "VISUAL"}},
	{"the loader", []string{"LD_*", "DYLD_*", "GLIBC_*", "GCONV_PATH", "LOCPATH", "NLSPATH", "MALLOC_*"}},
	{"network connections", []string{
		"*_PROXY", "REQUEST_METHOD", "SSL_CERT_*", "SSLKEYLOGFILE", "*_CA_BUNDLE", "OPENSSL_*", "GNUTLS_*", "CURL_*", "WGETRC",
		"NODE_EXTRA_CA_CERTS", "NODE_TLS_*", "HOSTALIASES", "LOCALDOMAIN", "RES_OPTIONS", "RESOLV_*",
	}},
	{"the job", []string{"RPP_*", "ACTIONS_*", "RUNNER_*", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}},
	{"the programs that Terraform starts", []string{
		"PATH", "HOME", "USER", "PWD", "TMPDIR", "TMP", "TEMP", "XDG_*", "SHELL", "SHELLOPTS", "BASHOPTS", "BASH_*", "ENV", "IFS",
		"CDPATH", "PS4", "GODEBUG", "GOTRACEBACK", "PYTHON*", "NODE_OPTIONS", "NODE_PATH", "PERL5*", "RUBYOPT", "RUBYLIB", "JAVA_TOOL_OPTIONS",
		"USERPROFILE", "ZDOTDIR", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "PERLLIB", "GEM_HOME", "GEM_PATH", "*_JAVA_OPTIONS", "JAVA_HOME", "CLASSPATH",
	}},
}

func reservedVariableProblem(variable string) string {
	if strings.HasPrefix(variable, "TF_VAR_") || strings.HasPrefix(variable, "TF_TOKEN_") {
		return ""
	}
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToUpper(variable))
		return matched
	}
	for _, group := range reservedVariables {
		if slices.ContainsFunc(group.patterns, matches) {
			return "steers " + group.reader + ", so the registry cannot set it"
		}
	}
	return ""
}

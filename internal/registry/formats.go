package registry

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/go-version"
)

const (
	namePattern  = `[A-Za-z0-9][\w.-]*`
	ownerPattern = `[a-z0-9][a-z0-9_-]*`
	// pathLetters leave out whatever a shell, a glob or a comment's markup would act on.
	pathLetters = `\pL\pM\pN_ ./+=@,()~-`
	longestPath = 1024
	longestText = 1000
)

// MinimumContext is the least Model.Context, in tokens, that holds the instructions, a small change and an answer.
const MinimumContext = 4096

// Names, on GitHub and in the registry.
var (
	name = &format{
		what: "a valid name", fix: "A name starts with a letter or a digit, and holds only letters, digits and . _ -",
		longest: 100, pattern: namePattern,
	}
	emergencyTeam = &format{
		what: "a team's name", fix: "Name one team from under teams, which may list a GitHub team. To lift an inherited one, write false.",
		placeholders: true, longest: name.longest, pattern: namePattern,
	}
	runnerChoice = &format{
		what: "a runner's name", fix: "Name one from under pipeline.runners. To lift an inherited one, write false.",
		placeholders: true, longest: name.longest, pattern: namePattern,
	}
	runnerName = &format{
		what: name.what, fix: name.fix, longest: name.longest, pattern: namePattern,
		problem: func(value string) string {
			return when(strings.EqualFold(value, "false"), "is the word that lifts a runner")
		},
	}
	// runnerLabel goes into an expression of a workflow.
	runnerLabel = &format{
		what: "a runner's label", fix: "Write a label as runs-on has it, in letters, digits and . _ - / = : + @",
		longest: 256, pattern: `\w[\w./=:+@-]*`,
	}
	paramName = &format{
		what: "the name of a param", fix: "Start with a letter, use only letters, digits, _ and -, and take no name of rpp's own: " + strings.Join(ownPlaceholders, ", ") + ".",
		longest: name.longest, pattern: `[A-Za-z][\w-]*`,
		problem: func(value string) string {
			return when(slices.Contains(ownPlaceholders, "{"+lowerASCII(value)+"}"), "would redefine a placeholder")
		},
	}
	paramValue = &format{
		what: "plain text", fix: "Write a part of a name, a path or an ARN, with no wildcard. It may use rpp's own placeholders.",
		placeholders: true, longest: longestPath, problem: proseProblem, pattern: `[^{}*]*`,
	}
	repoName = &format{
		what: "a repository's name", fix: "Write OWNER/NAME, such as acme/infra, with no host and no .git.",
		longest: 140, normalise: lowerASCII, pattern: ownerPattern + `/[\w.-]*[\w-][\w.-]*`,
		problem: func(value string) string { return when(strings.HasSuffix(lowerASCII(value), ".git"), "ends in .git") },
	}
	spelledRepoName = &format{
		what: repoName.what, fix: repoName.fix,
		longest: repoName.longest, pattern: strings.ReplaceAll(repoName.pattern, "a-z", "a-zA-Z"), problem: repoName.problem,
	}
	// issuer goes into the names of IAM's condition keys, and IAM takes no port.
	issuer = &format{
		what: "an OIDC issuer", fix: "Write the iss claim of a job's token, such as https://HOST/_services/token, with the host in lower case and no port or query.",
		hidden: true, longest: 255, normalise: func(value string) string { return strings.TrimSuffix(value, "/") },
		pattern: `https://[a-z0-9-]+(\.[a-z0-9-]+)+(/\w[\w.-]*)*/?`,
		problem: func(value string) string { return when(strings.HasSuffix(value, "/"), "ends in two slashes") },
	}
	login = &format{
		what: "a GitHub login", fix: "List people by their logins, such as storage-dev. A GitHub team goes under github.",
		longest: 40, normalise: handle, pattern: ownerPattern,
		problem: func(value string) string {
			return when(Login(value).IsBot(), "is a bot, and only people can be members")
		},
	}
	githubTeam = &format{
		what: "a GitHub team", fix: "Write ORGANISATION/SLUG, such as acme/storage.",
		longest: 200, normalise: handle, pattern: ownerPattern + `/\w[\w.-]*`,
	}
	gitRef = &format{
		what: "a full git ref", fix: "Write refs/heads/BRANCH, refs/tags/TAG or a commit's 40 digits, with no wildcard.",
		longest: 255, pattern: `refs/(heads|tags)(/\w([\w.-]*\w)?)+|[0-9a-f]{40}`,
		problem: func(value string) string { return when(strings.Contains(value, ".."), "has two dots in a row") },
	}
)

// Paths in a repository.
var (
	folder = &format{
		what:    "a plain path",
		fix:     `Write one folder from the top of the repository, such as envs/prod or ".", with forward slashes and no wildcard.`,
		longest: longestPath, normalise: cleanPath, problem: leavesRepository, pattern: `[` + pathLetters + `]+`,
	}
	relativeFile = &format{
		what: "a plain path", fix: "Write one file's path from dir, such as prod.tfvars, with forward slashes and no wildcard.",
		longest: longestPath, normalise: cleanPath, pattern: `[` + pathLetters + `]+`,
		problem: func(value string) string {
			return cmp.Or(when(path.IsAbs(value), "is an absolute path"), when(strings.Trim(value, "./") == "", "is not a file"))
		},
	}
	repositoryFile = &format{
		what: "a plain path", fix: "Write one file's path from the top of the repository, such as live/prod.tfvars, with forward slashes and no wildcard.",
		longest: longestPath, normalise: cleanPath, pattern: `[` + pathLetters + `]+`,
		problem: func(value string) string { return cmp.Or(leavesRepository(value), relativeFile.problem(value)) },
	}
	pathPattern = &format{
		what: "a pattern for paths", fix: `Write a pattern from the top of the repository, such as "data/**/*.csv", with forward slashes.`,
		longest: longestPath, normalise: cleanPath, pattern: `[*?\[\]{}!^` + pathLetters + `]+`,
		problem: func(value string) string {
			return cmp.Or(leavesRepository(value),
				when(strings.HasPrefix(value, "!"), "starts with !, but a pattern cannot exclude"),
				when(!doublestar.ValidatePattern(value), "has a bracket that is not closed"))
		},
	}
)

// Terraform's names and values.
var (
	engineVersion = &format{
		what: "a version or a constraint", fix: `Write a version such as 1.11.4, or a constraint such as "~> 1.11".`,
		longest: 100, normalise: func(value string) string { return strings.TrimPrefix(oneLine(value), "v") },
		pattern: `[\w .,<>=!~-]+`,
		problem: func(value string) string {
			_, err := version.NewConstraint(value)
			return when(err != nil, "is not a version or a constraint")
		},
	}
	exactVersion = &format{
		what: "one version", fix: "Write a version such as 1.0.6.",
		longest: 100, normalise: engineVersion.normalise, pattern: `[0-9]+\.[0-9]+\.[0-9]+(-[\w.]+)?`,
	}
	variableName = &format{
		what: "the name of a variable", fix: "Start with a letter or _, and use only letters, digits, _ and -.",
		longest: 200, pattern: `[\pL_][\pL\pN_-]*`,
	}
	typePattern = &format{
		what: "a pattern for resource types", fix: `Write a type, with * for any text, such as "aws_iam_*". It is not an address.`,
		longest: 200, normalise: lowerASCII, pattern: `[\w*?-]+`,
	}
	providerAddress = &format{
		what: "a provider's address", fix: "Write NAMESPACE/TYPE or HOST/NAMESPACE/TYPE, such as datadog/datadog. TYPE may be *.",
		longest: 255, normalise: lowerASCII, pattern: `([a-z0-9][a-z0-9.-]*(:[0-9]+)?/)?\w[\w-]*/(\w[\w-]*|\*)`,
	}
	registryHost = &format{
		what: "a registry's host", fix: "Write the host as a source has it, such as app.terraform.io, with no https:// and no path.",
		longest: 255, normalise: lowerASCII, pattern: `[a-z0-9-]+(\.[a-z0-9-]+)+(:[0-9]+)?`,
	}
	moduleSource = &format{
		what: "the start of a module's source", fix: "Write a prefix, such as github.com/acme, with no wildcard.",
		longest: longestPath, pattern: `\w[\w.:/@~+=?&%-]*`,
	}
	anyProgram = &format{
		what: "true, false or a list of commands", fix: `Write true, or a list such as ["aws eks get-token"].`,
		kinds: []kind{boolean}, longest: len("false"), normalise: strings.ToLower,
	}
	command = &format{
		what: "the first words of a command", fix: `Write plain words, such as "aws eks get-token", with no wildcard or shell syntax.`,
		longest: longestText, normalise: oneLine, pattern: `[\w./][\w ./:=@,+-]*`,
	}
	ruleID = &format{
		what: "a rule's id", fix: "Copy the id from the finding. A waiver names one rule, with no wildcard.",
		longest: 255, pattern: `\w[\w./:-]*`,
	}
)

// Everything else.
var (
	wholeNumber = &format{
		what: "a whole number above 0", fix: "Write it in digits, with no leading 0.",
		longest: 18, pattern: `[1-9][0-9]*`,
	}
	trueOrFalse = &format{
		what: "true or false", fix: "Write true or false, with no quotes.",
		kinds: []kind{boolean}, longest: len("false"), normalise: strings.ToLower,
	}
	contextSize = &format{
		what: "a number of tokens", fix: fmt.Sprintf("Write the model's context size in digits, such as 32768. The least is %d.", MinimumContext),
		longest: 9, pattern: wholeNumber.pattern,
		problem: func(value string) string {
			tokens, err := strconv.Atoi(value)
			return when(err == nil && tokens < MinimumContext, "is too small for a review")
		},
	}
	approvals = &format{
		what: "a whole number from 1 to 99", fix: "Review cannot be switched off with a number: write 1 or more, in digits. A sandbox may have approvals: none.",
		longest: maxQuoted, normalise: lowerASCII, pattern: `[1-9][0-9]?|` + noApprovalsWord,
	}
	checksum = &format{
		what: "a SHA-256 checksum", fix: "Write the 64 hexadecimal digits that sha256sum prints.",
		longest: maxQuoted, normalise: strings.ToLower, pattern: `[0-9a-f]{64}`,
	}
	modelID = &format{
		what: "a model's id", fix: "Use letters, digits and . _ - : / @",
		longest: 2048, pattern: `\w[\w.:/@-]*`,
	}
	webAddress = &format{
		what: "a plain address", fix: "Write https://HOST/PATH, with no password, query or space.",
		hidden: true, longest: 2048, problem: addressProblem, pattern: `[\w.:/~%+=@\[\]-]+`,
	}
	email = &format{
		what: "an email address", fix: "Write one address alone, such as storage@example.com.",
		longest: 254, pattern: `[\w.+'-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*`,
	}
	date = &format{
		what: "a date", fix: "Write the day as YYYY-MM-DD.", longest: maxQuoted,
		problem: func(value string) string {
			_, err := time.Parse(time.DateOnly, value)
			return when(err != nil, "is not a date")
		},
	}
	prose = &format{
		what: "text", fix: "Write a sentence or two of plain text.",
		longest: longestText, normalise: oneLine, problem: proseProblem,
	}
	reason = &format{
		what: "a reason", fix: "Say why, in plain text.",
		longest: longestText, normalise: oneLine, problem: proseProblem, pattern: `.+`,
	}
	pauseReason = &format{
		what: "a reason", fix: "Say why, such as paused: Release week. To lift a pause, remove the field or write false.",
		longest: longestText, normalise: oneLine, pattern: `.+`,
		problem: func(value string) string {
			switchWords := []string{"true", "yes", "no", "on", "off", "0", "1"}
			return cmp.Or(proseProblem(value), when(slices.Contains(switchWords, strings.ToLower(value)), "is not a reason"))
		},
	}
)

func when(wrong bool, problem string) string {
	if wrong {
		return problem
	}
	return ""
}

// lowerASCII leaves other letters to be refused: Unicode's lower case of the Kelvin sign is a plain k.
func lowerASCII(value string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, value)
}

func handle(value string) string { return lowerASCII(strings.TrimPrefix(value, "@")) }

func oneLine(value string) string { return strings.Join(strings.Fields(value), " ") }

// cleanPath keeps an empty path empty, so that it is not taken for the top of the repository.
func cleanPath(value string) string {
	if value == "" {
		return ""
	}
	return path.Clean(value)
}

// leavesRepository checks a clean path from the top of a repository.
func leavesRepository(clean string) string {
	parts := strings.Split(strings.ToLower(clean), "/")
	return cmp.Or(
		when(path.IsAbs(clean), "is an absolute path, outside the repository"),
		when(parts[0] == "..", "leads outside the repository"),
		when(slices.Contains(parts, ".git"), "is inside git's own folder"),
		when(strings.HasPrefix(clean, "-"), "starts with a hyphen, like an option"),
	)
}

func proseProblem(value string) string {
	unseen := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	return when(strings.ContainsFunc(value, unseen), "holds a control character")
}

func addressProblem(value string) string {
	address, err := url.Parse(value)
	if err != nil || address.Hostname() == "" {
		return "is not a web address"
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	local := ip.IsLoopback() || address.Hostname() == "localhost"
	return cmp.Or(
		when(address.User != nil, "holds a user or a password"),
		when(address.Scheme != "https" && (address.Scheme != "http" || !local), "does not start with https://"),
	)
}

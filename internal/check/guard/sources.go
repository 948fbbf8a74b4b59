package guard

import (
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/rpp-project/rpp/internal/tfcode"
)

const publicRegistry = "registry.terraform.io"

var (
	forcedGetter = regexp.MustCompile(`^([A-Za-z0-9]+)::`)
	scpLike      = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?`)
	fixedRef     = regexp.MustCompile(`^[0-9a-f]{7,64}$|(^|[/_-])v?[0-9]+(\.[0-9]+)+|^v?[0-9]+$`)
	exactVersion = regexp.MustCompile(`^\s*=?\s*v?[0-9]+(\.[0-9]+)*([-+][\w.+-]+)?\s*$`)
)

// remote is a module's source, or a prefix of one, in a form that is the same for each spelling.
type remote struct {
	// pkg is the host and path of what is downloaded, and subdir the folder in it.
	pkg, subdir string
	query       url.Values
	isGit       bool
}

func parseRemote(source string) (r remote, ok bool) {
	getter := forcedGetter.FindString(source)
	source = strings.TrimPrefix(source, getter)
	isSCP := scpLike.MatchString(source)
	if isSCP {
		source = scpLike.ReplaceAllString(source, "ssh://$1/")
	}
	if start, _, _ := strings.Cut(source, "?"); !strings.Contains(start, "://") {
		if first, _, _ := strings.Cut(source, "/"); first != "" && getter == "" && !strings.ContainsAny(first, ".:") {
			source = publicRegistry + "/" + source
		}
		source = "https://" + source
	}
	address, err := url.Parse(source)
	if err != nil || address.Hostname() == "" || address.Scheme == "file" || getter == "file::" || strings.Contains(address.Path, `\`) {
		return r, false
	}
	host := strings.Replace(strings.ToLower(address.Host), "registry.opentofu.org", publicRegistry, 1)
	host = strings.TrimSuffix(host, map[string]string{"https": ":443", "ssh": ":22"}[address.Scheme])
	if slices.Contains(strings.Split(host+address.Path, "/"), "..") || strings.Trim(host, ".") == "" {
		return r, false
	}
	pkg, subdir, _ := strings.Cut(address.Path, "//")
	if host == "github.com" || host == publicRegistry {
		pkg = strings.ToLower(pkg)
	}
	isGit := getter == "git::" || getter == "hg::" || isSCP || getter == "" && (host == "github.com" || host == "bitbucket.org" || strings.HasSuffix(pkg, ".git"))
	isArchive := getter == "" && (strings.HasSuffix(pkg, ".zip") || strings.HasSuffix(pkg, "gz"))
	return remote{strings.TrimSuffix(path.Clean(host+pkg), ".git"), subdir, address.Query(), isGit && !isArchive}, true
}

// covers compares whole parts of the path, so that github.com/acme does not cover github.com/acme-evil.
func (r remote) covers(source remote) bool {
	for name, values := range r.query {
		if !slices.Equal(values, source.query[name]) {
			return false
		}
	}
	return strings.HasPrefix(path.Join(source.pkg, source.subdir)+"/", path.Join(r.pkg, r.subdir)+"/")
}

// moduleSource checks where a call leads.
func (v *visit) moduleSource(b *block, target tfcode.Target) {
	if errors.Is(target.Err, tfcode.ErrNoSource) {
		v.refuse(ruleModule, b.at, nil, "Add one.", "the module has no source")
		return
	}
	switch at := b.attributes["source"].Range; {
	case errors.Is(target.Err, tfcode.ErrUnknownSource):
		v.refuse(ruleModule, at, nil, "Write the source out, or give its variables values in the registry's vars or var_files.",
			"rpp cannot tell where this module's source leads")
	case target.Err != nil:
		v.refuse(ruleOutside, at, nil, "Correct the path, or use a remote source from allow.modules.", "cannot follow the module's source %.200q: %v", target.Source, target.Err)
	case target.IsRemote() && v.needsCheck():
		v.remoteSource(b, at, string(target.Source))
	}
}

// remoteSource never quotes the source, which can hold a password or a key.
func (v *visit) remoteSource(b *block, at hcl.Range, source string) {
	r, ok := parseRemote(source)
	if !ok {
		v.refuse(ruleOutside, at, nil, `Write a path that starts with ./ or ../ and stays in the repository, or an address with no "..".`,
			"the module's source is outside the repository, and is not a plain remote address")
		return
	}
	name := withoutPublicHost(r.pkg)
	if !slices.ContainsFunc(v.workspace.Allow.Modules, func(listed string) bool {
		prefix, ok := parseRemote(listed)
		return ok && prefix.covers(r)
	}) {
		v.refuse(ruleModule, at, v.need(func(to *Grants) bool { return grant(&to.Allow.Modules, name) }), "Copy the module into the repository, or ask the platform team for it under allow.modules.",
			"the registry does not list the module source %.200q for %s", name, v.workspace.Name)
		return
	}
	if _, err := tfaddr.ParseModuleSource(source); err == nil {
		var version string
		if attribute := b.attributes["version"]; attribute != nil {
			version, _ = text(v.node.Scope.Value(attribute.Expr))
			at = attribute.Range
		}
		if !exactVersion.MatchString(version) {
			v.warn(ruleUnpinned, at, `Set version to one release, such as "1.2.0".`, "%.200q has no exact version, so it can change between two plans", name)
		}
	} else if r.isGit && !fixedRef.MatchString(r.query.Get("ref")+r.query.Get("rev")) {
		v.warn(ruleUnpinned, at, "Add ?ref= with a commit or a release's tag.", "%.200q has no ref that names a commit or a release, so it can change between two plans", name)
	}
}

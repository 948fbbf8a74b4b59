package release

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

const (
	maxVersionFile = 4 << 10
	maxVersionLine = 100
	// patternPrefix starts a choice by regular expression.
	patternPrefix = "latest:"
	versionFix    = "Write one line: a version such as 1.11.4, latest, latest:REGEX, latest-allowed or min-required."
)

var (
	releaseName = regexp.MustCompile(`^\d+\.\d+\.\d+(-(alpha|beta|rc)[\d-]*)?$`)
	seriesName  = regexp.MustCompile(`^\d+\.\d+$`)
)

// VersionFiles lists the places of a workspace's version file, nearest first. The first that exists counts. There are
// none when the registry chooses the version.
func VersionFiles(workspace *registry.Workspace) (names []string) {
	if workspace.EngineVersion != "" {
		return nil
	}
	base := ".terraform-version"
	if workspace.Engine == registry.OpenTofu {
		base = ".opentofu-version"
	}
	for dir := workspace.OwnDir(); ; dir = path.Dir(dir) {
		if names = append(names, path.Join(dir, base)); dir == path.Dir(dir) {
			return names
		}
	}
}

// fromVersionFile gives what the nearest version file chooses, or else the root, if there is no such file.
func fromVersionFile(code fs.FS, workspace *registry.Workspace, root *tfcode.Module) (VersionConstraint, error) {
	for _, name := range VersionFiles(workspace) {
		if _, err := fs.Lstat(code, name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		text, err := readVersionFile(code, name)
		if err != nil {
			return VersionConstraint{}, diag.Errorf(diag.Place{File: name}, "cannot read the version file: %v", err).WithFix(versionFix)
		}
		line, err := onlyLine(name, text)
		if err != nil {
			return VersionConstraint{}, err
		}
		return interpret(line, root)
	}
	return RequiredVersion(root), nil
}

func readVersionFile(code fs.FS, name string) (string, error) {
	resolved, _, err := tfcode.Resolve(code, name)
	if err != nil {
		return "", err
	}
	if info, err := fs.Lstat(code, resolved); err != nil || !info.Mode().IsRegular() {
		return "", cmp.Or(err, errors.New("it is not a file"))
	}
	file, err := code.Open(resolved)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxVersionFile+1))
	switch {
	case len(content) > maxVersionFile:
		return "", errors.New("it is over the limit of 4 KiB")
	case slices.Contains(content, 0):
		return "", errors.New("it is not in UTF-8, and may be in UTF-16")
	}
	return strings.TrimPrefix(string(content), "\ufeff"), err
}

// onlyLine gives the one line that is neither blank nor a comment.
func onlyLine(name, text string) (found VersionConstraint, _ error) {
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		at := diag.Place{File: name, Line: i + 1}
		switch line = strings.TrimSpace(line); {
		case line == "":
		case found.Text != "":
			return VersionConstraint{}, diag.Errorf(at, "the version is already chosen on line %d", found.Place.Line).WithFix(versionFix)
		case len(line) > maxVersionLine:
			return VersionConstraint{}, diag.Errorf(at, "the line is over the limit of %d bytes", maxVersionLine).WithFix(versionFix)
		default:
			found = VersionConstraint{line, at}
		}
	}
	if found.Text == "" {
		return VersionConstraint{}, diag.Errorf(diag.Place{File: name}, "the file names no version").WithFix(versionFix)
	}
	return found, nil
}

// interpret turns the words of tfenv and tofuenv into those of Find. No error quotes a line that it cannot read: the
// file may be a link to one that holds a secret.
func interpret(line VersionConstraint, root *tfcode.Module) (VersionConstraint, error) {
	required := RequiredVersion(root)
	word := strings.TrimPrefix(strings.ToLower(line.Text), "v")
	switch {
	case word == "latest", word == "latest-allowed":
		return cmp.Or(required, VersionConstraint{">= " + oldestEngine.String(), line.Place}), nil
	case word == "min-required":
		return lowest(line.Place, required)
	case strings.HasPrefix(word, patternPrefix):
		line.Text = patternPrefix + strings.TrimSpace(line.Text[strings.IndexByte(line.Text, ':')+1:])
		if _, err := parseConstraint(line.Text); err != nil {
			return VersionConstraint{}, diag.Errorf(line.Place, "what follows %s is not a regular expression", patternPrefix).WithFix(`Write one such as latest:^1\.11\.`)
		}
		return line, nil
	case seriesName.MatchString(word):
		return VersionConstraint{"~> " + word + ".0", line.Place}, nil
	}
	exact, err := version.NewVersion(word)
	if err != nil || !releaseName.MatchString(word) {
		return VersionConstraint{}, diag.Errorf(line.Place, "this is not the name of a release").WithFix(versionFix)
	}
	required, setting := enforcedBy(exact, root), "required_version"
	if len(root.CompatibleWith) > 0 {
		setting = "compatible_with"
	}
	// The engine judges a pre-release by the version that it leads to.
	if fits, err := parseConstraint(required.Text); err == nil && !fits(exact.Core()) {
		return VersionConstraint{}, diag.Errorf(line.Place, "%s does not meet %s, which is %.100q at %s", exact, setting, required.Text, required.Place).
			WithFix("Change one of the two.")
	}
	return VersionConstraint{exact.String(), line.Place}, nil
}

// lowest gives the first of the versions that required_version both names and allows.
func lowest(at diag.Place, required VersionConstraint) (VersionConstraint, error) {
	named := namedIn(required.Text)
	slices.SortFunc(named, (*version.Version).Compare)
	if fits, err := parseConstraint(required.Text); err == nil {
		if i := slices.IndexFunc(named, fits); i >= 0 && !fits(version.Must(version.NewVersion("0.0.0"))) {
			return VersionConstraint{named[i].String(), at}, nil
		}
	}
	return VersionConstraint{}, diag.Errorf(at, "min-required needs a required_version that names its lowest version").
		WithFix(`Give the root one such as ">= 1.11.4", or write a version here.`)
}

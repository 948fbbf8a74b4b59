package discover

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/check/backend"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// settingsFile is a file for -var-file or -backend-config.
type settingsFile struct {
	path     string
	settings backend.Settings
}

var (
	settingsName = regexp.MustCompile(`(?i)\.(tfbackend|backend|hcl|conf|config|cfg|tfvars|tfvars\.json)$|backend[^/]*\.(json|txt)$`)
	backendName  = regexp.MustCompile(`(?i)backend|state`)
	notAWord     = regexp.MustCompile(`[^a-z0-9]+`)

	// fillerWords say what kind of file it is, or that it serves every environment.
	fillerWords = strings.Fields(`backend backends tfbackend state remote s3 config configs conf cfg hcl json txt tf terraform
		tfvars var vars variables values env envs environment environments workspace workspaces common shared base defaults secret secrets`)
	sampleWords     = strings.Fields("example examples sample template fixtures tests")
	addressSettings = []string{"bucket", "key", "region", "dynamodb_table", "workspace_key_prefix", "kms_key_id"}
	otherSettings   = []string{"encrypt", "use_lockfile", "acl", "profile", "role_arn", "session_name"}
)

func mayHoldSettings(name string) bool {
	base := path.Base(name)
	return settingsName.MatchString(base) && !strings.HasPrefix(base, "terragrunt.") && base != ".terraform.lock.hcl"
}

// readSettings keeps a var file that does not parse, so that the guard reports it.
func readSettings(fsys fs.FS, name string) (settingsFile, bool) {
	file := settingsFile{path: name}
	if body, problems := tfcode.ReadSettings(fsys, name); !problems.HasErrors() {
		file.settings = backend.FileSettings(body)
	}
	return file, file.isVarFile() || file.isBackend(nil)
}

func (s settingsFile) isVarFile() bool {
	return strings.HasSuffix(strings.TrimSuffix(s.path, ".json"), ".tfvars")
}

// isBackend goes by content as well as by name: backend.tfvars may hold the variables of a web service.
func (s settingsFile) isBackend(variables map[string]*tfcode.Variable) bool {
	names := slices.Collect(maps.Keys(s.settings))
	if s.settings["bucket"] == "" && s.settings["key"] == "" {
		return strings.HasSuffix(s.path, ".tfbackend") && len(names) > 0
	}
	if s.isVarFile() && !slices.ContainsFunc(names, func(name string) bool { return variables[name] == nil }) {
		return false
	}
	return backendName.MatchString(s.path) || !slices.ContainsFunc(names, func(name string) bool {
		return !slices.Contains(addressSettings, name) && !slices.Contains(otherSettings, name)
	})
}

func words(text string) []string {
	return strings.Fields(notAWord.ReplaceAllString(strings.ToLower(text), " "))
}

// label gives the words that tell a file's environment, without those of the path that it shares with the root.
func (s settingsFile) label(root string) []string {
	rest := s.path
	for _, dir := range upFrom(root) {
		if after, ok := strings.CutPrefix(s.path, dir+"/"); ok {
			rest = after
			break
		}
	}
	// pre-prod is one word, or it would take the files of prod.
	return slices.Compact(slices.DeleteFunc(wordInPath.FindAllString(strings.ToLower(rest), -1), func(word string) bool { return slices.Contains(fillerWords, word) }))
}

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}

// filesFor finds a root's files. Only a block that lacks the state's address looks outside the root for them.
func (t *layout) filesFor(f *folder, root *tfcode.Module, stated backend.Settings) (backends, vars []settingsFile) {
	sort := func(files []settingsFile) {
		for _, file := range files {
			isSample := slices.ContainsFunc(file.label(f.dir), func(word string) bool { return slices.Contains(sampleWords, word) })
			isLoadedUnasked := path.Dir(file.path) == f.dir && len(tfcode.AutoVarFiles([]string{path.Base(file.path)})) > 0
			switch {
			case isSample, isLoadedUnasked:
			case file.isBackend(root.Variables):
				backends = append(backends, file)
			case file.isVarFile():
				vars = append(vars, file)
			}
		}
	}
	sort(t.settings[f.dir])
	if len(backends) == 0 && (stated["bucket"] == "" || stated["key"] == "") {
		own := vars
		sort(t.filesAbove(f.dir))
		if len(own) > 0 {
			vars = own
		}
	}
	return backends, vars
}

// filesAbove finds the nearest files that belong to no root, if a backend file is among them. A file that names a
// neighbouring root is that root's.
func (t *layout) filesAbove(root string) []settingsFile {
	if len(t.settings[""]) == 0 {
		return nil
	}
	for _, dir := range upFrom(root)[1:] {
		var neighbours []string
		for _, f := range t.folders {
			if f.backend != "" && f.dir != root && isWithin(f.dir, dir) && path.Base(f.dir) != path.Base(root) {
				neighbours = append(neighbours, path.Base(f.dir))
			}
		}
		var files []settingsFile
		for _, file := range t.settings[""] {
			label := file.label(root)
			names := func(base string) bool { return len(words(base)) > 0 && containsAll(label, words(base)) }
			// A file that sets the key belongs to one root: two cannot share a state.
			isShared := file.settings["key"] == "" || len(neighbours) == 0
			if isWithin(file.path, dir) && (names(path.Base(root)) || isShared && !slices.ContainsFunc(neighbours, names)) {
				files = append(files, file)
			}
		}
		if slices.ContainsFunc(files, func(file settingsFile) bool { return file.isBackend(nil) }) {
			return files
		}
	}
	return nil
}

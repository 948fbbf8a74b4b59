package lab

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// The lab's installation.
const (
	Account       = "999999999999"
	Region        = "us-east-1"
	RecordsBucket = "acme-rpp-records"
	centralRepo   = "acme/rpp"
	centralRef    = "refs/heads/main"
	centralFolder = "central"
)

var installation = map[string]any{
	"repo": centralRepo, "ref": centralRef, "owner_id": githubsim.OwnerID,
	"account": Account, "region": Region, "bucket": RecordsBucket,
	"release": map[string]string{"url": "https://example.com/rpp.tar.gz", "sha256": strings.Repeat("ab", 32)},
}

// registryName gives "registry.yaml" or "registry" for a file of the registry, and else nothing.
func registryName(file githubsim.File) string {
	if top, _, _ := strings.Cut(file.Path, "/"); top == "registry.yaml" || top == "registry" {
		return top
	}
	return ""
}

func inRegistry(file githubsim.File) bool { return registryName(file) != "" }

// publish makes a folder's registry the current one. The check rules of central/ stay, under the folder's own.
func (l *Lab) publish(ctx context.Context, folder string) error {
	own := l.files.Folder(folder)
	first := slices.IndexFunc(own, inRegistry)
	if first < 0 {
		return fmt.Errorf("the scenario has no registry there: add `-- %s/registry.yaml --`", folder)
	}
	if err := addInstallation(own, l.Model.URL()); err != nil {
		return err
	}
	dir := l.path("registries")
	if err := append(slices.DeleteFunc(l.files.Folder(centralFolder), inRegistry), own...).write(filepath.Join(dir, folder)); err != nil {
		return err
	}
	source := filepath.Join(dir, folder, registryName(own[first]))
	loaded, problems := registry.Load(source)
	if problems.HasErrors() {
		return fmt.Errorf("the registry is not valid:\n%s", strings.ReplaceAll(problems.String(), dir+"/", ""))
	}
	if err := errors.Join(l.provision(loaded), l.createLockTables(ctx, loaded)); err != nil {
		return err
	}
	if output, err := l.asAdmin(ctx, source, "registry", "publish"); err != nil {
		return fmt.Errorf("rpp registry publish: %w\n%s", err, output)
	}
	l.Registry, l.registrySource = loaded, source
	return nil
}

// addInstallation puts the lab's settings in the file that has a pipeline section, else in the registry's first.
func addInstallation(files Files, modelURL string) error {
	var first *githubsim.File
	for i := range files {
		file, extension := &files[i], path.Ext(files[i].Path)
		var document yaml.Node
		// A file that does not parse is left for the registry's loader to report.
		if !inRegistry(*file) || (extension != ".yaml" && extension != ".yml") ||
			yaml.Unmarshal(file.Data, &document) != nil || len(document.Content) == 0 {
			continue
		}
		if section := field(document.Content[0], "pipeline"); section != nil {
			// A scenario's code goes to the stand-in, whatever address it names.
			if model := field(section, "model"); model != nil && field(model, "url") != nil {
				field(model, "url").SetString(modelURL)
			}
			return mergeInstallation(file, &document, section)
		}
		if first == nil {
			first = file
		}
	}
	if first == nil {
		return nil
	}
	// At the end, so that the lines of messages stay the scenario's.
	section, err := yaml.Marshal(map[string]any{"pipeline": installation})
	first.Data = slices.Concat(first.Data, []byte("\n"), section)
	return err
}

// mergeInstallation keeps the settings that the lab has no value for, such as the model.
func mergeInstallation(file *githubsim.File, document, section *yaml.Node) error {
	if section.Kind == yaml.SequenceNode {
		return fmt.Errorf("%s:%d: pipeline must be a map", file.Path, section.Line)
	}
	var merged yaml.Node
	err := merged.Encode(installation)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(section.Content, 2) {
		if installation[pair[0].Value] == nil {
			merged.Content = append(merged.Content, pair...)
		}
	}
	*section = merged
	file.Data, err = yaml.Marshal(document)
	return err
}

func field(mapping *yaml.Node, name string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if len(pair) == 2 && pair[0].Value == name {
			return pair[1]
		}
	}
	return nil
}

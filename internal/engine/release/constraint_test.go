package release

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestVersionFor(t *testing.T) {
	const own, top, main = "envs/app/.terraform-version", ".terraform-version", "envs/app/main.tf"
	requires := func(constraint string) string { return "terraform {\n  required_version = \"" + constraint + "\"\n}\n" }
	const tofuVersion, tofuFile = ".opentofu-version", "envs/app/versions.tofu"
	const language = "language {\n  edition = tofu2024\n  compatible_with {\n    opentofu = \"~> 1.12.0\"\n    other = 1\n  }\n}\n"
	tofu := registry.Workspace{Engine: registry.OpenTofu}
	type texts = map[string]string
	for name, test := range map[string]struct {
		files         texts
		workspace     registry.Workspace
		want, refusal string
	}{
		"nothing":              {want: ""},
		"registry first":       {files: texts{own: "junk"}, workspace: registry.Workspace{EngineVersion: "1.12.0"}, want: "1.12.0"},
		"file before code":     {files: texts{top: "1.11.4", main: requires(">= 1.5")}, want: "1.11.4"},
		"nearest file":         {files: texts{top: "1.12.0", "envs/.terraform-version": "1.11.4\n"}, want: "1.11.4"},
		"as saved":             {files: texts{own: "\ufeff# pinned\r\n\r\n  v1.11.4 # why\r\n\r\n"}, want: "1.11.4"},
		"own engine's file":    {files: texts{own: "1.12.0", ".opentofu-version": "1.10.0-rc1"}, workspace: registry.Workspace{Engine: registry.OpenTofu}, want: "1.10.0-rc1"},
		"link":                 {files: texts{own: "-> ../v", "envs/v": "1.11.4"}, want: "1.11.4"},
		"series":               {files: texts{own: "1.11"}, want: "~> 1.11.0"},
		"latest":               {files: texts{own: "Latest"}, want: ">= 1.5.0"},
		"latest-allowed":       {files: texts{own: "latest-allowed", main: requires("~> 1.11.0")}, want: "~> 1.11.0"},
		"pattern":              {files: texts{own: `latest:^1\.11\.[0-9]\+$`}, want: `latest:^1\.11\.[0-9]\+$`},
		"min-required":         {files: texts{own: "min-required", main: requires("< 2.0.0, >= 1.10, ~> 1.11")}, want: "1.11.0"},
		"every constraint":     {files: texts{main: requires(">= 1.5"), "envs/app/v.tf.json": `{"terraform":{"required_version":"< 1.13"}}`}, want: ">= 1.5, < 1.13"},
		"override":             {files: texts{main: requires("0.12.0"), "envs/app/override.tf": requires("1.11.4")}, want: "1.11.4"},
		"tofu file":            {files: texts{main: requires("1.5.7"), "envs/app/main.tofu": requires("1.11.5")}, workspace: registry.Workspace{Engine: registry.OpenTofu}, want: "1.11.5"},
		"language":             {files: texts{main: requires(">= 1.15"), tofuFile: language}, workspace: tofu, want: "~> 1.12.0"},
		"language in JSON":     {files: texts{"envs/app/v.tf.json": `{"language":{"compatible_with":{"opentofu":"1.13.1"}}}`}, workspace: tofu, want: "1.13.1"},
		"Terraform's language": {files: texts{main: requires(">= 1.15") + language}, want: ">= 1.15"},
		"language unmet":       {files: texts{tofuVersion: "1.13.0", main: language}, workspace: tofu, refusal: "does not meet compatible_with"},
		"tofu 1.11 reads .tf":  {files: texts{tofuVersion: "1.11.5", main: requires(">= 1.15")}, workspace: tofu, refusal: "does not meet required_version"},
		"tofu 1.13 does not":   {files: texts{tofuVersion: "1.13.0", main: requires(">= 1.15")}, workspace: tofu, want: "1.13.0"},
		"it reads .tofu":       {files: texts{tofuVersion: "1.13.0", tofuFile: requires("< 1.13")}, workspace: tofu, refusal: "does not meet required_version"},
		".tofu asks for 1.13":  {files: texts{main: requires("~> 1.5.0"), tofuFile: requires(">= 1.13")}, workspace: tofu, want: ">= 1.13"},
		".tofu allows 1.11":    {files: texts{main: requires("< 1.12"), tofuFile: requires(">= 1.11")}, workspace: tofu, want: "< 1.12, >= 1.11"},
		"old with a table":     {files: texts{own: "1.5.7"}, workspace: registry.Workspace{State: registry.State{DynamoDBTable: "locks"}}, want: "1.5.7"},
		"old without":          {files: texts{own: "\n1.9.8"}, refusal: own + ":2: error: terraform 1.9.8 cannot lock"},
		"old pattern":          {files: texts{own: `latest:^1\.9`}, refusal: "dynamodb_table"},
		"old constraint":       {files: texts{main: requires("~> 1.5.0")}, refusal: main + ":2: error: terraform ~> 1.5.0 cannot lock"},
		"too old":              {files: texts{top: "0.13.7"}, refusal: top + `:1: error: "0.13.7" allows no release`},
		"contradiction":        {files: texts{own: "1.11.4", main: requires(">= 1.12")}, refusal: "does not meet required_version"},
		"no lowest":            {files: texts{own: "min-required", main: requires("<= 1.12.0")}, refusal: "names its lowest version"},
		"no constraint":        {files: texts{own: "min-required"}, refusal: "names its lowest version"},
		"path":                 {files: texts{own: "1.11.4-rc1/../../x"}, refusal: "not the name of a release"},
		"other build":          {files: texts{own: "1.11.4+ent"}, refusal: "not the name of a release"},
		"bad pattern":          {files: texts{own: "latest:["}, refusal: "not a regular expression"},
		"two versions":         {files: texts{own: "1.11.4\n1.12.0"}, refusal: own + ":2: error: the version is already chosen on line 1"},
		"empty":                {files: texts{own: "# 1.11.4\n", top: "1.11.4"}, refusal: "names no version"},
		"UTF-16":               {files: texts{own: "\xff\xfe1\x00.\x00"}, refusal: "UTF-16"},
		"large":                {files: texts{own: strings.Repeat("#\n", maxVersionFile)}, refusal: "4 KiB"},
		"folder":               {files: texts{own + "/x": ""}, refusal: "not a file"},
		"link out":             {files: texts{own: "-> ../../../v"}, refusal: "out of the repository"},
		"link to other text":   {files: texts{own: "-> key", "envs/app/key": "hunter2"}, refusal: "not the name of a release"},
	} {
		t.Run(name, func(t *testing.T) {
			code := fstest.MapFS{main: {}}
			for name, text := range test.files {
				code[name] = &fstest.MapFile{Data: []byte(text)}
				if target, isLink := strings.CutPrefix(text, "-> "); isLink {
					code[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
				}
			}
			test.workspace.Dir = "envs/app"
			got, err := VersionFor(code, &test.workspace)
			if test.refusal != "" {
				wantError(t, err, test.refusal)
				if strings.Contains(err.Error(), "hunter2") {
					t.Error("the refusal quotes the file")
				}
			} else if err != nil || got != test.want {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

// putOnPath makes a folder the whole PATH, with a program that only tells a version.
func putOnPath(t *testing.T, dir string, engine registry.Engine, version string) {
	check(os.MkdirAll(dir, 0o700))
	check(os.WriteFile(filepath.Join(dir, ProgramName(engine)), []byte("#!/bin/sh\necho '{\"terraform_version\":\""+version+"\"}'\n"), 0o700))
	t.Setenv("PATH", dir)
}

func TestWhatIsOnPathGivesWayToTheWantedRelease(t *testing.T) {
	for _, engine := range []registry.Engine{registry.Terraform, registry.OpenTofu} {
		m := newMirror(t, engine)
		for _, test := range []struct {
			wanted, onPath, folder, beside string
			installs                       bool
		}{
			{wanted: "1.11.2", onPath: "1.11.2"},
			{wanted: `latest:^1\.11`, onPath: "1.11.0"},
			{wanted: "1.11.2", onPath: "1.12.0", installs: true},
			{wanted: `latest:^1\.\(10\|11\)\.[0-9]\+$`, onPath: "1.12.0", installs: true},
			{wanted: "< 1.12", onPath: "1.4.7", installs: true},
			{wanted: "1.11.2", onPath: "1.11.2", folder: "shims", installs: true},
			{wanted: "1.11.2", onPath: "1.11.2", beside: "tfenv", installs: true},
		} {
			dir, cache := filepath.Join(t.TempDir(), test.folder), t.TempDir()
			putOnPath(t, dir, engine, test.onPath)
			if test.beside != "" {
				check(os.WriteFile(filepath.Join(dir, test.beside), nil, 0o700))
			}
			got := must(find(t.Context(), Request{Engine: engine, Version: test.wanted, CacheDir: cache}, m.site))
			if installed := strings.HasPrefix(got.Path, cache); installed != test.installs || installed && got.Version != "1.11.2" {
				t.Errorf("%+v: got %+v", test, got)
			}
		}
	}
}

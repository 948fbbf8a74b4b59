package engine

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/planfile"
)

// repack gives a plan file with the entries that edit leaves.
func repack(plan []byte, edit func(map[string]string)) []byte {
	archive := must(zip.NewReader(bytes.NewReader(plan), int64(len(plan))))
	entries := map[string]string{}
	for _, entry := range archive.File {
		entries[entry.Name] = string(must(fs.ReadFile(archive, entry.Name)))
	}
	edit(entries)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for name, content := range entries {
		must(must(writer.Create(strings.TrimSuffix(name, " again"))).Write([]byte(content)))
	}
	check(writer.Close())
	return out.Bytes()
}

func replaceIn(name, old, with string) func(map[string]string) {
	return func(entries map[string]string) { entries[name] = strings.ReplaceAll(entries[name], old, with) }
}

func TestEmbeddedCodeAndBackend(t *testing.T) {
	bothEngines(t, func(r *rig) {
		s := must(r.open(commit{
			"main.tf":           "\ufeffmodule \"a\" {\r\n  source = \"./link\"\r\n}\r\n",
			"more.tf.json":      `{"module": {"b": {"source": "../../shared"}}}`,
			"more.tofu":         "",
			"real/main.tf":      `module "inner" { source = "./inner" }`,
			"real/inner/a.tf":   `resource "terraform_data" "a" {}`,
			"other/a.tf":        `resource "terraform_data" "a" {}`,
			"../../shared/a.tf": `resource "terraform_data" "b" {}`,
		}))
		check(os.Symlink("real", filepath.Join(s.paths.OnDisk("."), "link")))
		check(s.Init(r.Context()))
		check(s.Plan(r.Context()))
		if err := s.CheckEmbedded(); err != nil {
			r.Fatalf("the engine's own plan: %v", err)
		}
		plan := must(s.SavedPlan())
		for _, change := range []struct {
			want string
			edit func(map[string]string)
		}{
			{"envs/app/main.tf", replaceIn("tfconfig/m-/main.tf", "module", " module")},
			{"shared/a.tf", replaceIn("tfconfig/m-b/a.tf", "{}", "{ input = 1 }")},
			{"extra.tf", func(e map[string]string) { e["tfconfig/m-a.inner/extra.tf"] = "" }},
			{"more.tf.json", func(e map[string]string) { delete(e, "tfconfig/m-/more.tf.json") }},
			{"not one that the engine writes", func(e map[string]string) { e["tfplan again"] = e["tfplan"] }},
			{"not the one that the code calls", replaceIn("tfconfig/modules.json", `"Dir": "../../shared"`, `"Dir": "other"`)},
			{"key is not the registry's", replaceIn("tfplan", "app.tfstate", "dns.tfstate")},
			{"encrypt is not the registry's", replaceIn("tfplan", "\xa7encrypt\xc3", "\xa7encrypt\xc2")},
			{"sets insecure", replaceIn("tfplan", "\xa8insecure\xc0", "\xa8insecure\xc3")},
			{"CLI workspace", replaceIn("tfplan", "\x07default", "\x07another")},
			{"not s3", func(e map[string]string) { e["tfplan"] += "\x6a\x00" }},
		} {
			check(os.WriteFile(s.planPath(), repack(plan, change.edit), 0o600))
			err := s.CheckEmbedded()
			if wantError(r, err, change.want); !errors.As(err, new(planfile.Mismatch)) {
				r.Errorf("%s: %v is no Mismatch", change.want, err)
			}
		}
	})
}

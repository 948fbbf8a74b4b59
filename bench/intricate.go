package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/discover"
)

// The intricate repository has the shapes that make real code slow to read: paths in most files, values that pass
// through decoded JSON, long chains of locals and module arguments, and modules that are called for each of many items.
const (
	intricateRoots   = 170
	intricateModules = 30
	filesPerRoot     = 24
)

func eachIntricateFile(file func(name, text string)) {
	for module := range intricateModules {
		dir := fmt.Sprint("modules/service-", module)
		text := "variable \"settings\" {\n  type = any\n}\n\nvariable \"template\" {\n  type = string\n}\n\n" + intricateResources(dir, "var.settings", "var.template", 12)
		if module >= intricateModules/3 {
			text += fmt.Sprintf("module \"inner\" {\n  source   = \"../service-%d\"\n  settings = merge(var.settings, { inner = true })\n  template = \"${path.module}/user-data.sh\"\n}\n",
				module%(intricateModules/3))
		}
		file(dir+"/main.tf", text)
		file(dir+"/user-data.sh", "#!/bin/sh\necho ${name}\n")
	}
	for root := range intricateRoots {
		dir := folderOf(root)
		file(dir+"/backend.tf", fmt.Sprintf("terraform {\n  backend \"s3\" {\n    bucket = \"acme-tfstate\"\n    key    = \"service-%d.tfstate\"\n    region = \"us-east-1\"\n  }\n}\n", root))
		file(dir+"/templates/user-data.sh", fmt.Sprintf("#!/bin/sh\necho %d ${name}\n", root))
		var accounts []string
		for account := range 4 {
			accounts = append(accounts, fmt.Sprintf(`"account-%d": {"size": "m5.%dxlarge", "template": "user-data.sh", "ports": [443, %d]}`, account, account, 8000+root))
		}
		file(dir+"/settings.json", "{\"accounts\": {\n"+strings.Join(accounts, ",\n")+"\n}}\n")
		file(dir+"/locals.tf", "locals {\n  all        = jsondecode(file(\"./settings.json\"))\n  settings_0 = lookup(local.all.accounts, terraform.workspace, local.all.accounts[\"account-0\"])\n}\n")
		for part := 1; part <= filesPerRoot; part++ {
			settings := fmt.Sprint("local.settings_", part)
			text := fmt.Sprintf("locals {\n  settings_%d = merge(local.settings_%d, { part_%[1]d = \"%[3]s\" })\n}\n\n", part, part-1, dir)
			template := fmt.Sprintf("\"${path.module}/templates/${%s.template}\"", settings)
			if part%6 == 0 {
				text += fmt.Sprintf("module \"part_%d\" {\n  source   = \"../../../modules/service-%d\"\n  for_each = local.all.accounts\n  settings = merge(%s, each.value)\n  template = %s\n}\n\n",
					part, (root+part)%intricateModules, settings, template)
			}
			file(fmt.Sprintf("%s/part-%d.tf", dir, part), text+intricateResources(fmt.Sprint(dir, part), settings, template, 4))
		}
	}
}

func intricateResources(seed, settings, template string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `resource "aws_instance" %[1]q {
  instance_type = %[2]s.size
  user_data     = base64encode(templatefile(%[3]s, { name = %[1]q }))
  tags          = merge(try(%[2]s.tags, {}), { Name = format("%%s-%%s", terraform.workspace, %[1]q) })

  dynamic "ebs_block_device" {
    for_each = { for port in %[2]s.ports : "disk-${port}" => port }
    content {
      device_name = replace("/dev/${ebs_block_device.key}", "-", "")
    }
  }
}

`, fmt.Sprint(strings.ReplaceAll(seed, "/", "_"), "_", i), settings, template)
	}
	return text.String()
}

// intricate writes that repository. Its branch "root" changes one root's template.
func (b *bench) intricate(ctx context.Context) (repository, error) {
	top, err := b.generated(ctx, "intricate", func() *bytes.Buffer {
		var s script
		s.commit("main")
		eachIntricateFile(s.file)
		s.commit("root", "from refs/heads/main")
		s.file(folderOf(0)+"/templates/user-data.sh", "#!/bin/sh\n")
		return &s.Buffer
	}, registryOf(intricateRoots, intricateRoots))
	if err == nil {
		_, err = measure(command(ctx, top, "git", "checkout", "--quiet", "--force", "main"))
	}
	return repository{dir: top, registry: filepath.Join(top, registryFile), name: "acme/infra", base: "main", head: "root", want: 1, roots: intricateRoots}, err
}

func (b *bench) intricateCode(ctx context.Context) error {
	repo, err := b.intricate(ctx)
	if err != nil {
		return err
	}
	return b.wholeRepository(ctx, repo)
}

// wholeRepository measures the three commands that read all of a repository's code.
func (b *bench) wholeRepository(ctx context.Context, repo repository) error {
	result, err := b.affected(ctx, repo)
	if err != nil {
		return err
	}
	b.figure("time", float64(result.rpp.wall.Milliseconds()), max(300, 5*float64(result.git.wall.Milliseconds())), "ms")
	b.figure("memory", result.rpp.megabytes, 200, "MB")
	// Code that rpp refuses has been read all the same, so any answer in JSON counts.
	run := func(answer any, args ...string) func() (sample, error) {
		return func() (sample, error) {
			var out bytes.Buffer
			cmd := command(ctx, repo.dir, b.rpp, append(args, "--repo", repo.name, "--format", "json")...)
			cmd.Stdout = &out
			taken, err := measure(cmd)
			if json.Unmarshal(out.Bytes(), answer) == nil && repo.roots == 0 {
				return taken, nil
			}
			return taken, err
		}
	}
	var draft discover.Result
	results, err := inTurn(3, run(&draft, "registry", "discover", "."), run(new(struct{}), "check", "--registry", repo.registry, "--only", "backend,guard"))
	if err != nil {
		return err
	}
	if repo.roots != 0 && len(draft.Workspaces) < repo.roots {
		return fmt.Errorf("rpp registry discover found %d workspaces, of %d", len(draft.Workspaces), repo.roots)
	}
	b.figure(fmt.Sprintf("registry discover (%.0f MB)", results[0].megabytes), results[0].wall.Seconds(), 5, "s")
	b.figure(fmt.Sprintf("check --only backend,guard (%.0f MB)", results[1].megabytes), results[1].wall.Seconds(), 5, "s")
	return nil
}

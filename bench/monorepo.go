package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

// The shape of a generated repository. Each module past the first few calls one of those.
const (
	modules     = 200
	baseModules = 20
	teams       = 50
)

// monorepo writes a repository, or finds the one that an earlier run wrote. Its branch "module" changes a base module.
func (b *bench) monorepo(ctx context.Context, workspaces int) (repository, error) {
	calls := moduleCalls(workspaces)
	top, err := b.generated(ctx, fmt.Sprint(workspaces, "-workspaces"), func() *bytes.Buffer {
		var s script
		s.commit("main")
		eachFile(calls, s.file)
		s.commit("module", "from refs/heads/main")
		s.file("modules/part-0/more.tf", queues("more", 1))
		return &s.Buffer
	}, registryOf(workspaces, workspaces))
	repo := repository{dir: top, registry: filepath.Join(top, registryFile), name: "acme/infra", base: "main", head: "module"}
	for _, called := range calls {
		if slices.ContainsFunc(called, func(module int) bool { return module%baseModules == 0 }) {
			repo.want++
		}
	}
	return repo, err
}

// moduleCalls picks the modules that each workspace calls.
func moduleCalls(workspaces int) [][]int {
	calls := make([][]int, workspaces)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range calls {
		calls[i] = random.Perm(modules)[:3]
	}
	return calls
}

func folderOf(workspace int) string {
	return fmt.Sprintf("teams/team-%d/service-%d", workspace%teams, workspace)
}

// eachFile gives the code of the modules and the workspaces.
func eachFile(calls [][]int, file func(name, text string)) {
	call := func(module int, from string) string {
		return fmt.Sprintf("module \"part_%d\" {\n  source = \"%s/part-%[1]d\"\n}\n\n", module, from)
	}
	for module := range modules {
		text := queues(fmt.Sprint("part_", module), 10)
		if module >= baseModules {
			text += call(module%baseModules, "..")
		}
		file(fmt.Sprintf("modules/part-%d/main.tf", module), text)
	}
	for workspace, called := range calls {
		folder, main := folderOf(workspace), ""
		for _, module := range called {
			main += call(module, "../../../modules")
		}
		file(folder+"/main.tf", main)
		file(folder+"/backend.tf", fmt.Sprintf("terraform {\n  backend \"s3\" {\n    key = \"service-%d.tfstate\"\n  }\n}\n", workspace))
		for part := range 6 {
			file(fmt.Sprintf("%s/queues-%d.tf", folder, part), queues(fmt.Sprintf("s%d_%d", workspace, part), 7))
		}
	}
}

func queues(prefix string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `resource "terraform_data" "%s_%d" {
  input = {
    queue   = "${terraform.workspace}-%[1]s-%[2]d"
    retries = [for n in range(%[2]d) : pow(2, n)]
    labels  = merge({ tier = "batch" }, { shard = %[2]d })
  }
}

`, prefix, i)
	}
	return text.String()
}

// registryOf puts the first few workspaces in acme/infra, and as many in each other repository.
func registryOf(workspaces, perRepo int) string {
	var text strings.Builder
	text.WriteString("version: 1\nteams:\n")
	for team := range teams {
		fmt.Fprintf(&text, "  team-%d:\n    members: [dev-%[1]d, lead-%[1]d]\n", team)
	}
	text.WriteString("workspaces:\n")
	for workspace := range workspaces {
		repo := "acme/infra"
		if workspace >= perRepo {
			repo = fmt.Sprint("acme/infra-", workspace/perRepo)
		}
		fmt.Fprintf(&text, `  service-%d:
    repo: %[4]s
    dir: %[2]s
    team: team-%[3]d
    state:
      bucket: acme-tfstate
      key: service-%[1]d.tfstate
      region: us-east-1
      kms_key: alias/team-%[3]d
    roles:
      plan: arn:aws:iam::111111111111:role/team-%[3]d-plan
      apply: arn:aws:iam::111111111111:role/team-%[3]d-apply
`, workspace, folderOf(workspace), workspace%teams, repo)
	}
	return text.String()
}

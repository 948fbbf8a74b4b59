package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"path/filepath"
)

const unitsRoot = `locals {
  team = read_terragrunt_config(find_in_parent_folders("team.hcl")).locals
}

remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }
  config   = { key = "${basename(path_relative_to_include())}.tfstate" }
}

generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<EOF
provider "aws" {
  region = "${local.team.region}"
}
EOF
}

inputs = merge(local.team, { stage = get_env("STAGE", "prod") })
`

const oneUnit = `include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//part-%d"
}

inputs = {
  name = "service-%d"
}
`

// unitsAtScale holds change detection to its limits in a repository of Terragrunt units.
func (b *bench) unitsAtScale(ctx context.Context) error {
	const units = 2000
	registry := registryOf(units, units) + "defaults:\n  terragrunt: true\n"
	top, err := b.generated(ctx, fmt.Sprint(units, "-units"), func() *bytes.Buffer {
		var s script
		s.commit("main")
		eachFile(nil, s.file)
		s.file("root.hcl", unitsRoot)
		for i := range units {
			s.file(filepath.Dir(folderOf(i))+"/team.hcl", fmt.Sprintf("locals {\n  team   = \"team-%d\"\n  region = \"us-east-1\"\n}\n", i%teams))
			s.file(folderOf(i)+"/terragrunt.hcl", fmt.Sprintf(oneUnit, i%modules, i))
		}
		s.commit("module", "from refs/heads/main")
		s.file("modules/part-0/more.tf", queues("more", 1))
		return &s.Buffer
	}, registry)
	if err != nil {
		return err
	}
	result, err := b.affected(ctx, repository{dir: top, registry: filepath.Join(top, registryFile), name: "acme/infra", base: "main", head: "module", want: units / baseModules})
	if err != nil {
		return err
	}
	b.figure("time", float64(result.rpp.wall.Milliseconds()), math.Max(300, 5*float64(result.git.wall.Milliseconds())), "ms")
	b.figure("memory", result.rpp.megabytes, 200, "MB")
	return nil
}

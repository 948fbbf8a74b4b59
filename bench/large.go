package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rpp-project/rpp/internal/lab"
)

// The large plan has this many modules, each of which adds, changes, replaces and destroys perBlock resources.
const (
	largeModules = 100
	perBlock     = 25
	// attributes is the number of strings in each resource's input, which make about 1 kB.
	attributes = 20
)

// largePlan measures rpp's own memory on a real plan of 10,000 resources, and keeps the comment to be looked at.
func (b *bench) largePlan(ctx context.Context) error {
	l, err := b.startTimed(ctx, largeFiles())
	if err != nil {
		return err
	}
	defer l.close()
	if err := putLargeState(l.Lab, 1); err != nil {
		return err
	}
	jobs, err := l.time(ctx, "open dev-0 change", "expect status 1 rpp/plan success",
		"expect says 1 '2500 to destroy, 2500 to replace, 2500 to add, 2500 to change'")
	if err != nil {
		return err
	}
	comment, kept := l.LastStep().Comments()[0].Body, filepath.Join(b.cache, "large-plan.md")
	if err := os.MkdirAll(b.cache, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(kept, []byte(comment), 0o644); err != nil {
		return err
	}
	// Terraform would take many minutes to apply this. With a newer state it refuses, after rpp has read the plan.
	if err := putLargeState(l.Lab, 2); err != nil {
		return err
	}
	applying, err := l.time(ctx, "review lead-0 1 approve", "comment dev-0 1 'rpp apply'", "expect says 1 plan-stale")
	if err != nil {
		return err
	}

	fmt.Printf("A plan of %d resources, whose comment is in %s\n", largeModules*perBlock*4, kept)
	peaks := map[lab.JobKind]float64{}
	for _, job := range append(jobs, applying...) {
		peaks[job.kind] = max(peaks[job.kind], job.Megabytes)
	}
	for _, kind := range jobKinds {
		if peaks[kind] == 0 {
			return fmt.Errorf("the memory of the %s job was not measured: that needs Linux", kind)
		}
		b.figure(fmt.Sprint("memory of ", kind), peaks[kind], 287, "MB")
	}
	b.figure("comment", float64(len(comment))/1024, 64, "KiB")
	return nil
}

func largeFiles() lab.Files {
	return lab.Files{
		{Path: "central/registry.yaml", Data: []byte(registryOf(1, 1))},
		{Path: "repo/" + folderOf(0) + "/backend.tf", Data: []byte("terraform {\n  backend \"s3\" {}\n}\n")},
		{Path: "change/" + folderOf(0) + "/main.tf", Data: fmt.Appendf(nil, `module "shard" {
  source = "./shard"
  count  = %d
}
`, largeModules)},
		{Path: "change/" + folderOf(0) + "/shard/main.tf", Data: fmt.Appendf(nil, `locals {
  settings = { for n in range(%d) : "setting_${n}" => "new %s" }
}

resource "terraform_data" "alarm" {
  count = %[3]d
  input = local.settings
}

resource "terraform_data" "queue" {
  count = %[3]d
  input = merge(local.settings, { password = sensitive("password-${count.index}") })
}

resource "terraform_data" "worker" {
  count            = %[3]d
  input            = local.settings
  triggers_replace = "new"
}
`, attributes, filler, perBlock)},
	}
}

var filler = strings.Repeat("value ", 6)

// putLargeState writes the state that the plan starts from, since no apply could make it in good time.
func putLargeState(l *lab.Lab, serial int) error {
	type object = map[string]any
	settings := object{}
	for n := range attributes {
		settings[fmt.Sprint("setting_", n)] = "old " + filler
	}
	value := object{"value": settings, "type": []string{"map", "string"}}
	var resources []object
	for module := range largeModules {
		for _, name := range []string{"legacy", "queue", "worker"} {
			var instances []object
			for index := range perBlock {
				instances = append(instances, object{"index_key": index, "schema_version": 0, "attributes": object{
					"id": fmt.Sprint(name, "-", module, "-", index), "input": value, "output": value,
				}})
			}
			resources = append(resources, object{
				"module": fmt.Sprintf("module.shard[%d]", module), "mode": "managed", "type": "terraform_data", "name": name,
				"provider": `provider["terraform.io/builtin/terraform"]`, "instances": instances,
			})
		}
	}
	state, err := json.Marshal(object{"version": 4, "terraform_version": "1.5.0", "serial": serial, "lineage": "bench", "resources": resources})
	if err != nil {
		return err
	}
	return l.AWS.Put("acme-tfstate", "service-0.tfstate", state)
}

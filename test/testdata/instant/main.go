// Command instant answers as Terraform does for a plan of one new resource, without doing the work.
package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"
)

const planJSON = `{"format_version":"1.2","terraform_version":"1.15.5","applyable":true,"complete":true,"resource_changes":[
{"address":"terraform_data.queue","mode":"managed","type":"terraform_data","name":"queue","change":{"actions":["create"],"after":{}}}]}`

func main() {
	switch args := os.Args[1:]; {
	case args[0] == "version":
		fmt.Println(`{"terraform_version":"1.15.5"}`)
	case args[0] == "show" && slices.Contains(args, "-json"):
		fmt.Println(planJSON)
	case args[0] == "show":
		// Twenty of these overflow a job's summary.
		fmt.Print(strings.Repeat(`      + input = "`+strings.Repeat("x", 980)+"\"\n", 60))
	default:
		for _, arg := range args {
			if path, ok := strings.CutPrefix(arg, "-out="); ok {
				check(os.WriteFile(path, savedPlan(), 0o600))
			}
		}
	}
}

// savedPlan holds the folder's code, an empty state, and the backend that rpp keeps beside the home folder.
func savedPlan() []byte {
	files := fstest.MapFS{"tfconfig/modules.json": {Data: []byte(`[{"Key":"","Dir":"."}]`)}}
	for _, name := range must(filepath.Glob("*.tf")) {
		files["tfconfig/m-/"+name] = &fstest.MapFile{Data: must(os.ReadFile(name))}
	}
	for _, name := range []string{"tfstate", "tfstate-prev"} {
		files[name] = &fstest.MapFile{Data: []byte(`{"version":4,"serial":2}`)}
	}
	given, _ := hclsyntax.ParseConfig(must(os.ReadFile(os.Getenv("HOME")+"/../registry.tfbackend")), "", hcl.InitialPos)
	arguments := map[string]cty.Value{}
	for name, attribute := range given.Body.(*hclsyntax.Body).Attributes {
		arguments[name], _ = attribute.Expr.Value(nil)
	}
	config := cty.ObjectVal(arguments)
	backend := slices.Concat(field(1, []byte("s3")), field(2, field(1, must(msgpack.Marshal(config, config.Type())))), field(3, []byte("default")))
	files["tfplan"] = &fstest.MapFile{Data: field(13, backend)}

	var saved bytes.Buffer
	archive := zip.NewWriter(&saved)
	for name, file := range files {
		must(must(archive.Create(name)).Write(file.Data))
	}
	check(archive.Close())
	return saved.Bytes()
}

func field(number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), value)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

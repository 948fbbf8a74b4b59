package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// fetched names the call of the one module, and the folder of its caller.
const fetched = "source"

// Fetch downloads one package as it would any module's, and moves it to a folder. o.Root is made and removed.
func Fetch(ctx context.Context, o Options, source, version string, download Download, to string) (err error) {
	bare := *o.Workspace
	bare.Dir, bare.VarFiles, bare.Vars, bare.Terragrunt = fetched, nil, nil, false
	o.Workspace, o.Role = &bare, ""
	file := hclwrite.NewEmptyFile()
	call := file.Body().AppendNewBlock("module", []string{fetched}).Body()
	if call.SetAttributeValue("source", cty.StringVal(source)); version != "" {
		call.SetAttributeValue("version", cty.StringVal(version))
	}
	dir := filepath.Join(CodeDir(o.Root), fetched)
	defer func() { err = errors.Join(err, Remove(o.Root)) }()
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/main.tf", file.Bytes(), 0o600)); err != nil {
		return err
	}
	s, err := open(o, (*backend).localBlock)
	if err != nil {
		return err
	}
	f := fetcher{s}
	if err := download(ctx, f); err != nil {
		return err
	}
	if f.dir() == "" {
		if err := f.unlessFetched(s.install(ctx, func(*sandbox.Spec) {}, "get")); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(CodeDir(o.Root))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := normaliseModules(root, path.Join(fetched, tfcode.ModulesDir)); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Rename(filepath.Join(CodeDir(o.Root), f.dir()), to))
}

type fetcher struct{ *Session }

func (f fetcher) GetModules(ctx context.Context, access GitAccess) error {
	return f.unlessFetched(f.Session.GetModules(ctx, access))
}

// unlessFetched passes over what the engine says of the package's top folder, which need not be a module at all.
func (f fetcher) unlessFetched(err error) error {
	if f.dir() != "" {
		return nil
	}
	return cmp.Or(err, errors.New("the engine left no record of the download"))
}

// dir is empty until the engine has recorded the download.
func (f fetcher) dir() string {
	tree := tfcode.LoadTree(f.Code(), f.workspace)
	if tree.ReadInstalled() != nil {
		return ""
	}
	recorded, _ := tree.InstalledDir(fetched)
	if dir, _, err := tfcode.Resolve(f.Code(), recorded); err == nil && layout.Within(dir, path.Join(fetched, tfcode.ModulesDir)) {
		return dir
	}
	return ""
}

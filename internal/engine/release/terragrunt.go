package release

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
)

const terragruntName = "terragrunt"

// oldestTerragrunt is the first with a promise of stable flags. An older one may create a bucket unasked.
var oldestTerragrunt = version.Must(version.NewVersion("1.0.0"))

// gruntworkKey is Gruntwork's public key for releases, 68C8 0F86 DF98 E710 C0F2 2E2E 5777 74AC A847 CC49.
const gruntworkKey = `-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEaWUgtBYJKwYBBAHaRw8BAQdA9b1hTzoHHbAYEqd4F+8hBnuw89vQ35F5gaWE
9Tpns760NEdydW50d29yayAoQ29kZSBTaWduaW5nIEtleSkgPHNlY3VyaXR5QGdy
dW50d29yay5pbz6IkwQTFgoAOxYhBGjID4bfmOcQwPIuLld3dKyoR8xJBQJpZSC0
AhsDBQsJCAcCAiICBhUKCQgLAgQWAgMBAh4HAheAAAoJEFd3dKyoR8xJN9ABAKHD
87thKPV4afl81OA+R+Fqr9x2eFI7EygeWec3b2pUAPwNV6sfkzzPARTKzsZeqcxW
vDJAtK5LYaokTLdsXb8bBA==
=6QIi
-----END PGP PUBLIC KEY BLOCK-----`

// Terragrunt is the program on this machine.
type Terragrunt struct {
	Path string
	// Version is nil for a build that does not tell its own.
	Version *version.Version
}

// FindTerragrunt gives the one on PATH if that fits, and otherwise installs the wanted version, checking its signature.
func FindTerragrunt(ctx context.Context, wanted string, mirror registry.Mirror, cacheDir string) (Terragrunt, error) {
	releases := cmp.Or(strings.TrimSuffix(mirror.Terragrunt, "/"), "https://github.com/gruntwork-io/terragrunt/releases/download")
	return findTerragrunt(ctx, wanted, terragruntSite{releases, gruntworkKey}, cacheDir)
}

func findTerragrunt(ctx context.Context, wanted string, from terragruntSite, cacheDir string) (Terragrunt, error) {
	found, err := terragruntOnPath(ctx)
	pinned, _ := version.NewVersion(wanted) // The registry has checked it, and nil stands for none.
	if pinned == nil && err != nil {
		return found, diag.Errorf(diag.Place{}, "no Terragrunt: %v", err).WithFix("Set terragrunt_version in the registry, so that rpp installs it, or put terragrunt on PATH.")
	}
	needsInstall := pinned != nil && (found.Version == nil || !found.Version.Equal(pinned))
	if needsInstall {
		found = Terragrunt{filepath.Join(cacheDir, terragruntName, pinned.String(), terragruntName), pinned}
	}
	if found.Version != nil && found.Version.Core().LessThan(oldestTerragrunt) {
		return found, diag.Errorf(diag.Place{}, "Terragrunt %s is too old: rpp needs %s or later", found.Version, oldestTerragrunt).WithFix("Set a later terragrunt_version in the registry.")
	}
	if needsInstall {
		if err := install(ctx, from, pinned, found.Path); err != nil {
			return found, diag.Errorf(diag.Place{}, "no Terragrunt: %s is not on PATH and could not be installed: %v", pinned, err).
				WithFix("Check terragrunt_version and pipeline.mirror in the registry, or put that version on PATH.")
		}
	}
	found.Path, err = filepath.Abs(found.Path)
	return found, err
}

func terragruntOnPath(ctx context.Context) (Terragrunt, error) {
	spec, err := lookUp(terragruntName)
	if err != nil {
		return Terragrunt{}, err
	}
	var printed strings.Builder
	if err := spec.Run(ctx, sandbox.Call{Dir: filepath.Dir(spec.Program), Args: []string{"--version"}, Stdout: &printed}); err != nil {
		return Terragrunt{}, fmt.Errorf("%s does not tell its version: %w", spec.Program, err)
	}
	stated, _ := version.NewVersion(strings.TrimPrefix(strings.TrimSpace(printed.String()), "terragrunt version "))
	return Terragrunt{spec.Program, stated}, nil
}

type terragruntSite struct{ releases, publicKey string }

func (s terragruntSite) download(ctx context.Context, v *version.Version, dir string) error {
	folder, entry := fmt.Sprintf("%s/v%s/", s.releases, v), fmt.Sprintf("terragrunt_%s_%s", runtime.GOOS, runtime.GOARCH)
	return signedArchive{maker: "Gruntwork", publicKey: s.publicKey, sums: folder + "SHA256SUMS", folder: folder, name: entry + ".tar.gz", entry: entry}.
		install(ctx, filepath.Join(dir, terragruntName))
}

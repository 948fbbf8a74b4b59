package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

const downloadTimeout = 5 * time.Minute

// site is where an engine's releases are published.
type site interface {
	versions(ctx context.Context) ([]*version.Version, error)
	downloader
}

type downloader interface {
	// download leaves the program in dir, and fails unless its maker signed it.
	download(ctx context.Context, v *version.Version, dir string) error
}

// choose asks the site only for a constraint, so that an exact version in the cache needs no network.
func choose(ctx context.Context, from site, wanted string, fits func(*version.Version) bool) (*version.Version, error) {
	if exact, err := version.NewVersion(strings.TrimLeft(wanted, "= ")); err == nil {
		return exact, nil
	}
	offered, err := from.versions(ctx)
	if err != nil {
		return nil, err
	}
	if offered = slices.DeleteFunc(offered, func(v *version.Version) bool { return !fits(v) }); len(offered) == 0 {
		return nil, errors.New("no release fits")
	}
	return slices.MaxFunc(offered, (*version.Version).Compare), nil
}

// install renames the program into place, so that the cache never holds half a file or an unverified one.
func install(ctx context.Context, from downloader, v *version.Version, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(path), "download-")
	if err != nil {
		return err
	}
	err = from.download(ctx, v, staging)
	if err == nil {
		err = os.Rename(filepath.Join(staging, filepath.Base(path)), path)
	}
	return errors.Join(err, os.RemoveAll(staging))
}

// terraformSite is HashiCorp's site and signing key where its fields are empty.
type terraformSite struct{ mirror, publicKey string }

func (s terraformSite) versions(ctx context.Context) ([]*version.Version, error) {
	sources, err := (&releases.Versions{Product: product.Terraform, ApiBaseURL: s.mirror}).List(ctx)
	var found []*version.Version
	for _, source := range sources {
		if release, ok := source.(*releases.ExactVersion); ok {
			found = append(found, release.Version)
		}
	}
	return found, err
}

func (s terraformSite) download(ctx context.Context, v *version.Version, dir string) error {
	release := releases.ExactVersion{
		Product: product.Terraform, Version: v, InstallDir: dir,
		Timeout: downloadTimeout, ApiBaseURL: s.mirror, ArmoredPublicKey: s.publicKey,
	}
	_, err := release.Install(ctx)
	// hc-install drops the error of a wrong checksum. It unpacks nothing, and then misses the program.
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("the archive does not have the signed checksum, or could not be unpacked: %w", err)
	}
	return err
}

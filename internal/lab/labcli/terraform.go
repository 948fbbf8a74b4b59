package labcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	terraformVersion = "1.15.5"
	downloadTimeout  = 5 * time.Minute
)

// pathWithTerraform gives a PATH that has Terraform. Left alone, each job would download its own into an empty home.
func pathWithTerraform(ctx context.Context, out io.Writer) (string, error) {
	if _, err := exec.LookPath("terraform"); err == nil {
		return os.Getenv("PATH"), nil
	}
	dir, err := cachedTerraform(ctx, out)
	if err != nil {
		return "", diag.Errorf(diag.Place{}, "terraform is not on PATH, and could not be downloaded: %v", err).
			WithFix("install Terraform 1.10 or later: https://developer.hashicorp.com/terraform/install")
	}
	return dir + string(os.PathListSeparator) + os.Getenv("PATH"), nil
}

// cachedTerraform gives the folder of a release whose signature hc-install has checked.
func cachedTerraform(ctx context.Context, out io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "rpp", "lab", "terraform-"+terraformVersion)
	if _, err := os.Stat(filepath.Join(dir, "terraform")); err == nil {
		return dir, nil
	}
	fmt.Fprintf(out, "terraform is not on PATH. Downloading %s from HashiCorp, once, into %s.\n", terraformVersion, dir)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	// The rename keeps half a download out of the cache.
	staging, err := os.MkdirTemp(dir, "download-")
	if err != nil {
		return "", err
	}
	release := releases.ExactVersion{
		Product: product.Terraform, Version: version.Must(version.NewVersion(terraformVersion)),
		InstallDir: staging, Timeout: downloadTimeout,
	}
	program, err := release.Install(ctx)
	if err == nil {
		err = os.Rename(program, filepath.Join(dir, "terraform"))
	}
	return dir, errors.Join(err, os.RemoveAll(staging))
}

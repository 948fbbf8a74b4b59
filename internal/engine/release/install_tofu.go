package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/hashicorp/go-version"
	"github.com/opentofu/tofudl/branding"
)

const maxDownloadBytes = 512 << 20

// tofuSite takes only the addresses and the key from tofudl. Its downloader executes a text/template, which would
// stop the linker from dropping unused methods anywhere in rpp.
type tofuSite struct{ index, releasePrefix, publicKey string }

// newTofuSite reads a mirror in the layout that tofudl serves.
func newTofuSite(mirror string) tofuSite {
	if mirror = strings.TrimSuffix(mirror, "/"); mirror != "" {
		return tofuSite{mirror + "/api.json", mirror + "/v", branding.DefaultGPGKey}
	}
	prefix, _, _ := strings.Cut(branding.DefaultMirrorURLTemplate, "{{")
	return tofuSite{branding.DefaultDownloadAPIURL, prefix, branding.DefaultGPGKey}
}

func (s tofuSite) versions(ctx context.Context) ([]*version.Version, error) {
	body, err := fetch(ctx, s.index)
	if err != nil {
		return nil, err
	}
	var index struct{ Versions []struct{ ID string } }
	if err := json.Unmarshal(body, &index); err != nil {
		return nil, fmt.Errorf("read the list of releases: %w", err)
	}
	var found []*version.Version
	for _, release := range index.Versions {
		if v, err := version.NewVersion(release.ID); err == nil {
			found = append(found, v)
		}
	}
	return found, nil
}

func (s tofuSite) download(ctx context.Context, v *version.Version, dir string) error {
	folder := s.releasePrefix + v.String() + "/"
	sums, err := s.signedSums(ctx, fmt.Sprintf("%stofu_%s_SHA256SUMS", folder, v))
	if err != nil {
		return err
	}
	name := fmt.Sprintf("tofu_%s_%s_%s.tar.gz", v, runtime.GOOS, runtime.GOARCH)
	archive, err := fetch(ctx, folder+name)
	if err != nil {
		return err
	}
	if !slices.Contains(strings.Split(sums, "\n"), fmt.Sprintf("%x  %s", sha256.Sum256(archive), name)) {
		return fmt.Errorf("%s does not have the signed checksum", name)
	}
	program, err := unpackTofu(archive)
	if err != nil {
		return fmt.Errorf("unpack %s: %w", name, err)
	}
	return os.WriteFile(filepath.Join(dir, "tofu"), program, 0o700)
}

func (s tofuSite) signedSums(ctx context.Context, url string) (string, error) {
	keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(s.publicKey))
	if err != nil {
		return "", err
	}
	sums, err := fetch(ctx, url)
	if err != nil {
		return "", err
	}
	signature, err := fetch(ctx, url+".gpgsig")
	if err != nil {
		return "", err
	}
	if _, err := openpgp.CheckDetachedSignature(keys, bytes.NewReader(sums), bytes.NewReader(signature), nil); err != nil {
		return "", fmt.Errorf("the checksums do not have OpenTofu's signature: %w", err)
	}
	return string(sums), nil
}

func unpackTofu(archive []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Name == "tofu" {
			return io.ReadAll(files)
		}
	}
}

func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDownloadBytes))
}

package release

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/opentofu/tofudl/branding"
)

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
	return signedArchive{
		maker: "OpenTofu", publicKey: s.publicKey, sums: fmt.Sprintf("%stofu_%s_SHA256SUMS", folder, v),
		folder: folder, name: fmt.Sprintf("tofu_%s_%s_%s.tar.gz", v, runtime.GOOS, runtime.GOARCH), entry: "tofu",
	}.install(ctx, filepath.Join(dir, "tofu"))
}

package doctor

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	settingsFile = "actions/setup/installation.env"
	// linuxProgram starts every ELF file.
	linuxProgram = "\x7fELF"
	// maxReleaseBytes is many times a release's size, and downloadTimeout is what a job allows.
	maxReleaseBytes = 512 << 20
	downloadTimeout = 5 * time.Minute
)

// settings matters because jobs take these values from the file, and never from the registry.
func (c *checker) settings(ctx context.Context, t *task) {
	pipeline := c.Registry.Pipeline
	at := diag.Place{File: string(pipeline.Repo) + "/" + settingsFile}
	repo, _, err := c.central()
	var text string
	if err == nil {
		text, err = repo.File(ctx, settingsFile, pipeline.Ref)
	}
	switch {
	case errors.Is(err, github.ErrNoFile):
		t.add(diag.Errorf(at, "there is no such file at %s", pipeline.Ref).WithFix(initCentral))
	case err != nil:
		t.notChecked(at, "the release that jobs install", err, readContents)
	default:
		t.add(checkSettings(at, text, pipeline)...)
	}
}

// checkSettings reads the file as the action does: nothing is unquoted, and a name's last line counts.
func checkSettings(at diag.Place, text string, pipeline *registry.Pipeline) (found diag.List) {
	for _, want := range []struct{ name, field, value string }{
		{"RPP_ACCOUNT", "account", pipeline.Account}, {"RPP_REGION", "region", pipeline.Region}, {"RPP_BUCKET", "bucket", pipeline.Bucket},
		{"RPP_RELEASE_URL", "release.url", pipeline.Release.URL}, {"RPP_RELEASE_SHA256", "release.sha256", pipeline.Release.SHA256},
	} {
		has, at := "", at
		for i, line := range strings.Split(strings.ReplaceAll(text, "\r", ""), "\n") {
			if value, ok := strings.CutPrefix(line, want.name+"="); ok {
				has, at.Line = value, i+1
			}
		}
		// The file's value is not shown: an edited address may hold a password.
		if has != want.value && (want.field != "release.sha256" || !strings.EqualFold(has, want.value)) {
			found = append(found, diag.Errorf(at, "jobs use its %s, which is not the registry's pipeline.%s, %q", want.name, want.field, want.value).
				WithFix("Pull the central repository. If they still differ, run `rpp init .` and merge."))
		}
	}
	return found
}

func (c *checker) release(ctx context.Context, t *task) {
	t.add(checkRelease(ctx, c.Registry.Pipeline.Source, c.Registry.Pipeline.Release, maxReleaseBytes)...)
}

// checkRelease downloads the archive as a job does, with no credentials. It neither keeps nor runs it.
func checkRelease(ctx context.Context, at diag.Place, release registry.Release, limit int64) diag.List {
	const fix = "Put the archive for Linux where a runner can download it without credentials. Give its address and its SHA-256 " +
		"under pipeline.release, run `rpp init .` and merge."
	fault := func(format string, args ...any) diag.List {
		return diag.List{diag.Errorf(at, format, args...).WithFix(fix)}
	}
	if strings.Trim(release.SHA256, "0") == "" {
		return fault("pipeline.release is not filled in, so no job can install rpp")
	}
	got, err := download(ctx, release.URL, limit)
	switch {
	case err != nil:
		return diag.List{unread(at, "the release at "+release.URL, err, "Check pipeline.release.url, and try again from a machine that reaches what the runners do.")}
	case got.status != http.StatusOK:
		return fault("%s answers %d to a job, which sends no credentials", release.URL, got.status)
	case !strings.EqualFold(got.checksum, release.SHA256):
		return diag.List{diag.Errorf(at, "%s has the SHA-256 %s, and pipeline.release.sha256 is %s, so every job stops", release.URL, got.checksum, release.SHA256).
			WithFix("Find out why they differ before you change the pin. Then correct pipeline.release, run `rpp init .` and merge.")}
	case !got.hasProgram:
		return fault("%s is not a tar.gz with a program for Linux named rpp at its top", release.URL)
	}
	return nil
}

// downloaded has only a status if the server refused.
type downloaded struct {
	status     int
	checksum   string
	hasProgram bool
}

func download(ctx context.Context, address string, limit int64) (downloaded, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return downloaded{}, err
	}
	// Otherwise Go would unpack what a server labels as gzip, and curl does not.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return downloaded{}, failure.Err // Its address may be a redirection's, with a signature.
	} else if err != nil {
		return downloaded{}, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return downloaded{}, fmt.Errorf("the server answered %d", status)
	} else if status != http.StatusOK {
		return downloaded{status: status}, nil
	}
	hash := sha256.New()
	// MaxBytesReader repeats its error, so the copy meets one that gzip met first.
	body := io.TeeReader(http.MaxBytesReader(nil, response.Body, limit), hash)
	hasProgram := holdsProgram(body, limit)
	if _, err := io.Copy(io.Discard, body); errors.As(err, new(*http.MaxBytesError)) {
		return downloaded{}, fmt.Errorf("it has more than %d bytes, which no release has", limit)
	} else if err != nil {
		return downloaded{}, err
	}
	return downloaded{status: status, checksum: hex.EncodeToString(hash.Sum(nil)), hasProgram: hasProgram}, nil
}

// holdsProgram wants the very name that the action gives tar, for which ./rpp is another.
func holdsProgram(archive io.Reader, limit int64) bool {
	unpacked, err := gzip.NewReader(archive)
	if err != nil {
		return false
	}
	for files := tar.NewReader(io.LimitReader(unpacked, limit)); ; {
		header, err := files.Next()
		if err != nil {
			return false
		} else if header.Name == "rpp" {
			start := make([]byte, len(linuxProgram))
			_, err := io.ReadFull(files, start)
			return err == nil && string(start) == linuxProgram
		}
	}
}

package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
)

const maxDownloadBytes = 512 << 20

// signedArchive is a tar.gz whose checksum is in a list that its maker has signed.
type signedArchive struct {
	maker, publicKey string
	// sums is the list's address, folder and name the archive's, and entry the program in it.
	sums, folder, name, entry string
}

func (a signedArchive) install(ctx context.Context, path string) error {
	sums, err := a.signedSums(ctx)
	if err != nil {
		return err
	}
	archive, err := fetch(ctx, a.folder+a.name)
	if err != nil {
		return err
	}
	if !slices.Contains(strings.Split(sums, "\n"), fmt.Sprintf("%x  %s", sha256.Sum256(archive), a.name)) {
		return fmt.Errorf("%s does not have the signed checksum", a.name)
	}
	program, err := a.unpack(archive)
	if err != nil {
		return fmt.Errorf("unpack %s: %w", a.name, err)
	}
	return os.WriteFile(path, program, 0o700)
}

func (a signedArchive) signedSums(ctx context.Context) (string, error) {
	keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(a.publicKey))
	if err != nil {
		return "", err
	}
	sums, err := fetch(ctx, a.sums)
	if err != nil {
		return "", err
	}
	signature, err := fetch(ctx, a.sums+".gpgsig")
	if err != nil {
		return "", err
	}
	if _, err := openpgp.CheckDetachedSignature(keys, bytes.NewReader(sums), bytes.NewReader(signature), nil); err != nil {
		return "", fmt.Errorf("the checksums do not have %s's signature: %w", a.maker, err)
	}
	return string(sums), nil
}

func (a signedArchive) unpack(archive []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Name == a.entry {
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

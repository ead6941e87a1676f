package tunnel

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/remote"
)

const (
	// maxBytes bounds an archive and its program. Those known are under 100 MiB.
	maxBytes     = 256 << 20
	downloadTime = 10 * time.Minute
)

// Install puts the archive's file of that name at destination. After an error,
// what was there is unchanged. A nil config trusts the system's roots.
func Install(ctx context.Context, download remote.TunnelDownload, destination string, config *tls.Config) error {
	archive, err := fetch(ctx, download.URL, config)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(archive); download.SHA256 != "" && !strings.EqualFold(hex.EncodeToString(sum[:]), download.SHA256) {
		return errors.New("the download does not have the SHA-256 sum that the provider publishes")
	}
	program, err := unpack(archive, filepath.Base(destination))
	if err != nil {
		return fmt.Errorf("unpacking the download: %w", err)
	}
	if err := privatefile.MkdirAll(filepath.Dir(destination)); err != nil {
		return err
	}
	return privatefile.WriteMode(destination, program, 0o700)
}

func fetch(ctx context.Context, address string, config *tls.Config) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the download's address is no URL")
	}
	request.Header.Set("User-Agent", originhttp.UserAgent)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config.Clone(), DisableKeepAlives: true, DisableCompression: true}
	response, err := (&http.Client{Transport: securely{transport}, Timeout: downloadTime}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered HTTP %d", response.Request.URL.Host, response.StatusCode)
	}
	return readBounded(response.Body)
}

// securely holds each hop of a download to the rule for endpoints.
type securely struct{ http.RoundTripper }

func (s securely) RoundTrip(request *http.Request) (*http.Response, error) {
	if _, err := originhttp.Parse((&url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host}).String()); err != nil {
		return nil, fmt.Errorf("the download's address %w", err)
	}
	return s.RoundTripper.RoundTrip(request)
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("it is over %d MiB", maxBytes>>20)
	}
	return data, err
}

// unpack returns the regular file called name, from any folder of the archive.
func unpack(archive []byte, name string) ([]byte, error) {
	absent := fmt.Errorf("it has no file %s", name)
	if zipped, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive))); err == nil {
		for _, file := range zipped.File {
			if file.Mode().IsRegular() && path.Base(file.Name) == name {
				content, err := file.Open()
				if err != nil {
					return nil, err
				}
				return readBounded(content)
			}
		}
		return nil, absent
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, errors.New("it is neither a .zip nor a .tar.gz")
	}
	for files := tar.NewReader(unzipped); ; {
		switch file, err := files.Next(); {
		case err == io.EOF:
			return nil, absent
		case err != nil:
			return nil, err
		case file.Typeflag == tar.TypeReg && path.Base(file.Name) == name:
			return readBounded(files)
		}
	}
}

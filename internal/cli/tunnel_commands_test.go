package cli

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/tunnel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/saucelabs"
	"github.com/horizon-browser/sdk/session"
)

// sauceAt is the real adapter, with its own API on loopback.
type sauceAt struct {
	remote.Adapter
	remote.Tunneler
	api     string
	omitSum bool
}

func (s sauceAt) APIEndpoint(string) string { return s.api }

func (s sauceAt) TunnelDownload(ctx context.Context, api *remote.API, goos, goarch string) (remote.TunnelDownload, error) {
	download, err := s.Adapter.(remote.TunnelDownloader).TunnelDownload(ctx, api, goos, goarch)
	if s.omitSum {
		download.SHA256 = ""
	}
	return download, err
}

func archives(t *testing.T, files fs.FS) (zipped, tarred []byte) {
	var z, g bytes.Buffer
	zipper, gzipper := zip.NewWriter(&z), gzip.NewWriter(&g)
	tarrer := tar.NewWriter(gzipper)
	if err := errors.Join(zipper.AddFS(files), zipper.Close(), tarrer.AddFS(files), tarrer.Close(), gzipper.Close()); err != nil {
		t.Fatal(err)
	}
	return z.Bytes(), g.Bytes()
}

func TestTunnelInstall(t *testing.T) {
	root := t.TempDir()
	t.Setenv(privatefile.RootVariable, root)
	t.Setenv("SAUCE_KEY", "hunter2")
	sauce := saucelabs.New()
	installed := tunnel.InstalledPath(root, sauce.(remote.Tunneler))
	zipped, tarred := archives(t, fstest.MapFS{"LICENSE": {}, "bin/" + filepath.Base(installed): {Data: []byte("new")}})
	emptyZip, emptyTar := archives(t, fstest.MapFS{"LICENSE": {}})

	profilesAPI := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("api_endpoint was asked for the program") }))
	defer profilesAPI.Close()
	config := fmt.Sprintf(`browser: {remote: {providers: {cloud: {adapter: saucelabs, endpoint: %q, api_endpoint: %[1]q,
  authentication: {kind: bearer, token_ref: key}, credential_bindings: {key: {store: environment, slot: SAUCE_KEY}}}}}}`, profilesAPI.URL)
	if err := errors.Join(os.WriteFile(filepath.Join(root, "config.yaml"), []byte(config), 0o600), os.Mkdir(filepath.Dir(installed), 0o700)); err != nil {
		t.Fatal(err)
	}

	for name, c := range map[string]struct {
		archive, summed  []byte // the sum is the archive's own by default
		path             string
		omitSum, unknown bool
		says, fails      string
	}{
		"tar.gz":           {archive: tarred, says: "has the SHA-256 sum"},
		"zip":              {archive: zipped, says: "tunnel: { kind: managed }"},
		"redirect":         {archive: zipped, path: "/moved", says: "Installed " + installed},
		"no sum":           {archive: zipped, omitSum: true, says: "publishes no sum"},
		"wrong sum":        {archive: zipped, summed: tarred, fails: "does not have the SHA-256 sum"},
		"cut short":        {archive: tarred[:40], omitSum: true, fails: "unexpected EOF"},
		"a login page":     {archive: []byte("<html>"), omitSum: true, fails: "neither a .zip nor a .tar.gz"},
		"zip without it":   {archive: emptyZip, fails: "has no file sc"},
		"tar without it":   {archive: emptyTar, fails: "has no file sc"},
		"gone":             {path: "/gone", fails: "HTTP 404"},
		"not https":        {path: "/insecure", fails: "must be https"},
		"somebody's proxy": {unknown: true, fails: "nobody to ask"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.summed == nil {
				c.summed = c.archive
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "" {
					t.Errorf("%s got a credential", r.URL)
				}
				switch r.URL.Path {
				case "/rest/v1/public/tunnels/sauce-connect/download":
					fmt.Fprintf(w, `{"download":{"url":"http://%s%s","checksums":[{"algorithm":"sha256","value":"%X"}]}}`, r.Host, c.path, sha256.Sum256(c.summed))
				case "/":
					_, _ = w.Write(c.archive)
				case "/moved":
					http.Redirect(w, r, "/?signature=1", http.StatusFound)
				case "/insecure":
					http.Redirect(w, r, "ftp://"+r.Host, http.StatusFound)
				default:
					http.NotFound(w, r)
				}
			}))
			defer server.Close()
			adapter := sauceAt{sauce, sauce.(remote.Tunneler), server.URL, c.omitSum}
			if c.unknown {
				adapter.api = ""
			}
			if err := os.WriteFile(installed, []byte("old"), 0o600); err != nil {
				t.Fatal(err)
			}

			var stdout strings.Builder
			cmd := (&app{stdout: &stdout, stderr: io.Discard, adapters: []remote.Adapter{adapter}}).rootCommand()
			cmd.SetArgs([]string{"tunnel", "install", "cloud"})
			err := cmd.ExecuteContext(t.Context())
			program, _ := os.ReadFile(installed)
			if c.fails != "" {
				if !errors.Is(err, session.ErrTunnelUnavailable) || !strings.Contains(err.Error(), c.fails) || string(program) != "old" {
					t.Errorf("the program is %q after: %v", program, err)
				}
				return
			}
			_, errFind := tunnel.Find(root, "cloud", remote.Tunnel{}, adapter)
			if err != nil || errFind != nil || string(program) != "new" || !strings.Contains(stdout.String(), c.says) {
				t.Errorf("the program is %q (%v) after %v: %s", program, errFind, err, &stdout)
			}
		})
	}
}

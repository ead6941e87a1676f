package adaptertest

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// testTunnel checks the description alone. It runs no program.
func (h Harness) testTunnel(t *testing.T) {
	tunneler := optional[remote.Tunneler](t, h.Adapter)
	if name := tunneler.TunnelProgram(); !isFileName(name) || strings.HasSuffix(name, ".exe") {
		t.Errorf("TunnelProgram = %q, want a file's name without a folder or .exe", name)
	}
	config := h.configuration(strangerOrigin)
	request := remote.TunnelRequest{
		Provider: config.Providers["cloud"], Name: "tunnel-7q2x",
		ProxyHost: "127.0.0.1", ProxyPort: "50123", Domain: "gateway.test", StatusPort: "50456",
	}
	command, err := tunneler.TunnelCommand(request)
	must(t, err)
	checkTunnelCommand(t, request, command)

	asked := remote.Request{Provider: request.Provider, Target: config.Targets["phone"], Name: "request7Q2X"}
	before, err := h.Adapter.Capabilities(asked)
	must(t, err)
	after, err := h.Adapter.Capabilities(asked)
	must(t, err)
	must(t, tunneler.UseTunnel(after, request.Name))
	if sent := encode(t, after); !strings.Contains(sent, encode(t, request.Name)) {
		t.Errorf("the capabilities do not name the tunnel: %s", sent)
	}
	if !contains(after, before) {
		t.Errorf("UseTunnel lost a capability: it changed\n%s\nto\n%s", encode(t, before), encode(t, after))
	}
}

func checkTunnelCommand(t *testing.T, request remote.TunnelRequest, command remote.TunnelCommand) {
	t.Helper()
	args := strings.Join(command.Args, " ")
	if !strings.Contains(args, request.Name) {
		t.Errorf("the tunnel is not given its name, so two would displace each other: %s", args)
	}
	if !strings.Contains(args, request.ProxyHost) || !strings.Contains(args, request.ProxyPort) {
		t.Errorf("the tunnel is not given the proxy, so a device would reach all of this machine: %s", args)
	}
	if (command.ReadyText == "") == (command.ReadyPath == "") {
		t.Error("the command needs one of ReadyText and ReadyPath")
	}
	if command.ReadyPath != "" && (!strings.HasPrefix(command.ReadyPath, "/") || !strings.Contains(args, request.StatusPort)) {
		t.Errorf("ReadyPath %q must start with a slash, and the program be given the StatusPort: %s", command.ReadyPath, args)
	}
	if command.KeyFile != "" && !isFileName(command.KeyFile) {
		t.Errorf("KeyFile = %q, want a file's name without a folder", command.KeyFile)
	}
}

func isFileName(name string) bool { return filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`) }

// contains reports whether whole has every value of part, at any depth.
func contains(whole, part webdriver.Capabilities) bool {
	for key, want := range part {
		inner, isObject := want.(map[string]any)
		got, _ := whole[key].(map[string]any)
		if isObject && !contains(got, inner) || !isObject && !reflect.DeepEqual(whole[key], want) {
			return false
		}
	}
	return true
}

// testTunnelDownload fetches nothing but the adapter's answer.
func (h Harness) testTunnelDownload(t *testing.T) {
	downloader := optional[remote.TunnelDownloader](t, h.Adapter)
	locate := func(provider http.Handler, goos, goarch string) (remote.TunnelDownload, error) {
		server := httptest.NewServer(provider)
		defer server.Close()
		api, err := remote.NewAPI(h.Adapter, h.configuration(server.URL).Providers["cloud"], remote.Credentials{}, nil)
		must(t, err)
		defer api.Close()
		return downloader.TunnelDownload(t.Context(), api, goos, goarch)
	}
	provider := h.Provider(t)
	good, err := locate(provider, "linux", "amd64")
	must(t, err)
	address, _, _ := strings.Cut(good.URL, "?")
	if _, err := originhttp.Parse(address); err != nil {
		t.Errorf("the download for linux/amd64 %v", err)
	}
	if sum, err := hex.DecodeString(good.SHA256); err != nil || len(sum) != 0 && len(sum) != sha256.Size {
		t.Errorf("SHA256 = %q, which is no such sum", good.SHA256)
	}
	if other, err := locate(provider, "plan9", "mips"); err == nil && other.URL != "" {
		t.Errorf("there is a download for plan9/mips: %s", other.URL)
	}
	for _, broken := range []http.Handler{reply(http.StatusOK, "{}"), reply(http.StatusInternalServerError, "")} {
		if got, err := locate(broken, "linux", "amd64"); err == nil && got != good {
			t.Errorf("a broken API gives the download %+v, and no error", got)
		}
	}
}

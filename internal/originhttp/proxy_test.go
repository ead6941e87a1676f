package originhttp

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"testing"
)

// TestProxyVariables runs in a process of its own, since net/http reads them once.
func TestProxyVariables(t *testing.T) {
	if os.Getenv("PROXY_TEST") == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestProxyVariables$")
		child.Env = []string{"PROXY_TEST=1"}
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	hub := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization"))
	}))
	defer hub.Close()
	tunnels := make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tunnels <- r.Method + " " + r.Host + r.Header.Get("Authorization")
		upstream, err := net.Dial("tcp", hub.Listener.Addr().String())
		if err != nil {
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, client) }()
		_, _ = io.Copy(client, upstream)
	}))
	defer proxy.Close()
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "direct.invalid")

	privateCA := hub.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	privateCA.ServerName = "127.0.0.1"
	client := NewClient(&url.URL{Scheme: "https", Host: "hub.invalid"}, "Bearer token", privateCA)
	for host, wantProxy := range map[string]bool{"hub.invalid": true, "direct.invalid": false, "127.0.0.1": false, "localhost": false} {
		via, err := client.Transport.(*transport).Proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: host}})
		if err != nil || (via != nil) != wantProxy {
			t.Fatalf("%s goes by %v, %v", host, via, err)
		}
	}
	resp, err := client.Get("https://hub.invalid/status")
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	if tunnel, seen := <-tunnels, resp.Header.Get("Seen"); tunnel != "CONNECT hub.invalid:443" || seen != "Bearer token" {
		t.Errorf("the proxy saw %q, and the hub %q", tunnel, seen)
	}
}

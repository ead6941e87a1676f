//go:build unix

package tunnelsuite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/examples/custom-adapter/lambdatest"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
	"github.com/horizon-browser/sdk/remote/saucelabs"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const (
	username, key = "ada-lovelace", `s3cr3t"KEY: #0123456789`
	// The variables that hold them, which no tunnel program may see.
	usernameVariable, keyVariable, wrongKeyVariable = "TUNNELSUITE_USER", "TUNNELSUITE_KEY", "TUNNELSUITE_WRONG_KEY"
	wrongKey                                        = "wr0ng-KEY-9876543210"
)

func init() {
	if standIns[filepath.Base(os.Args[0])] == nil {
		os.Setenv(usernameVariable, username)
		os.Setenv(keyVariable, key)
		os.Setenv(wrongKeyVariable, wrongKey)
		os.Setenv("SAUCE_PROXY_LOCALHOST", "direct") // a user's own setting, which would bypass the gateway
	}
}

// A vendor is an adapter, and where its provider looks for a session's tunnel.
type vendor struct {
	adapter                    remote.Adapter
	options, switchOn, nameKey string
	settings                   map[string]string
}

var (
	browserStack = vendor{browserstack.New(), "bstack:options", "local", "localIdentifier", nil}
	sauceLabs    = vendor{saucelabs.New(), "sauce:options", "", "tunnelName", map[string]string{"tunnel_region": "eu-central"}}
	lambdaTest   = vendor{lambdatest.Adapter{}, "lt:options", "tunnel", "tunnelName", nil}
)

// A program is a stand-in, as its cloud knows it.
type program struct {
	Name, User, Key string
	Proxy           string // where it takes a device's traffic
	PID             int
	Dir             string
	Args, Env       []string

	up, signedOff bool
	// liveAtSignOff counts the sessions that it left without a tunnel.
	liveAtSignOff int
}

// A cloud is a hub that knows of tunnels, and the network of its devices.
type cloud struct {
	vendor
	t      *testing.T
	hub    *webdrivertest.Hub
	url    string
	root   string
	config remote.Config

	mu        sync.Mutex
	programs  []*program
	processes int    // those that are alive, which their open connections show
	current   string // the tunnel of the latest session
	// withholds keeps new tunnels from getting ready, and stalls keeps them from signing off.
	withholds, stalls bool
}

// newCloud has real browsers of engine, or with "" sessions that have none. The stand-in is installed in its root.
func newCloud(t *testing.T, v vendor, engine browsertest.Engine) *cloud {
	c := &cloud{vendor: v, t: t, root: t.TempDir()}
	opts := webdrivertest.Options{PlainHTTP: true, Username: username, Password: key}
	if engine == "" {
		c.hub = webdrivertest.NewHub(opts)
		t.Cleanup(c.hub.Close)
	} else {
		c.hub = browsertest.HubBehind(t, engine, c.startNetwork(), opts)
	}
	mux := http.NewServeMux()
	mux.Handle("/", c.hub)
	mux.HandleFunc("POST /wd/hub/session", c.newSession)
	mux.HandleFunc("POST /tunnel", c.connect)
	mux.HandleFunc("GET /worker", func(w http.ResponseWriter, r *http.Request) { c.hold(w, r, "") })
	mux.HandleFunc("GET /sign-off", c.signOff)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		c.await("every process has gone", func() bool { return c.processes == 0 })
		server.CloseClientConnections()
		server.Close()
	})
	c.url = server.URL

	target := remote.Target{Provider: "cloud", BrowserName: "chrome", PlatformName: "linux", Device: remote.Device{Kind: remote.DeviceAny}}
	if engine == browsertest.AppiumIOS {
		target.BrowserName, target.PlatformName = "safari", "iOS"
	}
	c.config = remote.Config{Targets: map[string]remote.Target{"phone": target}, Providers: map[string]remote.Provider{"cloud": {
		Adapter: v.adapter.Name(), Endpoint: c.url + "/wd/hub", Options: v.settings, Limits: remote.Limits{MaxSessions: 8},
		Tunnel:         remote.Tunnel{Kind: remote.TunnelManaged},
		Authentication: remote.Authentication{Kind: remote.AuthBasic, UsernameRef: "user", PasswordRef: "key"},
		CredentialBindings: map[string]credentials.Binding{
			"user": {Store: credentials.StoreEnvironment, Slot: usernameVariable}, "key": {Store: credentials.StoreEnvironment, Slot: keyVariable},
		},
	}}}
	c.change(func(*remote.Provider) {})
	link(t, c.installed())
	must(t, os.WriteFile(c.installed()+".cloud", []byte(c.url), 0o600))
	return c
}

func (c *cloud) installed() string {
	return filepath.Join(c.root, "tunnels", c.adapter.(remote.Tunneler).TunnelProgram())
}

// change edits the provider, and saves the configuration in the root.
func (c *cloud) change(edit func(*remote.Provider)) {
	provider := c.config.Providers["cloud"]
	edit(&provider)
	c.config.Providers["cloud"] = provider
	text, err := json.Marshal(map[string]map[string]remote.Config{"browser": {"remote": c.config}})
	must(c.t, errors.Join(err, os.WriteFile(filepath.Join(c.root, "config.yaml"), text, 0o600)))
}

// link makes path the program that it is named after; see TestMain.
func link(t *testing.T, path string) string {
	self, err := os.Executable()
	must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(self, path)))
	return path
}

// startNetwork returns the devices' proxy, which leads to their tunnel or nowhere.
func (c *cloud) startNetwork() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(c.t, err)
	c.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			c.mu.Lock()
			if p := c.find(c.current); p != nil {
				go relay(conn, conn, p.Proxy)
			} else {
				conn.Close()
			}
			c.mu.Unlock()
		}
	}()
	return listener.Addr().String()
}

// find needs c.mu.
func (c *cloud) find(name string) *program {
	for _, p := range c.programs {
		if p.Name == name && p.up {
			return p
		}
	}
	return nil
}

func (c *cloud) tunnelOf(requested map[string]any) string {
	options, _ := requested[c.options].(map[string]any)
	if name, _ := options[c.nameKey].(string); c.switchOn == "" || options[c.switchOn] == true {
		return name
	}
	return ""
}

func (c *cloud) newSession(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct {
		Capabilities struct{ AlwaysMatch map[string]any }
	}
	_ = json.Unmarshal(body, &request) // The hub refuses a malformed one.
	c.mu.Lock()
	c.current = c.tunnelOf(request.Capabilities.AlwaysMatch)
	connected := c.current == "" || c.find(c.current) != nil
	c.mu.Unlock()
	if !connected {
		c.t.Error("a device was asked for before its tunnel was up")
		http.Error(w, "the tunnel is not connected", http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	c.hub.ServeHTTP(w, r)
}

func (c *cloud) connect(w http.ResponseWriter, r *http.Request) {
	p := new(program)
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, p) != nil || p.User != username || p.Key != key {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	time.Sleep(100 * time.Millisecond) // long enough for a client that does not wait to be caught
	var signal string
	c.locked(func() {
		if c.programs, p.up = append(c.programs, p), !c.withholds; p.up {
			signal = "up"
		}
	})
	c.hold(w, r, signal)
	c.locked(func() { p.up = false })
}

// hold counts a process until its connection ends.
func (c *cloud) hold(w http.ResponseWriter, r *http.Request, text string) {
	c.locked(func() { c.processes++ })
	defer c.locked(func() { c.processes-- })
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func (c *cloud) signOff(_ http.ResponseWriter, r *http.Request) {
	var stalls bool
	c.locked(func() {
		p := cmp.Or(c.find(r.FormValue("name")), new(program))
		p.signedOff, p.liveAtSignOff, stalls = true, len(c.hub.LiveSessions()), c.stalls
	})
	if stalls {
		<-r.Context().Done()
	}
}

func (c *cloud) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// started returns each program that has connected, and fails the test unless there are so many.
func (c *cloud) started(want int) (programs []program) {
	c.t.Helper()
	c.locked(func() {
		for _, p := range c.programs {
			programs = append(programs, *p)
		}
	})
	if len(programs) != want {
		c.t.Fatalf("%d tunnels were started, want %d", len(programs), want)
	}
	return programs
}

// await calls holds, with the lock held, until it is true.
func (c *cloud) await(what string, holds func() bool) {
	c.t.Helper()
	for deadline, done := time.Now().Add(30*time.Second), false; ; time.Sleep(5 * time.Millisecond) {
		if c.locked(func() { done = holds() }); done {
			return
		} else if time.Now().After(deadline) {
			c.t.Errorf("it never happened that %s", what)
			return
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

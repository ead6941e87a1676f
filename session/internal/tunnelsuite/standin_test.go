//go:build unix

package tunnelsuite

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/horizon-browser/sdk/internal/cli"
)

// TestMain makes the test binary each program that a link to it is named after.
func TestMain(m *testing.M) {
	name := filepath.Base(os.Args[0])
	if parse, ok := standIns[name]; ok {
		syscall.Exit(runStandIn(parse)) // os.Exit would sleep under the race detector.
	} else if name == "horizon-browser" {
		syscall.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// A standIn is what a program made of its arguments.
type standIn struct {
	name, user, key string
	proxy           string         // host and port
	domains         *regexp.Regexp // the hosts that go through the tunnel; nil for all
	status          string         // where readyPath is served, if anywhere
	readyPath       string
	// What it prints on the way, when it is ready, and before the reason for a failure.
	early, ready, failure string
}

var standIns = map[string]func(*flag.FlagSet, []string) (standIn, error){
	"BrowserStackLocal": func(flags *flag.FlagSet, args []string) (s standIn, err error) {
		flags.StringVar(&s.key, "key", "", "")
		flags.StringVar(&s.name, "local-identifier", "", "")
		file, host, port := flags.String("config-file", "", ""), flags.String("local-proxy-host", "", ""), flags.String("local-proxy-port", "8081", "")
		forced := flags.Bool("force-proxy", false, "")
		for _, name := range []string{"force-local", "only-automate", "disable-dashboard", "disable-proxy-discovery"} {
			flags.Bool(name, false, "")
		}
		if err = flags.Parse(args); err == nil && *file != "" {
			var config struct{ Key string }
			text, errRead := os.ReadFile(*file)
			err = errors.Join(errRead, yaml.UnmarshalStrict(text, &config))
			s.key = config.Key
		}
		if *forced {
			s.proxy = net.JoinHostPort(*host, *port)
		}
		s.user, s.ready, s.failure = username, "[SUCCESS] You can now access your local server(s) in our remote browser", " *** Error: "
		return s, err
	},
	"sc": func(flags *flag.FlagSet, args []string) (s standIn, err error) {
		flags.StringVar(&s.user, "username", os.Getenv("SAUCE_USERNAME"), "")
		flags.StringVar(&s.key, "access-key", os.Getenv("SAUCE_ACCESS_KEY"), "")
		flags.StringVar(&s.name, "tunnel-name", "", "")
		flags.StringVar(&s.status, "api-address", "", "")
		region := flags.String("region", "", "")
		flags.Func("proxy", "", func(text string) error {
			u, err := url.Parse(text)
			if err == nil {
				s.proxy = u.Host
			}
			return err
		})
		flags.Func("tunnel-domains", "", func(text string) (err error) {
			s.domains, err = regexp.Compile(text)
			return err
		})
		if len(args) == 0 || args[0] != "run" {
			return s, errors.New("unknown command")
		}
		if err = flags.Parse(args[1:]); err == nil && !regexp.MustCompile(`^(us-west|us-east|eu-central)(-\d)?$`).MatchString(*region) {
			err = errors.New("invalid region")
		}
		s.readyPath, s.failure = "/readyz", "fatal error exiting: create tunnel: "
		s.early, s.ready = `Please wait for "you may start your tests"`, "Sauce Connect is up, you may start your tests"
		return s, err
	},
	"LT": func(flags *flag.FlagSet, args []string) (s standIn, err error) {
		flags.StringVar(&s.user, "user", os.Getenv("LT_USERNAME"), "")
		flags.StringVar(&s.key, "key", os.Getenv("LT_ACCESS_KEY"), "")
		flags.StringVar(&s.name, "tunnelName", "", "")
		info, host, port := flags.String("infoAPIPort", "", ""), flags.String("proxy-host", "", ""), flags.String("proxy-port", "3128", "")
		ingressOnly := flags.Bool("ingress-only", false, "")
		if err = flags.Parse(args); err == nil && !*ingressOnly {
			err = errors.New("its own connections would go to the proxy")
		}
		s.proxy, s.status, s.readyPath = net.JoinHostPort(*host, *port), "127.0.0.1:"+*info, "/api/v1.0/info"
		return s, err
	},
}

// workerArg starts the child that each stand-in has, as the real programs do.
const workerArg = "worker"

func runStandIn(parse func(*flag.FlagSet, []string) (standIn, error)) int {
	// The SDK passes no variable on, so a file beside the link says where the cloud is.
	cloud, _ := os.ReadFile(os.Args[0] + ".cloud")
	if len(os.Args) == 2 && os.Args[1] == workerArg {
		signal.Ignore(os.Interrupt)
		if response, err := http.Get(string(cloud) + "/worker"); err == nil {
			defer response.Body.Close()
			time.Sleep(time.Hour)
		}
		return 1
	}
	flags := flag.NewFlagSet(os.Args[0], flag.ContinueOnError)
	s, err := parse(flags, os.Args[1:])
	if err == nil && (flags.NArg() > 0 || s.name == "" || s.proxy == "") {
		err = errors.New("it needs a name and a proxy, and takes only flags")
	}
	if err == nil {
		err = s.serve(string(cloud))
	}
	if err != nil {
		// As a careless program might, and in two writes.
		fmt.Fprintf(os.Stderr, "%s%v for %s:%s", s.failure, err, s.user, s.key[:min(5, len(s.key))])
		time.Sleep(10 * time.Millisecond)
		fmt.Fprintln(os.Stderr, s.key[min(5, len(s.key)):])
		return 1
	}
	return 0
}

func (s standIn) serve(cloud string) error {
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	fmt.Println(s.early, "key", s.key)
	var ready atomic.Bool
	if s.status != "" {
		go http.ListenAndServe(s.status, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:errcheck // It is then never ready.
			if r.URL.Path != s.readyPath || !ready.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(listener, s) }()
	if err := exec.Command(os.Args[0], workerArg).Start(); err != nil {
		return err
	}

	dir, _ := os.Getwd()
	hello, _ := json.Marshal(program{Name: s.name, User: s.user, Key: s.key, Proxy: listener.Addr().String(), PID: os.Getpid(), Dir: dir, Args: os.Args, Env: os.Environ()})
	connection, err := http.Post(cloud+"/tunnel", "application/json", bytes.NewReader(hello))
	if err != nil {
		return err
	}
	defer connection.Body.Close()
	if connection.StatusCode != http.StatusOK {
		return errors.New(connection.Status)
	}
	go func(signal io.Reader) {
		if _, err := signal.Read(make([]byte, 1)); err == nil {
			ready.Store(true)
			fmt.Println(s.ready)
		}
	}(connection.Body)
	<-interrupted
	goodbye, err := http.Get(cloud + "/sign-off?name=" + s.name)
	if err != nil {
		return err
	}
	return goodbye.Body.Close()
}

// ServeHTTP hands a device's request to the proxy. What the cloud would fetch by itself fails.
func (s standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.domains != nil && !s.domains.MatchString(r.URL.Hostname()) {
		panic(http.ErrAbortHandler)
	}
	if r.URL.Scheme == "http" {
		transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: s.proxy}), DisableKeepAlives: true, DisableCompression: true}
		(&httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetXForwarded() }}).ServeHTTP(w, r)
		return
	}
	// A CONNECT, or a request for a ws:// URL.
	if device, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
		head := bytes.NewBufferString(r.Method + " " + r.RequestURI + " HTTP/1.1\r\nHost: " + r.Host + "\r\n")
		_ = r.Header.Write(head) // A buffer takes anything.
		head.WriteString("\r\n")
		relay(device, io.MultiReader(head, buffered), s.proxy)
	}
}

// relay joins conn, whose bytes come from reader, to address until either side ends.
func relay(conn net.Conn, reader io.Reader, address string) {
	defer conn.Close()
	next, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer next.Close()
		_, _ = io.Copy(next, reader)
	}()
	_, _ = io.Copy(conn, next)
}

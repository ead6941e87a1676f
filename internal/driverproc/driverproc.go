// Package driverproc runs a WebDriver server or a tunnel program so that neither
// it, nor what it starts, nor their files outlive this process, however it ends.
package driverproc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// attempts allows for another program taking the chosen port before the driver binds it.
const attempts = 3

var errExited = errors.New("it exited")

// A Command describes a driver for one port and one private folder.
type Command func(port, dir string) *exec.Cmd

// A Process is a running driver.
type Process struct {
	URL string
	Dir string // private, and removed by Stop

	output tail
	group  *group
	exited chan struct{}
	status error // once it has exited
	stop   func() error
}

// Start runs a driver on a free loopback port, with a new folder in parent
// ("" for the system's temporary one), and returns once it answers. ctx bounds
// only the start.
func Start(ctx context.Context, parent string, command Command) (*Process, error) {
	for attempt := 1; ; attempt++ {
		p, err := Spawn(parent, command)
		if err != nil {
			return nil, err
		}
		if err = p.awaitReady(ctx); err == nil {
			return p, nil
		}
		stopErr := p.Stop()
		if !errors.Is(err, errExited) || attempt == attempts {
			return nil, errors.Join(fmt.Errorf("%w; its output: %q", err, p.Output()), stopErr)
		}
	}
}

// Spawn is [Start] without the wait for an answer, and without a second attempt.
// A command that has its own Stdout keeps that and its Stderr.
func Spawn(parent string, command Command) (*Process, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "horizon-browser-")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(scratchParent(), "hb-")
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	g, err := newGroup(dir, scratch)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir), os.Remove(scratch))
	}

	p := &Process{URL: "http://127.0.0.1:" + port, Dir: dir, group: g, exited: make(chan struct{})}
	cmd := command(port, dir)
	cmd.Env = append(cmd.Environ(), "TMPDIR="+scratch)
	if cmd.Stdout == nil {
		cmd.Stdout, cmd.Stderr = &p.output, &p.output
	}
	cmd.WaitDelay = time.Second // browsers inherit the output pipe
	if err := g.start(cmd); err != nil {
		return nil, errors.Join(err, g.end())
	}
	go func() {
		p.status = cmd.Wait()
		close(p.exited)
	}()
	p.stop = sync.OnceValue(func() error {
		err := g.end()
		_ = cmd.Process.Kill() // in case it left the group
		<-p.exited
		return err
	})
	return p, nil
}

// scratchParent holds the driver's TMPDIR. Chromium binds a Unix socket 45
// bytes below that, and does not start if the whole path is over 107.
func scratchParent() string {
	if dir := os.TempDir(); len(dir) <= 40 || runtime.GOOS == "windows" {
		return dir
	}
	return "/tmp"
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func (p *Process) awaitReady(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+"/status", nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true}
	for {
		if resp, err := transport.RoundTrip(req); err == nil {
			return resp.Body.Close()
		}
		select {
		case <-p.exited:
			return errExited
		case <-ctx.Done():
			return fmt.Errorf("it did not answer: %w", ctx.Err())
		case <-time.After(15 * time.Millisecond):
		}
	}
}

// Stop kills the driver and all that it started, and removes their files.
// Later calls return the first one's result.
func (p *Process) Stop() error { return p.stop() }

// Interrupt asks the process and all that it started to end, as Ctrl-C would. It
// reports whether the system has a way to ask. It must not follow Stop.
func (p *Process) Interrupt() bool { return p.group.interrupt() }

// Exited returns a channel that is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for that, and returns what [exec.Cmd.Wait] did.
func (p *Process) Wait() error {
	<-p.exited
	return p.status
}

// Output returns the end of what the driver and its browsers have printed.
func (p *Process) Output() string { return p.output.String() }

// tail keeps the last bytes written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const limit = 2048
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-limit):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.data), ""))
}

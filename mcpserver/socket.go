package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

// Failures of the shared host's socket, for [errors.Is].
var (
	// ErrHostRunning means that another process already serves the root.
	ErrHostRunning error = fault.Code("host_running")
	// ErrNoHost means that nothing serves the root.
	ErrNoHost error = fault.Code("host_unavailable")
)

// The socket carries plain MCP, with two optional notifications around it. A
// client that says no goodbye has crashed, and keeps its leases until they lapse.
const (
	helloMethod   = "notifications/horizon-browser/hello"
	goodbyeMethod = "notifications/horizon-browser/goodbye"
)

type hello struct {
	Actor     string `json:"actor"`
	Workspace string `json:"workspace"`
}

// maxSocketPath is macOS's limit, the lowest.
const maxSocketPath = 103

func socketPath(root string) (string, error) {
	root, err := privatefile.Root(root)
	return filepath.Join(root, "host", "mcp.sock"), err
}

// Listen opens the owner-only Unix socket of root, which defaults to
// HORIZON_BROWSER_ROOT or ~/.horizon. It replaces a socket that a dead host
// left, and returns [ErrHostRunning] if the host is alive.
func Listen(root string) (net.Listener, error) {
	path, err := socketPath(root)
	if err != nil {
		return nil, err
	}
	if len(path) > maxSocketPath {
		return nil, fault.Errorf(ErrNoHost, "the socket's path %s is over the system's limit of %d bytes; choose a shorter %s",
			path, maxSocketPath, privatefile.RootVariable)
	}
	// The folder is the guard, since a socket has its default mode for a moment.
	dir := filepath.Dir(path)
	if err := errors.Join(privatefile.MkdirAll(dir), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fault.Errorf(ErrHostRunning, "a host already serves %s; use it with `horizon-browser mcp --connect`, or stop it first", path)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, lock.Close())
	}
	inner, err := net.Listen("unix", path)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	l := &lockedListener{inner, lock}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

type lockedListener struct {
	net.Listener
	lock *flock.Flock
}

func (l *lockedListener) Close() error { return errors.Join(l.Listener.Close(), l.lock.Close()) }

// ServeListener answers every client of l until ctx ends, and closes l. Each
// client is the caller that it gave to [Dial], whatever opts.Caller is.
func ServeListener(ctx context.Context, host *panel.Host, l net.Listener, opts Options) error {
	var clients sync.WaitGroup
	defer clients.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	closeListener := sync.OnceFunc(func() { l.Close() })
	defer closeListener()
	context.AfterFunc(ctx, closeListener)
	for n := 1; ; n++ {
		conn, err := accept(ctx, l)
		if ctx.Err() != nil && err != nil {
			return nil
		} else if err != nil {
			return err
		}
		opts.Caller = panel.Caller{Actor: fmt.Sprint("horizon-mcp:client-", n)}
		ts := newToolset(host, opts)
		clients.Go(func() { ts.serveClient(ctx, conn) })
	}
}

// accept waits out a shortage of descriptors or memory, because a host that
// gave up would end everybody's devices.
func accept(ctx context.Context, l net.Listener) (net.Conn, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		conn, err := l.Accept()
		if errno, ok := errors.AsType[syscall.Errno](err); !ok || !errno.Temporary() && errno != syscall.ENOBUFS && errno != syscall.ENOMEM {
			return conn, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (ts *toolset) serveClient(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	// A client that has stopped reading must not hold up the host's exit.
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	inner, err := guard(ctx, &mcp.IOTransport{Reader: io.NopCloser(conn), Writer: leftOpen{conn}}).Connect(ctx)
	if err != nil {
		return
	}
	client := &greetedConnection{Connection: inner, caller: &ts.Caller}
	_ = ts.serve(ctx, client) // a broken connection ends that client alone
	if client.leftCleanly.Load() {
		ts.host.Leave(ts.Caller)
	}
}

// leftOpen is a writer that somebody else closes: a socket, for one, only once the leases are freed.
type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// A greetedConnection takes hello and goodbye out of a client's messages.
type greetedConnection struct {
	mcp.Connection
	caller      *panel.Caller
	started     bool // the caller cannot change once a call may be running
	leftCleanly atomic.Bool
}

func (c *greetedConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	first := !c.started
	c.started = true
	switch request, ok := message.(*jsonrpc.Request); {
	case ok && request.Method == goodbyeMethod:
		c.leftCleanly.Store(true)
		return nil, io.EOF
	case ok && request.Method == helloMethod && first:
		var h hello
		if json.Unmarshal(request.Params, &h) == nil && h.Actor != "" {
			*c.caller = panel.Caller(h)
		}
		return c.Read(ctx)
	}
	return message, err
}

// Dial connects to the host that serves root, as caller, or returns
// [ErrNoHost]. The connection carries MCP, as for an [mcp.IOTransport]. Closing
// it frees the caller's leases and leaves its panels open.
func Dial(ctx context.Context, root string, caller panel.Caller) (io.ReadWriteCloser, error) {
	path, err := socketPath(root)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, fault.Errorf(ErrNoHost, "no host is running; start one with `horizon-browser serve` (%w)", err)
	}
	if err := notify(conn, helloMethod, hello(caller)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &hostConnection{conn, sync.OnceValue(func() error {
		// The host hangs up once it has freed the leases, so the next process finds them free.
		if conn.SetDeadline(time.Now().Add(time.Second)) == nil && notify(conn, goodbyeMethod, hello(caller)) == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
		return conn.Close()
	})}, nil
}

type hostConnection struct {
	io.ReadWriter
	close func() error
}

func (c *hostConnection) Close() error { return c.close() }

func notify(w io.Writer, method string, params hello) error {
	return json.NewEncoder(w).Encode(struct {
		Version string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  hello  `json:"params"`
	}{"2.0", method, params})
}

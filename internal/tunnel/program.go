// Package tunnel finds, installs and runs the providers' tunnel programs, as
// their adapters describe them.
package tunnel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/driverproc"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/remote"
)

const readyPoll = 50 * time.Millisecond

// Options describe a program to [Spawn].
type Options struct {
	Path    string
	Adapter remote.Tunneler
	// Request lacks its StatusPort, which Spawn chooses.
	Request remote.TunnelRequest
	Login   remote.Credentials
	// Log gets each line of the program's output, masked.
	Log func(line string)
}

// A Program is a tunnel program that cannot outlive this process.
type Program struct {
	process *driverproc.Process
	command remote.TunnelCommand
	output  *output
}

// Spawn starts the program, which the caller must stop.
func Spawn(opts Options) (*Program, error) {
	p := new(Program)
	var err error
	p.process, err = driverproc.Spawn("", func(port, dir string) *exec.Cmd {
		opts.Request.StatusPort = port
		cmd := &exec.Cmd{Path: opts.Path, Dir: dir}
		if p.command, cmd.Err = opts.Adapter.TunnelCommand(opts.Request); cmd.Err != nil {
			return cmd
		}
		username, key := opts.Login.Username.Reveal(), cmp.Or(opts.Login.Password.Reveal(), opts.Login.Token.Reveal())
		p.output = newOutput(p.command, redact.Mixed([]string{key}, []string{username}), opts.Log)
		cmd.Args, cmd.Env = append([]string{opts.Path}, p.command.Args...), basicEnvironment()
		cmd.Stdout, cmd.Stderr = p.output, p.output
		cmd.Err = giveCredential(cmd, p.command, username, key)
		return cmd
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// inherited are the variables that any program needs. The rest may hold other
// secrets, or settings that would turn the tunnel away from the gateway.
var inherited = []string{
	"PATH", "HOME", "USER", "LANG", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY",
	"SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP",
}

func basicEnvironment() []string {
	return slices.DeleteFunc(append([]string{}, os.Environ()...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(inherited, strings.ToUpper(name))
	})
}

// giveCredential uses no argument, since every user of the machine can read those.
func giveCredential(cmd *exec.Cmd, command remote.TunnelCommand, username, key string) error {
	if key == "" && command.KeyVariable+command.KeyFile != "" || username == "" && command.UsernameVariable != "" {
		return fault.Errorf(remote.ErrConfigInvalid, "the tunnel program needs the provider's user name and key; set authentication.kind to basic")
	}
	if command.UsernameVariable != "" {
		cmd.Env = append(cmd.Env, command.UsernameVariable+"="+username)
	}
	if command.KeyVariable != "" {
		cmd.Env = append(cmd.Env, command.KeyVariable+"="+key)
	}
	if command.KeyFile == "" {
		return nil
	}
	quoted, _ := json.Marshal(key) // A string cannot fail, and YAML reads JSON.
	return os.WriteFile(keyPath(cmd.Dir, command), fmt.Appendf(nil, "key: %s\n", quoted), 0o600)
}

func keyPath(dir string, command remote.TunnelCommand) string {
	return filepath.Join(dir, filepath.Base(command.KeyFile))
}

// AwaitReady returns nil once sessions can use the tunnel. Its own errors, and
// Wait's, complete the sentence "the program …" and hold none of its output.
func (p *Program) AwaitReady(ctx context.Context) error {
	if p.command.KeyFile != "" {
		defer os.Remove(keyPath(p.process.Dir, p.command)) // or else it goes with its folder
	}
	for !p.answers(ctx) {
		select {
		case <-p.output.ready:
			return nil
		case <-p.output.failed:
			return errors.New("gave up")
		case <-p.process.Exited():
			return p.Wait()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(readyPoll):
		}
	}
	return nil
}

func (p *Program) answers(ctx context.Context) bool {
	if p.command.ReadyPath == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.process.URL+"/"+strings.TrimPrefix(p.command.ReadyPath, "/"), nil)
	if err != nil {
		return false
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Exited returns a channel that is closed when the program has ended.
func (p *Program) Exited() <-chan struct{} { return p.process.Exited() }

// Wait waits for that, and says how it ended. It never returns nil.
func (p *Program) Wait() error {
	if exit, ok := errors.AsType[*exec.ExitError](p.process.Wait()); ok {
		return fmt.Errorf("ended (%s)", exit.ProcessState)
	}
	return errors.New("ended")
}

// Stop gives the program until ctx ends to sign off at the provider, and then
// kills it and all that it started. Call it once.
func (p *Program) Stop(ctx context.Context) error {
	if ctx.Err() == nil && p.process.Interrupt() {
		select {
		case <-p.process.Exited():
		case <-ctx.Done():
		}
	}
	return p.process.Stop()
}

// Output returns the last lines that the program printed, masked.
func (p *Program) Output() string { return p.output.String() }

package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/keyringtest"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

func TestCredentialsInARealKeychain(t *testing.T) {
	bus, root := keyringtest.NewBus(t), t.TempDir()
	bus.StartKeyring(t)
	t.Setenv(keyringtest.AddressVariable, bus.Address)
	t.Setenv(privatefile.RootVariable, root)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	run := func(stdin, arguments, want string) {
		t.Helper()
		cmd := exec.Command("horizon-browser", strings.Fields(arguments)...)
		cmd.Stdin = strings.NewReader(stdin)
		if out, err := cmd.CombinedOutput(); !bytes.Contains(out, []byte(want)) || bytes.Contains(out, []byte("hunter2")) {
			t.Fatalf("%s: %v\n%s\nwant %q", arguments, err, out, want)
		}
	}
	wantKey := func(want string) {
		t.Helper()
		config, err := remote.Load(filepath.Join(root, "config.yaml"), browser.Adapters()...)
		if err != nil {
			t.Fatal(err)
		}
		got, err := machineStores().Resolve(t.Context(), config.References()[1])
		if got.Reveal() != want || config.References()[1].Binding.Store != credentials.StoreKeychain {
			t.Fatalf("got %q, %v; want %q", got.Reveal(), err, want)
		}
	}

	run("", "init saucelabs", "Wrote")
	run("\ufeffhunter2\r\n", "credentials set saucelabs access-key --keychain", "slot remote-browser/saucelabs/access-key")
	run("", "credentials set saucelabs access-key", "is empty")
	run("hunter2\nlogin: ada\n", "credentials set saucelabs access-key", "not one line")
	wantKey("hunter2")

	answerPrompt(t, 0, func(keyboard *os.File, _ *os.Process) { fmt.Fprintln(keyboard, "typed") })
	answerPrompt(t, exitInterrupted, func(_ *os.File, program *os.Process) { _ = program.Signal(os.Interrupt) })
	wantKey("typed")

	run("", "credentials clear saucelabs access-key", "no value now")
	wantKey("")

	bus.Lock(t)
	run("", "credentials status --json", `"state": "locked"`)
	run("hunter2", "credentials set saucelabs access-key", "credential_locked")
}

// answerPrompt runs `credentials set` on a terminal, calls answer once the echo
// is off, and checks that the echo comes back.
func answerPrompt(t *testing.T, wantExit int, answer func(keyboard *os.File, program *os.Process)) {
	t.Helper()
	keyboard, terminal := openTerminal(t)
	echoes := func() bool {
		state, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)
		return err != nil || state.Lflag&unix.ECHO != 0
	}
	cmd := exec.CommandContext(t.Context(), "horizon-browser", "credentials", "set", "saucelabs", "access-key")
	cmd.Stdin = terminal
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); echoes(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the prompt never turned the echo off")
		}
	}
	answer(keyboard, cmd.Process)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != wantExit || !echoes() {
		t.Fatalf("%v, want exit code %d; echo restored: %t", err, wantExit, echoes())
	}
}

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keyboard.Close() })
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

// Package keyringtest runs a real gnome-keyring on a D-Bus session of its own,
// so that no test touches the keychain of whoever runs it.
package keyringtest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/horizon-browser/sdk/internal/dev/testenv"
)

// AddressVariable names the variable that leads a process to a session bus.
const AddressVariable = "DBUS_SESSION_BUS_ADDRESS"

const (
	secrets = "org.freedesktop.secrets"
	login   = dbus.ObjectPath("/org/freedesktop/secrets/collection/login")
)

// A Bus is a session bus that starts no service by itself and ends with the test.
type Bus struct {
	Address string
	home    string
	conn    *dbus.Conn
}

// NewBus starts a bus without a keyring.
func NewBus(t *testing.T) *Bus {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can have a private keychain")
	}
	program := testenv.Program(t, "dbus-daemon")
	home, err := os.MkdirTemp("", "bus") // t.TempDir can be too long for a socket.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(home)) })
	config := filepath.Join(home, "bus.conf")
	check(t, os.WriteFile(config, []byte(`<busconfig><type>session</type><listen>unix:path=`+home+`/bus</listen>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`), 0o600))

	daemon := exec.Command(program, "--nofork", "--print-address", "--config-file", config)
	out, err := daemon.StdoutPipe()
	check(t, err)
	start(t, daemon)
	address, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	bus := &Bus{Address: strings.TrimSpace(address), home: home}
	bus.conn, err = dbus.Connect(bus.Address)
	check(t, err)
	t.Cleanup(func() { bus.conn.Close() })
	return bus
}

// StartKeyring puts an empty, unlocked keyring on the bus.
func (b *Bus) StartKeyring(t *testing.T) *os.Process {
	t.Helper()
	daemon := exec.Command(testenv.Program(t, "gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets")
	daemon.Env = []string{"HOME=" + b.home, "XDG_RUNTIME_DIR=" + b.home, AddressVariable + "=" + b.Address}
	daemon.Stdin = strings.NewReader("password")
	start(t, daemon)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		locked, err := b.conn.Object(secrets, login).GetProperty("org.freedesktop.Secret.Collection.Locked")
		if err == nil && locked.Value() == false {
			return daemon.Process
		}
		if time.Now().After(deadline) {
			t.Fatalf("the keyring did not unlock: %v", err)
		}
	}
}

// Lock locks the keyring.
func (b *Bus) Lock(t *testing.T) {
	t.Helper()
	check(t, b.conn.Object(secrets, "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{login}).Err)
}

func start(t *testing.T, daemon *exec.Cmd) {
	t.Helper()
	check(t, daemon.Start())
	t.Cleanup(func() {
		check(t, daemon.Process.Kill())
		_ = daemon.Wait() // It reports the kill.
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package tunnel

import (
	"net"
	"net/netip"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
)

var errUnavailable error = fault.Code("tunnel_unavailable")

// InstalledPath is where the adapter's program is kept under root.
func InstalledPath(root string, adapter remote.Tunneler) string {
	name := filepath.Base(adapter.TunnelProgram())
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(root, "tunnels", name)
}

// Find returns the absolute path of the program of the provider called name. It
// searches PATH only when told to: the program gets the key, and `sc` is also a
// spreadsheet and a part of Windows.
func Find(root, name string, config remote.Tunnel, adapter remote.Tunneler) (string, error) {
	if config.Program != "" {
		path, err := exec.LookPath(config.Program)
		if err != nil {
			return "", fault.Errorf(errUnavailable, "tunnel.program of provider %s is no program that can be run; correct it, or remove it and run `horizon-browser tunnel install %[1]s`", name)
		}
		return filepath.Abs(path)
	}
	path, err := filepath.Abs(InstalledPath(root, adapter))
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if err != nil {
		return "", fault.Errorf(errUnavailable, "the tunnel program of provider %s is not installed; run `horizon-browser tunnel install %[1]s`, or set tunnel.program", name)
	}
	return path, nil
}

// CheckAddress fails unless this machine has the address of a tunnel of kind lan. It opens no port.
func CheckAddress(name string, config remote.Tunnel) error {
	address, err := netip.ParseAddr(config.Address)
	if err != nil || address.IsLoopback() {
		return err
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return err
	}
	for _, candidate := range own {
		if network, ok := candidate.(*net.IPNet); ok && network.IP.Equal(address.AsSlice()) {
			return nil
		}
	}
	return fault.Errorf(errUnavailable, "tunnel.address of provider %s is not one that this machine has now; join the devices' network, or correct it", name)
}

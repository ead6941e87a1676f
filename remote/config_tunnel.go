package remote

import (
	"net/netip"
	"path/filepath"
	"strings"
	"unicode"
)

// A TunnelKind is a way for a provider's devices to reach this machine.
type TunnelKind string

// The kinds of tunnel.
const (
	// TunnelManaged runs the provider's tunnel program. The adapter must be a [Tunneler].
	TunnelManaged TunnelKind = "managed"
	// TunnelLAN listens for devices on this machine's own network.
	TunnelLAN TunnelKind = "lan"
)

// A Tunnel says how a provider's devices reach exposed origins. With the zero
// Tunnel they do not.
type Tunnel struct {
	Kind TunnelKind `json:"kind,omitempty" validate:"omitempty,oneof=managed lan"`
	// Program is for [TunnelManaged]: an absolute path, or a name to look for in
	// PATH. The default is the copy that was installed under the root.
	Program string `json:"program,omitempty"`
	// Address is for [TunnelLAN]: this machine's IP address on the devices' network.
	Address string `json:"address,omitempty"`
}

// portable returns the part of t that holds on any machine.
func (t Tunnel) portable() Tunnel {
	if t.Kind != TunnelManaged {
		return Tunnel{}
	}
	return Tunnel{Kind: TunnelManaged}
}

func (r *report) validateTunnel(path keyPath, t Tunnel, adapter Adapter) {
	if t.Kind == "" && t != (Tunnel{}) {
		r.add(path.to("kind"), "is required; use one of: managed, lan")
	}
	switch t.Kind {
	case TunnelManaged:
		if _, ok := adapter.(Tunneler); !ok && adapter != nil {
			r.add(path.to("kind"), "the %s adapter has no tunnel program; for devices on your own network use lan", adapter.Name())
		}
		if t.Address != "" {
			r.add(path.to("address"), "belongs to kind lan, but the kind is managed")
		}
		r.validateProgram(path.to("program"), t.Program)
	case TunnelLAN:
		if t.Program != "" {
			r.add(path.to("program"), "belongs to kind managed, but the kind is lan")
		}
		r.validateLANAddress(path.to("address"), t.Address)
	}
}

// validateProgram refuses a relative path, as `go test` gives each package another working directory.
func (r *report) validateProgram(path keyPath, program string) {
	switch {
	case strings.HasPrefix(program, "~") || strings.HasPrefix(program, "$") || strings.HasPrefix(program, "%"):
		r.add(path, "variables and ~ are not expanded in this file; write the path out")
	case strings.TrimSpace(program) != program || strings.ContainsFunc(program, unicode.IsControl):
		r.add(path, `has outer spaces or a control character; put a path with \ in single quotes`)
	case program != "" && !filepath.IsAbs(program) && !plainName.MatchString(program):
		r.add(path, "must be an absolute path, or the name of a program in PATH, without arguments")
	}
}

// sharedAddresses are those of carrier-grade NAT, which mesh VPNs use too.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

func (r *report) validateLANAddress(path keyPath, text string) {
	switch ip, err := netip.ParseAddr(text); {
	case err != nil || ip.Zone() != "":
		r.add(path, "must be this machine's IP address on the devices' network, without a port, such as 192.168.1.20")
	case !ip.IsPrivate() && !ip.IsLoopback() && !sharedAddresses.Contains(ip):
		r.add(path, "must be one private or loopback address, so that exposed origins stay off the internet")
	}
}

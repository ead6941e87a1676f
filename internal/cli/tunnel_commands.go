package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/internal/tunnel"
	"github.com/horizon-browser/sdk/remote"
)

func (a *app) tunnelCommand() *cobra.Command {
	const example = "  horizon-browser tunnel install browserstack"
	cmd := &cobra.Command{
		Use:     "tunnel",
		Short:   "Set up the program through which a provider's phones reach this machine",
		Example: example,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "install PROVIDER",
		Short: "Download a provider's tunnel program",
		Long: `Download the tunnel program of a provider of the configuration into the root, in
place of an earlier copy. Its SHA-256 sum is checked if the provider publishes
one. No credential is sent. The program is the provider's, under its own terms.`,
		Example: example,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			defer manager.Close(cmd.Context())
			path, checked, err := manager.InstallTunnel(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			a.reportInstalled(path, checked, manager.Config().Providers[args[0]].Tunnel)
			return nil
		},
	})
	return cmd
}

func (a *app) reportInstalled(path string, checked bool, config remote.Tunnel) {
	if checked {
		fmt.Fprintf(a.stdout, "Installed %s. The download has the SHA-256 sum that the provider publishes.\n", path)
	} else {
		fmt.Fprintf(a.stdout, "Installed %s. The provider publishes no sum to check it by.\n", path)
	}
	if config != (remote.Tunnel{Kind: remote.TunnelManaged}) {
		fmt.Fprintln(a.stdout, "To use it, give the provider `tunnel: { kind: managed }`, without a program.")
	}
}

// examineTunnel only warns of a program that is yet to be installed, since
// sessions that expose nothing need none.
func examineTunnel(name string, provider remote.Provider) []finding {
	result := finding{Check: "tunnel " + name, Status: verdictOK}
	var err error
	switch provider.Tunnel.Kind {
	case remote.TunnelManaged:
		result.Detail, err = findTunnel(name, provider)
	case remote.TunnelLAN:
		result.Detail, err = "lan at "+provider.Tunnel.Address, tunnel.CheckAddress(name, provider.Tunnel)
	default:
		return nil
	}
	if err != nil {
		result.Status, result.Detail = verdictWarn, err.Error()
		if provider.Tunnel.Program != "" {
			result.Status = verdictFail
		}
	}
	return []finding{result}
}

func findTunnel(name string, provider remote.Provider) (string, error) {
	root, err := privatefile.Root("")
	if err != nil {
		return "", err
	}
	tunneler := adaptersByName()[provider.Adapter].(remote.Tunneler) // The configuration is valid.
	if _, err := tunneler.TunnelCommand(remote.TunnelRequest{Provider: provider}); err != nil {
		return "", err
	}
	return tunnel.Find(root, name, provider.Tunnel, tunneler)
}

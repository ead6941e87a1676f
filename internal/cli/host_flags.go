package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
)

// hostFlags choose the host of a command's browsers.
type hostFlags struct {
	targets          []string
	backend, emulate string
	visible          bool
	secrets, expose  []string
	storage          string
	ephemeral        bool
	connect          bool
	console          consoleFlags

	// preferShared takes a live shared host when no flag asks for one inside the process.
	preferShared bool
	// keepAudit saves the audit in files, as a shared host does.
	keepAudit bool
	cmd       *cobra.Command
}

// configuringFlags are those that only a host inside this process can obey.
var configuringFlags = []string{"config", "quota", "target", "backend", "emulate", "visible", "secret", "expose", "storage", "ephemeral", "console", "console-port", "save-plan"}

// add gives cmd the flags that configure a host inside the process.
func (f *hostFlags) add(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringArrayVar(&f.targets, "target", nil, "use the remote device of this `name`, from the configuration or the catalog")
	flags.StringVar(&f.backend, "backend", "", "local `browser`: chromium, firefox or safari (default the first of the first two that is installed)")
	flags.StringVar(&f.emulate, "emulate", "", "make the local Chromium a `phone`")
	flags.BoolVar(&f.visible, "visible", false, "show the local browser's window")
	flags.StringArrayVar(&f.secrets, "secret", nil, "let a fill type environment variable NAME into pages of ORIGIN, given as `NAME=ORIGIN`")
	flags.StringArrayVar(&f.expose, "expose", nil, "serve this `origin`, such as http://localhost:3000, to the browsers through this process")
	flags.StringVar(&f.storage, "storage", "", "start each browser from the login that browser_storage saved in this `file`")
	flags.BoolVar(&f.ephemeral, "ephemeral", false, "keep jobs, screenshots and profiles in a temporary folder that is removed at exit")
	f.console.add(cmd)
	for name, values := range map[string][]string{"backend": {"chromium", "firefox", "safari"}, "emulate": {"phone"}} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	}
}

// addConnect adds --connect, after add.
func (f *hostFlags) addConnect() {
	f.cmd.Flags().BoolVar(&f.connect, "connect", false, "use the panels of the running 'horizon-browser serve'")
}

// configuring returns a flag that was given and that configures a host, or "".
func (f *hostFlags) configuring() string {
	for _, name := range configuringFlags {
		if f.cmd.Flags().Changed(name) {
			return "--" + name
		}
	}
	return ""
}

func (f *hostFlags) check() error {
	switch {
	case f.connect && f.configuring() == "--save-plan":
		return fault.Errorf(errUsage, "--save-plan records a host of this process, so it cannot go with --connect")
	case f.connect && f.configuring() != "":
		return fault.Errorf(errUsage, "%s configures a host of this process, so it cannot go with --connect; give it to `horizon-browser serve`", f.configuring())
	case f.emulate != "" && f.emulate != "phone":
		return fault.Errorf(errUsage, "--emulate takes only phone")
	case f.backend != "" && f.backend != "chromium" && f.backend != "firefox" && f.backend != "safari":
		return fault.Errorf(errUsage, "--backend takes chromium, firefox or safari")
	case f.emulate != "" && f.backend != "" && f.backend != "chromium":
		return fault.Errorf(errUsage, "--emulate phone needs Chromium; leave out --backend")
	case len(f.targets) > 0 && (f.backend != "" || f.emulate != "" || f.visible):
		return fault.Errorf(errUsage, "--target names a remote device, so it cannot go with --backend, --emulate or --visible")
	}
	return nil
}

// target returns the one target of a command that takes no matrix, or "".
func (f *hostFlags) target() (string, error) {
	if len(f.targets) > 1 {
		return "", fault.Errorf(errUsage, "%s takes one --target", f.cmd.Name())
	}
	return strings.Join(f.targets, ""), nil
}

func (f *hostFlags) readSecrets() (map[string]panel.Secret, error) {
	secrets := map[string]panel.Secret{}
	for _, flag := range f.secrets {
		name, origin, ok := strings.Cut(flag, "=")
		if _, repeated := secrets[name]; !ok || repeated {
			return nil, fault.Errorf(errUsage, "--secret takes NAME=ORIGIN, once for each NAME, such as SHOP_PASSWORD=https://shop.example.net")
		}
		secrets[name] = panel.Secret{Value: credentials.NewSecret(os.Getenv(name)), Origin: origin}
	}
	return secrets, nil
}

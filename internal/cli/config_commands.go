package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

//go:embed starters/*.yaml
var starters embed.FS

func (a *app) addConfigCommands(root *cobra.Command) {
	root.AddCommand(a.initCommand(), a.schemaCommand(), a.credentialsCommand(), a.doctorCommand(), a.profileCommand(), a.tunnelCommand())
	a.addProfileFlags(root)
}

// readConfig loads the configuration file, which must exist.
func (a *app) readConfig() (path string, config remote.Config, err error) {
	if path, err = a.configPath(); err == nil {
		config, err = remote.Load(path, browser.Adapters()...)
	}
	return path, config, err
}

func (a *app) initCommand() *cobra.Command {
	names := []string{"browserstack", "saucelabs", "seleniumgrid", "webdriver"}
	var toStdout bool
	cmd := &cobra.Command{
		Use:   "init " + strings.Join(names, "|"),
		Short: "Write a starter configuration for a provider",
		Long:  "Write a commented starter configuration. An existing file is never overwritten.\nChoose webdriver for Appium or any other W3C endpoint.",
		Example: `  horizon-browser init browserstack
  horizon-browser init saucelabs --config ci/config.yaml
  horizon-browser init webdriver --print`,
		ValidArgs: names,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || cobra.OnlyValidArgs(cmd, args) != nil {
				return fmt.Errorf("choose one provider: %s", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := starters.ReadFile("starters/" + args[0] + ".yaml")
			if err != nil {
				return err
			}
			if toStdout {
				_, err = a.stdout.Write(text)
				return err
			}
			return a.writeStarter(text)
		},
	}
	cmd.Flags().BoolVar(&toStdout, "print", false, "print the configuration instead of writing it")
	return cmd
}

func (a *app) writeStarter(text []byte) error {
	path, err := a.configPath()
	if err != nil {
		return err
	}
	if err := privatefile.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fault.Errorf(errUsage, "%s already exists and was left as it is; add --print and copy what you need, or name a new file with --config", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s. Follow its comments, then check it with `horizon-browser doctor`.\n", path)
	return err
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the configuration's JSON Schema, for editors",
		Example: "  horizon-browser schema > ~/.horizon/config.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(remote.Schema())
			return err
		},
	}
}

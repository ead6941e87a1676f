package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/profilefile"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

func (a *app) profileCommand() *cobra.Command {
	export := &cobra.Command{
		Use:     "export [FILE]",
		Short:   "Write providers and targets, without bindings, as a portable profile",
		Long:    "Write a portable profile. FILE is remote-browser-profile.yaml beside the configuration by default; - is standard output.",
		Example: "  horizon-browser profile export team.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.exportProfile(strings.Join(args, "")) },
	}
	var options importOptions
	bringIn := &cobra.Command{
		Use:     "import [FILE]",
		Short:   "Add a portable profile to the configuration",
		Long:    "Add a portable profile to the configuration, whole or not at all. FILE is remote-browser-profile.yaml beside the configuration by default; - is standard input.",
		Example: "  horizon-browser profile import team.yaml --dry-run\n  horizon-browser profile export - | ssh lab horizon-browser profile import -",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.importProfile(cmd.Context(), strings.Join(args, ""), options)
		},
	}
	bringIn.Flags().BoolVar(&options.dryRun, "dry-run", false, "list the changes without making them")
	bringIn.Flags().BoolVar(&options.asJSON, "json", false, "print the changes as JSON")
	cmd := &cobra.Command{
		Use:     "profile",
		Short:   "Carry providers and targets to another machine",
		Example: export.Example + "\n  horizon-browser profile import team.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(export, bringIn)
	return cmd
}

// addProfileFlags adds Horizon's spelling of the profile commands, ahead of
// whatever else the bare program does.
func (a *app) addProfileFlags(root *cobra.Command) {
	const exportFlag, importFlag = "export-remote-profile", "import-remote-profile"
	exportTo := root.Flags().String(exportFlag, "", "write a portable profile to `file` and exit")
	importFrom := root.Flags().String(importFlag, "", "add the portable profile in `file` to the configuration and exit")
	otherwise := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		exporting, importing := cmd.Flags().Changed(exportFlag), cmd.Flags().Changed(importFlag)
		switch {
		case !exporting && !importing && otherwise != nil:
			return otherwise(cmd, args)
		case !exporting && !importing:
			return cmd.Help()
		case exporting && importing || len(args) > 0:
			return fault.Errorf(errUsage, "give one of --%s and --%s, and no other argument", exportFlag, importFlag)
		case exporting:
			return a.exportProfile(*exportTo)
		}
		return a.importProfile(cmd.Context(), *importFrom, importOptions{})
	}
}

func (a *app) exportProfile(file string) error {
	path, config, err := a.readConfig()
	if err != nil {
		return err
	}
	text, err := remote.ExportProfile(config, browser.Adapters()...)
	if err != nil {
		return err
	}
	if file = cmp.Or(file, profilefile.Beside(path)); file == "-" {
		_, err = a.stdout.Write(text)
		return err
	}
	if err := profilefile.Write(file, text, browser.Adapters()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s, without credentials or their bindings.\n", file)
	return err
}

type importOptions struct{ dryRun, asJSON bool }

func (a *app) importProfile(ctx context.Context, file string, options importOptions) error {
	path, err := a.configPath()
	if err != nil {
		return err
	}
	profile, err := a.readProfile(cmp.Or(file, profilefile.Beside(path)))
	if err != nil {
		return err
	}
	var config remote.Config
	var changes []remote.Change
	if !options.dryRun {
		config, changes, err = remote.ImportProfile(ctx, path, profile, browser.Adapters()...)
	} else if config, err = remote.Load(path, browser.Adapters()...); err == nil || errors.Is(err, fs.ErrNotExist) {
		config, changes, err = config.Merge(profile, browser.Adapters()...)
	}
	if errors.Is(err, remote.ErrProfileConflict) {
		return &exitError{code: exitInvalid, err: err}
	} else if err != nil {
		return err
	}
	if options.asJSON {
		return printJSON(a.stdout, append([]remote.Change{}, changes...))
	}
	if err := printChanges(a.stdout, config, changes); err != nil || options.dryRun {
		return err
	}
	fmt.Fprintf(a.stderr, "Imported into %s.\n", path)
	for _, ref := range config.References() {
		if ref.Binding.Store == "" {
			fmt.Fprintf(a.stderr, "Next: horizon-browser credentials set %s %s\n", ref.Provider, ref.Name)
		}
	}
	return nil
}

func (a *app) readProfile(path string) (remote.Config, error) {
	if path == "-" {
		return remote.ReadProfile(a.stdin, browser.Adapters()...)
	}
	return profilefile.Read(path, browser.Adapters())
}

// printChanges shows where a new provider will send the credentials that it is given.
func printChanges(w io.Writer, config remote.Config, changes []remote.Change) error {
	rows := [][]string{{"ACTION", "NAME", "DETAIL"}}
	for _, change := range changes {
		detail := strings.Join(change.Keys, ", ")
		if change.Section == "providers" && change.Action == remote.ActionAdd {
			detail = describeProvider(config.Providers[change.Name])
		}
		rows = append(rows, []string{string(change.Action), change.Section + "." + change.Name, detail})
	}
	return printTable(w, rows)
}

func describeProvider(p remote.Provider) string {
	text := p.Origin()
	if p.LocalGrid() {
		text += " (local grid, plain http)"
	}
	if p.APIEndpoint != "" {
		text += ", API at " + remote.Provider{Endpoint: p.APIEndpoint}.Origin()
	}
	if len(p.TrustedDevices) > 0 {
		text += fmt.Sprintf(", trusted devices: %d", len(p.TrustedDevices))
	}
	return text
}

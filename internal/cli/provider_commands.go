package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

func (a *app) addProviderCommands(root *cobra.Command) {
	root.AddCommand(a.usageCommand(), a.devicesCommand())
}

func (a *app) usageCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "usage [PROVIDER...]",
		Short: "Show how many sessions each provider's account is running",
		Long: `Show how many sessions each provider's account is running, other clients' included.
The exit code is 1 if a provider could not be read.`,
		Example: `  horizon-browser usage
  horizon-browser usage device_cloud --json`,
		RunE: func(cmd *cobra.Command, providers []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			defer manager.Close(context.WithoutCancel(cmd.Context()))
			rows, err := manager.Usage(cmd.Context(), providers...)
			if err = cmp.Or(err, cmd.Context().Err()); err != nil {
				return err
			}
			if asJSON {
				err = printJSON(a.stdout, usageJSON(rows))
			} else if len(rows) == 0 {
				fmt.Fprintln(a.stderr, "No provider is configured; `horizon-browser init PROVIDER` adds one.")
			} else {
				err = printTable(a.stdout, usageTable(rows))
			}
			if err == nil && slices.ContainsFunc(rows, func(row session.ProviderUsage) bool { return row.Err != nil }) {
				return &exitError{code: exitFailure}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// usageEntry spells its fields, and its error, as the browser_provider_usage tool does.
type usageEntry struct {
	Provider          string `json:"provider"`
	Supported         bool   `json:"supported"`
	LocalSessionLimit *int   `json:"local_session_limit"`
	remote.Usage
	SampledAtMillis *int64  `json:"sampled_at_millis"`
	Error           *string `json:"error"`
}

func usageJSON(rows []session.ProviderUsage) []usageEntry {
	entries := make([]usageEntry, len(rows))
	for i, row := range rows {
		entries[i] = usageEntry{Provider: row.Provider, Supported: row.Supported, LocalSessionLimit: row.LocalSessionLimit, Usage: row.Usage}
		if !row.SampledAt.IsZero() {
			entries[i].SampledAtMillis = new(row.SampledAt.UnixMilli())
		}
		if row.Err != nil {
			entries[i].Error = new(strings.TrimPrefix(fault.CodeOf(row.Err)+": "+row.Err.Error(), ": "))
		}
	}
	return entries
}

func usageTable(rows []session.ProviderUsage) [][]string {
	count := func(n *int) string {
		if n == nil {
			return "-"
		}
		return strconv.Itoa(*n)
	}
	table := [][]string{{"PROVIDER", "RUNNING", "ALLOWED", "QUEUED", "LOCAL LIMIT", "NOTE"}}
	for _, row := range rows {
		var note string
		if row.Err != nil {
			note = row.Err.Error()
		} else if !row.Supported {
			note = "no usage API"
		}
		table = append(table, []string{row.Provider, count(row.Running), count(row.Allowed), count(row.Queued), count(row.LocalSessionLimit), note})
	}
	return table
}

func (a *app) devicesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "devices PROVIDER [WORD...]",
		Short: "Search the devices that a provider offers",
		Long: `Search the devices that a provider offers. Each word must occur in a device's name, OS or browser.
A TARGET of the list works wherever a configured target's name does. A listed device may be busy.`,
		Example: `  horizon-browser devices device_cloud iphone 16
  horizon-browser devices device_cloud --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			manager, err := a.manager()
			if err != nil {
				return err
			}
			defer manager.Close(context.WithoutCancel(cmd.Context()))
			page, err := manager.Devices(cmd.Context(), session.DeviceQuery{Provider: args[0], Search: strings.Join(args[1:], " ")})
			switch {
			case errors.Is(err, session.ErrCatalogQuery):
				return &exitError{code: exitInvalid, err: err}
			case err != nil:
				return err
			case asJSON:
				return printJSON(a.stdout, page.Devices)
			case page.Total == 0:
				fmt.Fprintln(a.stderr, "No device matches; try fewer words.")
				return nil
			}
			return printTable(a.stdout, devicesTable(page.Devices))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func devicesTable(devices []session.CatalogDevice) [][]string {
	table := [][]string{{"DEVICE", "OS", "BROWSER", "REAL", "TARGET"}}
	for _, d := range devices {
		isReal := "-"
		if d.RealMobile {
			isReal = "yes"
		}
		table = append(table, []string{
			cmp.Or(d.Device, "-"), strings.TrimSpace(d.OS + " " + d.OSVersion), strings.TrimSpace(d.Browser + " " + d.BrowserVersion), isReal, d.Reference,
		})
	}
	return table
}

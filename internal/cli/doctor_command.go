package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/browser"
	"github.com/horizon-browser/sdk/webdriver/launch"
)

// A finding is the outcome of one of doctor's checks.
type finding struct {
	Check  string  `json:"check"`
	Status verdict `json:"status"`
	Detail string  `json:"detail"` // with the remedy, unless the status is ok
}

type verdict string

const (
	verdictOK   verdict = "ok"
	verdictWarn verdict = "warn"
	verdictFail verdict = "fail"
)

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	var device string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, the credentials and the local browsers",
		Long: `Check the configuration, the credentials, the tunnel programs and the local
browsers, and say how to fix what fails. It starts no browser and contacts no
provider. The exit code is 1 if a check fails; a warning does not change it.

With --device it instead opens one session of that target, which the provider
bills, and tries taps, keys, dialogs, tabs, screenshots and more on it, and the
provider's tunnel if it has one. With --json the result has no secrets and suits
a bug report.`,
		Example: "  horizon-browser doctor\n  horizon-browser doctor --config ci/config.yaml --json\n  horizon-browser doctor --device ios_phone",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("device") {
				return a.checkDevice(cmd.Context(), device, asJSON)
			}
			config, findings := a.examineConfig()
			findings = append(findings, examineRoot(len(config.Targets) > 0)...)
			findings = append(findings, examineProviders(cmd.Context(), config)...)
			findings = append(findings, examineTargets(config.WithDefaults())...)
			findings = append(findings, examineBrowsers(len(config.Targets) > 0)...)
			if err := a.printFindings(findings, asJSON); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f finding) bool { return f.Status == verdictFail }) {
				return &exitError{code: exitFailure}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&device, "device", "", "try a `target`'s real device, in one billed session")
	return cmd
}

func (a *app) printFindings(findings []finding, asJSON bool) error {
	if asJSON {
		return printJSON(a.stdout, findings)
	}
	rows := [][]string{{"STATUS", "CHECK", "DETAIL"}}
	for _, f := range findings {
		rows = append(rows, []string{string(f.Status), f.Check, f.Detail})
	}
	return printTable(a.stdout, rows)
}

func (a *app) examineConfig() (remote.Config, []finding) {
	const check = "configuration"
	path, config, err := a.readConfig()
	if invalid, ok := errors.AsType[*remote.ConfigError](err); ok {
		var findings []finding
		for _, problem := range invalid.Problems {
			findings = append(findings, finding{check, verdictFail, path + ": " + problem.String()})
		}
		return config, findings
	}
	result := finding{check, verdictOK, fmt.Sprintf("%s (providers: %d, targets: %d)", path, len(config.Providers), len(config.Targets))}
	switch {
	case errors.Is(err, fs.ErrNotExist) && a.configFile == "":
		result = finding{check, verdictWarn, path + " does not exist, so only local browsers work; run `horizon-browser init PROVIDER` to use devices"}
	case err != nil:
		result = finding{check, verdictFail, err.Error()}
	case len(config.Targets) == 0:
		result = finding{check, verdictWarn, path + " has no targets under browser.remote; `horizon-browser init PROVIDER --print` shows some"}
	}
	return config, []finding{result}
}

// examineRoot says nothing of a root that works. Local browsers can do without one.
func examineRoot(hasTargets bool) []finding {
	switch err := session.CheckRoot(""); {
	case err == nil:
		return nil
	case hasTargets:
		return []finding{{"root", verdictFail, err.Error()}}
	default:
		return []finding{{"root", verdictWarn, err.Error()}}
	}
}

func examineProviders(ctx context.Context, config remote.Config) (findings []finding) {
	stores := machineStores()
	for _, name := range slices.Sorted(maps.Keys(config.Providers)) {
		provider := config.Providers[name]
		result := finding{"provider " + name, verdictOK, describeProvider(provider)}
		if err := provider.CheckBindings(name); err != nil {
			result.Status, result.Detail = verdictFail, err.Error()
		}
		findings = append(findings, result)
		for _, readiness := range stores.ReadinessOfAll(ctx, provider.References(name)) {
			result := finding{"credential " + name + " " + readiness.Name, verdictFail, readiness.Advice}
			if readiness.State == credentials.Ready {
				result.Status, result.Detail = verdictOK, fmt.Sprintf("ready in %s %s", readiness.Binding.Store, readiness.Binding.Slot)
			} else if readiness.Binding.Store == credentials.StoreSession {
				result.Status = verdictWarn // A running host may well have it.
			}
			findings = append(findings, result)
		}
		findings = append(findings, examineTunnel(name, provider)...)
	}
	return findings
}

func adaptersByName() map[string]remote.Adapter {
	adapters := map[string]remote.Adapter{}
	for _, adapter := range browser.Adapters() {
		adapters[adapter.Name()] = adapter
	}
	return adapters
}

// examineTargets lists only the targets that load and yet are unlikely to open.
func examineTargets(config remote.Config) (findings []finding) {
	adapters := adaptersByName()
	for _, name := range slices.Sorted(maps.Keys(config.Targets)) {
		target := config.Targets[name]
		provider := config.Providers[target.Provider]
		adapter := adapters[provider.Adapter]
		_, hasRecords := adapter.(remote.StatusReader)
		report := func(status verdict, detail string) {
			findings = append(findings, finding{"target " + name, status, detail})
		}
		switch _, err := adapter.Capabilities(remote.Request{Provider: provider, Target: target}); {
		case err != nil:
			report(verdictFail, err.Error())
		case target.Device.Kind != remote.DevicePhysical || len(provider.TrustedDevices) > 0:
		case !hasRecords:
			report(verdictWarn, "it requires a physical device, which few grids can prove; list the device under trusted_devices, or set device.kind to any")
		case remote.APIEndpoint(adapter, provider) == "":
			report(verdictFail, "it requires a physical device, and without the provider's API each session would be rejected; set api_endpoint, or set device.kind to any")
		}
	}
	return findings
}

// examineBrowsers fails only if nothing at all can be driven.
func examineBrowsers(usable bool) (findings []finding) {
	backends := []launch.Backend{launch.Chromium, launch.Firefox}
	if runtime.GOOS == "darwin" {
		backends = append(backends, launch.Safari)
	}
	for _, backend := range backends {
		found, err := launch.Find(launch.Options{Backend: backend, Visible: backend == launch.Safari})
		result := finding{"browser " + string(backend), verdictOK, found.Browser + " with " + found.Driver}
		if err != nil {
			result.Status, result.Detail = verdictWarn, err.Error()
		}
		usable = usable || err == nil
		findings = append(findings, result)
	}
	if !usable {
		findings = append(findings, finding{"browser", verdictFail, "there is neither a local browser nor a target; install a browser as above, or configure a target"})
	}
	return findings
}

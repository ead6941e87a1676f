package mcpserver

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

const devicesPerPage = 50

func providerTools() []tool {
	return []tool{
		define("provider_usage", readsWorld, "List the device providers with their configured targets, and running, allowed and queued sessions.", usage),
		define("provider_devices", readsWorld, "Search a provider's catalog. A device's target works in browser_create.", devices),
		define("remote_allocations", sets, "List your remote devices, or reconcile one whose release is unresolved.", allocations),
	}
}

// askProvider returns the context of a call that may wait for a provider.
func (c *call) askProvider() (context.Context, context.CancelFunc) {
	admitNextCall(c.ctx)
	return context.WithTimeout(c.ctx, c.limit(5*time.Minute))
}

type usageArguments struct {
	Provider string `json:"provider" bytes:"64"`
}

type usageList struct {
	Providers []usageRow `json:"providers"`
}

type usageRow struct {
	Provider          string   `json:"provider"`
	Targets           []string `json:"targets"`
	Supported         bool     `json:"supported"`
	LocalSessionLimit *int     `json:"local_session_limit"`
	remote.Usage
	SampledAtMillis *int64  `json:"sampled_at_millis"`
	Stale           bool    `json:"stale,omitempty"`
	Error           *string `json:"error"`
}

func usage(c *call, in usageArguments) (usageList, error) {
	ctx, cancel := c.askProvider()
	defer cancel()
	var names []string
	if in.Provider != "" {
		names = append(names, in.Provider)
	}
	samples, err := c.host.Manager().Usage(ctx, names...)
	out, targets := usageList{[]usageRow{}}, c.host.Manager().Config().Targets
	for _, s := range samples {
		row := usageRow{Provider: s.Provider, Supported: s.Supported, LocalSessionLimit: s.LocalSessionLimit, Usage: s.Usage, Stale: s.Stale()}
		row.Targets = slices.DeleteFunc(slices.AppendSeq([]string{}, maps.Keys(targets)), func(name string) bool { return targets[name].Provider != s.Provider })
		slices.Sort(row.Targets)
		if !s.SampledAt.IsZero() {
			row.SampledAtMillis = new(s.SampledAt.UnixMilli())
		}
		if s.Err != nil {
			row.Error = new(codeOf(s.Err) + ": " + s.Err.Error())
		}
		out.Providers = append(out.Providers, row)
	}
	return out, err
}

type deviceArguments struct {
	Provider string `json:"provider" required:"" bytes:"64"`
	Search   string `json:"search" help:"Words in the device, OS or browser"`
	Offset   int    `json:"offset"`
}

type deviceList struct {
	CapacityReserved bool               `json:"capacity_reserved"`
	Catalog          session.DevicePage `json:"catalog"`
}

func devices(c *call, in deviceArguments) (deviceList, error) {
	ctx, cancel := c.askProvider()
	defer cancel()
	found, err := c.host.Manager().Devices(ctx, session.DeviceQuery{Provider: in.Provider, Search: in.Search, Offset: in.Offset, Limit: devicesPerPage})
	return deviceList{Catalog: found}, err
}

type allocationArguments struct {
	Operation string `json:"operation" required:"" enum:"list reconcile"`
	Reference string `json:"reference" bytes:"128"`
}

func (in *allocationArguments) check() error {
	if (in.Operation == "reconcile") != (in.Reference != "") {
		return invalid("reconcile needs reference, and list takes none")
	}
	return nil
}

type allocationList struct {
	Allocations []allocationRow `json:"allocations"`
}

type allocationRow struct {
	Reference string         `json:"reference"`
	Provider  string         `json:"provider"`
	Status    session.Status `json:"status"`
	Message   string         `json:"message"`
	PanelID   string         `json:"panel_id,omitempty"`
	// Release is known while the host remembers the panel.
	Release session.State `json:"release,omitempty"`
}

func allocations(c *call, in allocationArguments) (allocationList, error) {
	ctx, cancel := c.askProvider()
	defer cancel()
	out := allocationList{[]allocationRow{}}
	all, err := c.host.Manager().Allocations()
	if err != nil {
		return out, err
	}
	for _, a := range all {
		// An orphan may be this agent's from before a restart, and holds a slot that it needs.
		if a.Workspace != c.Caller.Workspace || a.Owner != c.Caller.Actor && !a.Orphaned || in.Reference != "" && a.Reference != in.Reference {
			continue
		}
		if in.Reference != "" {
			if a, err = c.host.Manager().Reconcile(ctx, a.Reference); err != nil {
				return out, err
			}
		}
		row := allocationRow{Reference: a.Reference, Provider: a.Provider, Status: a.Status, Message: a.Message, PanelID: a.Panel}
		if p, err := c.host.Panel(c.Caller, a.Panel); err == nil {
			row.Release = p.Info(c.Caller).Release
		}
		out.Allocations = append(out.Allocations, row)
	}
	if in.Reference != "" && len(out.Allocations) == 0 {
		return out, fault.Errorf(session.ErrNoSuchAllocation, "you have no allocation of that reference; list them first")
	}
	return out, nil
}

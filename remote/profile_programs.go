package remote

import (
	"maps"
	"net/url"
	"reflect"
	"slices"

	"github.com/horizon-browser/sdk/internal/originhttp"
)

// harmlessText are the capabilities whose text names no program, file or argument.
// A list of those that do could never be whole, as each driver adds its own.
var harmlessText = []string{"appium:automationName", "appium:udid", "safari:deviceUDID", "goog:loggingPrefs"}

// refusePrograms keeps a profile from telling a driver on this machine what to run.
func (r *report) refusePrograms(local, profile Config) {
	for _, name := range sortedKeys(profile.Targets) {
		target := profile.Targets[name]
		if hub, err := url.Parse(profile.Providers[target.Provider].Endpoint); err != nil || !originhttp.IsLoopback(hub) {
			continue
		}
		incoming, known := target.plain().CapabilityExtensions, local.Targets[name].plain().CapabilityExtensions
		for _, key := range sortedKeys(incoming) {
			if holdsText(incoming[key]) && !slices.Contains(harmlessText, key) && !reflect.DeepEqual(incoming[key], known[key]) {
				r.add(keyPath{"targets", name, "capability_extensions", key},
					"could name a program to a hub on this machine, which a profile must not; remove this, and set it in the configuration after the import")
			}
		}
	}
}

func holdsText(plain any) bool {
	switch value := plain.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsText)
	case []any:
		return slices.ContainsFunc(value, holdsText)
	case string:
		return true
	}
	return false
}

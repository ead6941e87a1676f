package remote

import (
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"

	"github.com/horizon-browser/sdk/internal/originhttp"
)

// programKey matches the names under which drivers take a program, its arguments, or files that it loads.
var programKey = regexp.MustCompile(`(?i)binary|executable|program|command|launcher|(args|arguments|path|dir|extensions)$|(^|:)(env|profile|prefs|app)$`)

// refusePrograms keeps a profile from telling a driver on this machine what to run.
func (r *report) refusePrograms(local, profile Config) {
	for _, name := range sortedKeys(profile.Targets) {
		target := profile.Targets[name]
		if hub, err := url.Parse(profile.Providers[target.Provider].Endpoint); err != nil || !originhttp.IsLoopback(hub) {
			continue
		}
		incoming, known := target.plain().CapabilityExtensions, local.Targets[name].plain().CapabilityExtensions
		for _, key := range sortedKeys(incoming) {
			if namesProgram(key, incoming[key]) && !reflect.DeepEqual(incoming[key], known[key]) {
				r.add(keyPath{"targets", name, "capability_extensions", key},
					"could name a program to a hub on this machine, which a profile must not; remove this, and set it in the configuration after the import")
			}
		}
	}
}

func namesProgram(key string, plain any) bool {
	inside, _ := plain.(map[string]any)
	for key, value := range inside {
		if namesProgram(key, value) {
			return true
		}
	}
	return programKey.MatchString(key) && holdsText(plain)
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

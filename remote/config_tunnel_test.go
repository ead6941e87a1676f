package remote_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
)

func tunnelsOf(config remote.Config) map[string]remote.Tunnel {
	tunnels := map[string]remote.Tunnel{}
	for name, provider := range config.Providers {
		tunnels[name] = provider.Tunnel
	}
	return tunnels
}

func TestAProfileCarriesNoProgramAndNoAddress(t *testing.T) {
	adapter := browserstack.New()
	text := fileText(t, "testdata/config-tunnels.yaml")
	own := map[string]remote.Tunnel{
		"cloud": {Kind: remote.TunnelManaged, Program: "BrowserStackLocal-8.9"},
		"lab":   {Kind: remote.TunnelLAN, Address: "192.168.1.20"},
	}
	portable := map[string]remote.Tunnel{"cloud": {Kind: remote.TunnelManaged}, "lab": {}}

	config, err := remote.Parse([]byte(text), adapter)
	if diff := cmp.Diff(own, tunnelsOf(config)); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	exported, err := remote.ExportProfile(config, adapter)
	if err != nil {
		t.Fatal(err)
	}
	profile, err := remote.ReadProfile(strings.NewReader(string(exported)), adapter)
	if diff := cmp.Diff(portable, tunnelsOf(profile)); err != nil || diff != "" {
		t.Fatalf("the export: %v\n%s", err, diff)
	}

	withoutTunnels := "browser:\n  remote:\n    providers:\n      cloud: {adapter: browserstack, endpoint: 'https://hub.example.test/wd/hub'}\n"
	for name, c := range map[string]struct {
		local  string
		want   map[string]remote.Tunnel
		action remote.Action
	}{
		"a machine keeps its own": {text, own, remote.ActionKeep},
		"a provider gains one":    {withoutTunnels, portable, remote.ActionUpdate},
		"a new machine":           {"", portable, remote.ActionAdd},
	} {
		path := configFile(t, c.local)
		_, changes, err := remote.ImportProfile(t.Context(), path, profile, adapter)
		if err != nil || changes[0].Action != c.action {
			t.Fatalf("%s: %v, %v", name, changes, err)
		}
		saved, err := remote.Load(path, adapter)
		if diff := cmp.Diff(c.want, tunnelsOf(saved)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}

	_, section, _ := strings.Cut(text, "browser:\n")
	_, errRead := remote.ReadProfile(strings.NewReader("  horizon_remote_browser_profile: 1\n"+section), adapter)
	_, _, errMerge := remote.Config{}.Merge(config, adapter)
	for _, err := range []error{errRead, errMerge} {
		if !errors.Is(err, remote.ErrConfigInvalid) || !strings.Contains(err.Error(), "must not name a program") || !strings.Contains(err.Error(), "must not open a port") {
			t.Errorf("a profile with a program and an address: %v", err)
		}
	}
}

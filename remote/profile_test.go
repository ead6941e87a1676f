package remote_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
)

func withoutBindings(config remote.Config) remote.Config {
	config = config.WithDefaults()
	for name, provider := range config.Providers {
		provider.CredentialBindings = nil
		config.Providers[name] = provider
	}
	return config
}

func configFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestProfileFormatOne(t *testing.T) {
	sample := fileText(t, "testdata/profile-v1.yaml")
	exported, err := remote.ExportProfile(sampleConfig())
	if diff := cmp.Diff(sample, string(exported)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	profile, err := remote.ReadProfile(strings.NewReader(sample))
	if diff := cmp.Diff(withoutBindings(sampleConfig()), profile.WithDefaults()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestReadProfileRefuses(t *testing.T) {
	sample := fileText(t, "testdata/profile-v1.yaml")
	for want, text := range map[string]string{
		"only profile format 1":     strings.Replace(sample, "profile: 1", "profile: 2", 1),
		"not a portable profile":    fileText(t, "testdata/config.yaml"),
		"extra: unknown key":        sample + "extra: 1\n",
		"remote: is required":       "horizon_remote_browser_profile: 1\n",
		"must not bind credentials": strings.Replace(sample, "    lab:\n", "    lab:\n      credential_bindings: {a: {store: environment, slot: HOME}}\n", 1),
		"the limit is 256 KiB":      sample + strings.Repeat("#", remote.MaxProfileBytes),
		"0 is not a limit":          strings.Replace(sample, "max_sessions: 2", "max_sessions: 0", 1),
	} {
		_, err := remote.ReadProfile(strings.NewReader(text))
		if problemsOf(t, err); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, _, err := (remote.Config{}).Merge(sampleConfig()); !errors.Is(err, remote.ErrConfigInvalid) {
		t.Errorf("Merge took bindings from Go values: %v", err)
	}
}

func TestImportRefusesAConflictWhole(t *testing.T) {
	for key, change := range map[string]func(*remote.Provider, *remote.Target){
		"endpoint":       func(p *remote.Provider, _ *remote.Target) { p.Endpoint += "/other" },
		"api_endpoint":   func(p *remote.Provider, _ *remote.Target) { p.APIEndpoint = "https://other.example.test" },
		"adapter":        func(p *remote.Provider, _ *remote.Target) { p.Adapter = "browserstack" },
		"authentication": func(p *remote.Provider, _ *remote.Target) { p.Authentication.UsernameRef = "key" },
		"provider":       func(_ *remote.Provider, t *remote.Target) { t.Provider = "lab" },
		"trusted_devices": func(p *remote.Provider, _ *remote.Target) {
			p.TrustedDevices = map[string]remote.Device{"emulator-5554": {Kind: remote.DevicePhysical}}
		},
	} {
		profile := withoutBindings(sampleConfig())
		cloud, phone := profile.Providers["cloud"], profile.Targets["phone"]
		change(&cloud, &phone)
		profile.Providers["cloud"], profile.Targets["phone"], profile.Targets["harmless"] = cloud, phone, phone
		before := fileText(t, "testdata/config.yaml")
		path := configFile(t, before)
		_, changes, err := remote.ImportProfile(t.Context(), path, profile, browserstack.New())
		if !errors.Is(err, remote.ErrProfileConflict) || !strings.Contains(err.Error(), "("+key+")") || !strings.Contains(fmt.Sprint(changes), "conflict ["+key+"]") {
			t.Errorf("%s: got %v, %v", key, changes, err)
		}
		if fileText(t, path) != before {
			t.Errorf("%s: the file changed", key)
		}
	}
}

func TestImportTouchesOnlyTheLinesThatChange(t *testing.T) {
	profile := withoutBindings(sampleConfig())
	cloud, phone := profile.Providers["cloud"], profile.Targets["phone"]
	cloud.Limits = remote.Limits{MaxSessions: 5}
	phone.Orientation, phone.Device = "", remote.Device{Model: "iPhone 16", OSVersion: "18"}
	profile.Providers["cloud"], profile.Targets["phone"] = cloud, phone
	profile.Targets["tablet"] = remote.Target{Provider: "lab", BrowserName: "chrome", PlatformName: "Android"}
	want := strings.NewReplacer(
		"max_sessions: 2 #", "max_sessions: 5 #",
		"{ model: iPhone 16, os_version: 17.10 }\n        orientation: landscape", `{model: iPhone 16, os_version: "18"}`,
		"  # Also", "      tablet:\n        provider: lab\n        browser_name: chrome\n        platform_name: Android\n  # Also",
	).Replace(fileText(t, "testdata/config.yaml"))

	for _, newline := range []string{"\n", "\r\n"} {
		path := configFile(t, strings.ReplaceAll(fileText(t, "testdata/config.yaml"), "\n", newline))
		_, changes, err := remote.ImportProfile(t.Context(), path, profile)
		if diff := cmp.Diff(strings.ReplaceAll(want, "\n", newline), fileText(t, path)); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
		if got := fmt.Sprint(changes); got != "[{providers cloud update [limits]} {providers lab keep []} {targets phone update [device orientation]} {targets tablet add []}]" {
			t.Errorf("changes: %s", got)
		}
	}
}

func TestImportIntoAnyShapeOfFile(t *testing.T) {
	const lab = "{endpoint: 'http://localhost:4723', trusted_devices: {00008030-001A: {kind: physical, model: iPhone 11, os_version: 16.0}}}"
	for _, text := range []string{
		"",
		"# keep",
		"---\n# keep\n",
		"a: 1 # keep\n...\n",
		"a: |\n  text\n  # keep\n",
		"browser: # keep\n",
		"browser: {} # keep\n",
		"browser:\n    quality: 1\n    remote:\n    # keep\nb: 2\n",
		"browser:\n  remote:\n    providers: {}\n    # keep\n    targets: ~\n",
		"# keep\n{\"browser\": {\"quality\": 1},\n \"b\": [2]}\n",
		"x: &b {quality: 1} # keep\nbrowser: *b\n",
		"x: &b {remote: {providers: {lab: " + lab + "}}}\nbrowser:\n  <<: *b # keep\n",
		"x: &t {orientation: portrait, provider: cloud} # keep\nbrowser:\n  remote:\n    providers:\n      cloud: {endpoint: 'https://hub.example.test/wd/hub', authentication: {kind: basic, username_ref: user, password_ref: key}}\n    targets:\n      phone:\n        <<: *t\n        browser_name: a\n        platform_name: b\n",
	} {
		path := configFile(t, text)
		want := withoutBindings(sampleConfig())
		_, _, err := remote.ImportProfile(t.Context(), path, want)
		got, errLoad := remote.Load(path)
		after := fileText(t, path)
		if err != nil || errLoad != nil || !cmp.Equal(want, got.WithDefaults()) || strings.Count(after, "# keep") != strings.Count(text, "# keep") {
			t.Errorf("%q: %v, %v\n%s", text, err, errLoad, after)
		}
	}
}

var keyInSession = credentials.Reference{Provider: "cloud", Name: "key", Binding: credentials.Binding{Store: credentials.StoreSession}}

func TestBindKeepsModeAndLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither modes nor unprivileged links")
	}
	path := configFile(t, fileText(t, "testdata/config.yaml"))
	link := filepath.Join(t.TempDir(), "link.yaml")
	if err := errors.Join(os.Chmod(path, 0o640), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	if _, err := remote.Bind(t.Context(), link, keyInSession); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sampleWith(t, "{ store: os_keychain, slot: cloud/key }  #", "{store: session} #"), fileText(t, path)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o640 {
		t.Errorf("mode: %v, %v", info, err)
	}
}

func TestBindRefusesAndChangesNothing(t *testing.T) {
	sample := fileText(t, "testdata/config.yaml")
	moved, unknown, badSlot := keyInSession, keyInSession, keyInSession
	moved.Origin, unknown.Name, badSlot.Binding.Slot = "https://old.example.test", "hunter2", "hunter2!"
	for want, c := range map[string]struct {
		text string
		ref  credentials.Reference
	}{
		"has changed":    {sample, moved},
		"no credential":  {sample, unknown},
		"slot: must be":  {sample, badSlot},
		"unknown key":    {sampleWith(t, "limits:", "limit:"), keyInSession},
		"a YAML anchor":  {sampleWith(t, "credential_bindings:", "credential_bindings: &shared") + "copy: *shared\n", keyInSession},
		"over 1024 KiB,": {sampleWith(t, "key: { store: os_keychain, slot: cloud/key }", "#"+strings.Repeat(" ", remote.MaxConfigBytes-len(sample)+40)), keyInSession},
	} {
		path := configFile(t, c.text)
		_, err := remote.Bind(t.Context(), path, c.ref)
		if !errors.Is(err, remote.ErrConfigInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || fileText(t, path) != c.text {
			t.Errorf("got %v, want %q and the same file", err, want)
		}
	}
}

func TestImportKeepsJSONAsJSON(t *testing.T) {
	path := configFile(t, `{"zoom": 1.50, "recent": ["10", null, true], "browser": {"quality": 3}}`)
	profile := remote.Config{Providers: map[string]remote.Provider{"7": {Endpoint: "https://hub.example.test", Limits: remote.Limits{MaxSessions: 2}}}}
	if _, _, err := remote.ImportProfile(t.Context(), path, profile); err != nil {
		t.Fatal(err)
	}
	const want = `{"zoom":1.50,"recent":["10",null,true],"browser":{"quality":3,"remote":{"providers":{"7":{"endpoint":"https://hub.example.test","limits":{"max_sessions":2}}}}}}`
	if got := strings.Join(strings.Fields(fileText(t, path)), ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestConcurrentImportsLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.yaml")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			profile := remote.Config{Providers: map[string]remote.Provider{fmt.Sprint(i): {Endpoint: "https://hub.example.test"}}}
			if _, _, err := remote.ImportProfile(t.Context(), path, profile); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if config, err := remote.Load(path); err != nil || len(config.Providers) != 8 {
		t.Errorf("got %v, %v", config, err)
	}
}

func generatedConfig() *rapid.Generator[remote.Config] {
	awkward := rapid.SampledFrom([]string{"no", "null", "17.10", "010", "1e3", "true", "-", "---", "..."})
	name := rapid.OneOf(awkward, rapid.StringMatching(`[A-Za-z0-9._-]{1,8}`))
	text := rapid.OneOf(awkward, rapid.StringMatching(`[!-~]([ -~]{0,8}[!-~])?`))
	scalar := rapid.OneOf(rapid.String().AsAny(), rapid.StringOf(rapid.RuneFrom([]rune("a #\n\t\u2028"))).AsAny(), text.AsAny(), rapid.Int().AsAny(), rapid.Float64Range(-1e9, 1e9).AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil))
	value := rapid.OneOf(scalar, rapid.SliceOfN(scalar, 0, 2).AsAny(), rapid.MapOfN(rapid.OneOf(awkward, rapid.Just("<<")), scalar, 0, 2).AsAny())
	pattern := text.Filter(func(s string) bool {
		_, err := regexp.Compile(s)
		return err == nil
	})
	target := rapid.Custom(func(t *rapid.T) remote.Target {
		return remote.Target{
			Provider: "cloud", BrowserName: text.Draw(t, "browser"), PlatformName: text.Draw(t, "platform"),
			Device:               remote.Device{Model: pattern.Draw(t, "model"), OSVersion: pattern.Draw(t, "version")},
			Orientation:          rapid.SampledFrom([]remote.Orientation{"", remote.Portrait}).Draw(t, "orientation"),
			CapabilityExtensions: rapid.MapOfN(rapid.StringMatching(`v:[a-c]`), value, 0, 3).Draw(t, "extensions"),
		}
	})
	return rapid.Custom(func(t *rapid.T) remote.Config {
		config := sampleConfig()
		cloud := config.Providers["cloud"]
		cloud.Limits = remote.Limits{MaxSessions: rapid.IntRange(0, 1000).Draw(t, "sessions")}
		config.Providers["cloud"] = cloud
		config.Targets = rapid.MapOfN(name, target, 0, 2).Draw(t, "targets")
		config.Targets["phone"] = target.Draw(t, "phone")
		return config
	})
}

func TestExportThenImportIsTheIdentityApartFromBindings(t *testing.T) {
	testenv.Seed(t)
	sample, path := fileText(t, "testdata/config.yaml"), configFile(t, "")
	rapid.Check(t, func(t *rapid.T) {
		config := generatedConfig().Draw(t, "config")
		exported, err := remote.ExportProfile(config)
		if err != nil {
			t.Fatal(err)
		}
		profile, err := remote.ReadProfile(bytes.NewReader(exported))
		if err != nil {
			t.Fatalf("%v\n%s", err, exported)
		}
		// A new machine gets no bindings; one that has them keeps them.
		for start, want := range map[string]remote.Config{"": withoutBindings(config), sample: config.WithDefaults()} {
			errWrite := os.WriteFile(path, []byte(start), 0o600)
			_, _, errImport := remote.ImportProfile(t.Context(), path, profile)
			got, errLoad := remote.Load(path)
			wantJSON, _ := json.Marshal(want)
			gotJSON, _ := json.Marshal(got.WithDefaults())
			if err := errors.Join(errWrite, errImport, errLoad); err != nil || !bytes.Equal(gotJSON, wantJSON) {
				t.Fatalf("%v\n got %s\nwant %s\n%s", err, gotJSON, wantJSON, exported)
			}
		}
	})
}

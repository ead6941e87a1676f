package remote_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/browserstack"
)

func sampleConfig() remote.Config {
	return remote.Config{
		Providers: map[string]remote.Provider{
			"cloud": {
				Endpoint:       "https://hub.example.test/wd/hub/",
				Authentication: remote.Authentication{Kind: remote.AuthBasic, UsernameRef: "user", PasswordRef: "key"},
				CredentialBindings: map[string]credentials.Binding{
					"user": {Store: credentials.StoreEnvironment, Slot: "CLOUD_USER"},
					"key":  {Store: credentials.StoreKeychain, Slot: "cloud/key"},
				},
				Limits: remote.Limits{MaxSessions: 2},
			},
			"lab": {
				Endpoint:       "http://localhost:4723",
				TrustedDevices: map[string]remote.Device{"00008030-001A": {Kind: remote.DevicePhysical, Model: "iPhone 11", OSVersion: "16.0"}},
			},
		},
		Targets: map[string]remote.Target{"phone": {
			Provider: "cloud", BrowserName: "safari", PlatformName: "iOS", Orientation: remote.Landscape,
			Device: remote.Device{Model: "iPhone 16", OSVersion: "17.10"},
			CapabilityExtensions: map[string]any{
				"appium:automationName": "XCUITest",
				"vendor:options":        map[string]any{"video": true, "retries": 2, "scale": 1.5, "tags": []any{"a", "7"}},
			},
		}},
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sampleWith returns the sample file with one piece of text replaced.
func sampleWith(t *testing.T, old, replacement string) string {
	t.Helper()
	text := fileText(t, "testdata/config.yaml")
	if !strings.Contains(text, old) {
		t.Fatalf("the sample has no %q", old)
	}
	return strings.Replace(text, old, replacement, 1)
}

func problemsOf(t *testing.T, err error) []remote.Problem {
	t.Helper()
	invalid, ok := errors.AsType[*remote.ConfigError](err)
	if !ok || !errors.Is(err, remote.ErrConfigInvalid) {
		t.Fatalf("got %v, want a ConfigError", err)
	}
	return invalid.Problems
}

func TestParseReadsFilesAsPeopleSaveThem(t *testing.T) {
	clean := fileText(t, "testdata/config.yaml")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	asJSON, _ := yaml.Marshal(map[string]map[string]remote.Config{"browser": {"remote": sampleConfig()}})
	asJSON, _ = yaml.YAMLToJSON(asJSON)
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM":              "\ufeff" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           utf16,
		"JSON":             string(asJSON),
		"document markers": "---\n" + clean + "---\n",
		"quoted number":    sampleWith(t, "max_sessions: 2", `max_sessions: "2"`),
		"empty key":        sampleWith(t, "      lab:\n", "      lab:\n        limits:\n"),
		"alias":            "x: &v 17.10\n" + sampleWith(t, "os_version: 17.10", "os_version: *v"),
		"merge":            "x: &a {provider: lab, browser_name: safari}\ny: &b {browser_name: chrome}\n" + sampleWith(t, "browser_name: safari", "<<: [*a, *b]"),
	} {
		got, err := remote.Parse([]byte(text))
		if diff := cmp.Diff(sampleConfig(), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestParseKeepsTextAsTyped(t *testing.T) {
	for _, typed := range []string{"17.10", "16.0", "18", "no", "true", "010", "1e3", "0x1F", "2026-01-02", "1_000"} {
		config, err := remote.Parse([]byte(sampleWith(t, "17.10", typed)))
		if got := config.Targets["phone"].Device.OSVersion; err != nil || got != typed {
			t.Errorf("%s became %q, %v", typed, got, err)
		}
	}
}

func TestParseWithoutTheSection(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "version: 11\n", "browser:\n", "browser:\n  remote:\n", "remote: {host: a}\ntargets: [x86]\n"} {
		if config, err := remote.Parse([]byte(text)); err != nil || len(config.Providers)+len(config.Targets) > 0 {
			t.Errorf("%q: %v, %v", text, config, err)
		}
	}
}

func TestParseRefusesABrowserKeyThatCannotHoldTheSection(t *testing.T) {
	for _, text := range []string{"browser:\n  - remote: {}\n", "browser: firefox\n"} {
		if _, err := remote.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "line 1: browser: must be a mapping") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// brokenSamples each break one rule. None of their messages may repeat hunter2.
var brokenSamples = []struct {
	old, replacement string
	want             string
	beyondSchema     bool
}{
	{"https://hub.", "https://ada:hunter2@hub.", "line 16: browser.remote.providers.cloud.endpoint: must not hold a user name", false},
	{"/wd/hub/", "/wd/hub?key=hunter2", "endpoint: must not have a query", false},
	{"/wd/hub/", "/wd/hub#hunter2", "endpoint: must not have a query or a fragment", false},
	{"https://hub.", "http://hub.", "endpoint: must be https", false},
	{"https://hub.example.test/wd/hub/", "hunter2", "endpoint: must be a URL", false},
	{"https://hub.example.test/wd/hub/", "${HUB}", "variables are not expanded", false},
	{"endpoint: http://localhost:4723", "adapter: webdriver", "line 27: browser.remote.providers.lab.endpoint: is required", false},
	{"      lab:\n", "      lab:\n        api_endpoint: http://api.example.test\n", "api_endpoint: must be https", false},
	{"      lab:\n", "      lab:\n        adapter: BrowserStak\n", "did you mean browserstack?", true},
	{"      lab:\n", "      lab:\n        options: {a: b}\n", "takes no options", true},
	{"      lab:\n", "      lab:\n        access_key: hunter2\n", "a credential never goes in this file", false},
	{"      lab:\n", "      lab:\n        tunnel: managed\n", "tunnel: must be a mapping", false},
	{"      lab:\n", "      lab:\n        tunnel: {kind: Managed}\n", "did you mean managed?", false},
	{"      lab:\n", "      lab:\n        tunnel: {program: sc}\n", "tunnel.kind: is required", false},
	{"      lab:\n", "      lab:\n        tunnel: {kind: managed}\n", "the webdriver adapter has no tunnel program", true},
	{"      lab:\n", "      lab:\n        tunnel: {kind: lan}\n", "tunnel.address: must be this machine's IP address", false},
	{"      lab:\n", "      lab:\n        tunnel: {kind: lan, address: 192.168.1.20:8899}\n", "without a port", false},
	{"      lab:\n", "      lab:\n        tunnel: {kind: lan, address: laptop}\n", "IP address", false},
	{"      lab:\n", "      lab:\n        tunnel: {kind: lan, address: 0.0.0.0}\n", "one private or loopback address", true},
	{"      lab:\n", "      lab:\n        tunnel: {kind: lan, address: 203.0.113.7}\n", "one private or loopback address", true},
	{"      lab:\n", "      lab:\n        tunnel: {kind: lan, address: 10.0.0.2, program: sc}\n", "program: belongs to kind managed", false},
	{"      lab:\n", "      lab:\n        adapter: browserstack\n        tunnel: {kind: managed, address: 10.0.0.2}\n", "address: belongs to kind lan", false},
	{"      lab:\n", "      lab:\n        adapter: browserstack\n        tunnel: {kind: managed, program: bin/sc}\n", "must be an absolute path", false},
	{"      lab:\n", "      lab:\n        adapter: browserstack\n        tunnel: {kind: managed, program: sc --key hunter2}\n", "without arguments", false},
	{"      lab:\n", "      lab:\n        adapter: browserstack\n        tunnel: {kind: managed, program: ~/sc}\n", "~ are not expanded", false},
	{"      lab:\n", "      lab:\n        adapter: browserstack\n        tunnel: {kind: managed, program: \"C:\\tools\\new.exe\"}\n", "single quotes", true},
	{"      lab:\n", "      my lab:\n", "providers.my lab: a name is 1 to 64", false},
	{"      lab:\n", "      https://ada:hunter2@hub:\n", "providers.(key): a name is", false},
	{"kind: basic", "kind: Basic", "did you mean basic?", false},
	{"kind: basic", "kind: hunter2", "use one of: none, basic, bearer", false},
	{"kind: basic", "kind: basic\n          token_ref: t", "token_ref: belongs to kind bearer, but the kind is basic", false},
	{"          password_ref: key\n", "", "password_ref: is required with kind basic", false},
	{"password_ref: key", "password_ref: hunter2/+=", "not its value", false},
	{"password_ref: key", "password_ref: *hunter2", "names no anchor", true},
	{"password_ref: key", "password_ref: !hunter2", "tags are not supported", true},
	{"slot: CLOUD_USER", "slot: $hunter2", "slot: must name a variable", false},
	{"slot: CLOUD_USER", "slot: U, slot:hunter2", "user.(key): unknown key; put a space after the colon", false},
	{", slot: cloud/key", "", "key.slot: must be 1 to 128", false},
	{"store: os_keychain", "store: keychain", "did you mean os_keychain?", false},
	{"store: os_keychain, ", "", "store: is required", false},
	{"environment, slot: CLOUD_USER", "os_keychain, slot: cloud/key", "is also the slot of", true},
	{"max_sessions: 2", "maxSessions: 2", "line 25: browser.remote.providers.cloud.limits.maxSessions: unknown key; did you mean max_sessions?", false},
	{"max_sessions: 2", "max_sessions: 0", "0 is not a limit", false},
	{"max_sessions: 2", "max_sessions: -1", "at least 1", false},
	{"max_sessions: 2", "max_sessions: 1001", "at most 1000", false},
	{"max_sessions: 2", "max_sessions: 2.5", "whole number", false},
	{"max_sessions: 2", "max_sessions: 99999999999999999999", "whole number", false},
	{"max_sessions: 2", "idle_release_seconds: 3m", "without a unit", false},
	{"max_sessions: 2", "idle_release_seconds: 29", "at least 30", false},
	{"max_sessions: 2", "idle_release_seconds: 3601", "at most 3600", false},
	{"max_sessions: 2", "allocation_timeout_seconds: 9", "at least 10", false},
	{"max_sessions: 2", "allocation_timeout_seconds: 601", "at most 600", false},
	{"max_sessions: 2", "max_session_seconds: 59", "at least 60", false},
	{"max_sessions: 2", "max_session_seconds: 14401", "at most 14400", false},
	{"max_sessions: 2", "- max_sessions: 2", "limits: must be a mapping", false},
	{"max_sessions: 2", "max_sessions: 2\n          max_sessions: 3", "line 26: browser.remote.providers.cloud.limits.max_sessions: appears twice", true},
	{"{ kind: physical, ", "{ ", "must say what the device is", false},
	{"provider: cloud", "provider: clod", "did you mean cloud?", true},
	{"        browser_name: safari\n", "", "browser_name: is required", false},
	{"browser_name: safari", "browser_name: [safari]", "must be a single value", false},
	{"browser_name: safari", `browser_name: "safari "`, "without outer spaces", false},
	{"browser_name: safari", "browser_name: " + strings.Repeat("s", 65), "at most 64 characters", false},
	{"17.10", "“17”", "curly quotes", false},
	{"model: iPhone 16", "kind: real", "use one of: physical, emulated, any", false},
	{"max_sessions: 2", "allocationTimeoutSeconds: 20", "did you mean allocation_timeout_seconds?", false},
	{"model: iPhone 16", "mdoel: iPhone 16", "did you mean model?", false},
	{"model: iPhone 16", `model: "^(?!iPhone 11).*"`, "device.model: is not a regular expression", true},
	{"17.10", `"*"`, "device.os_version: is not a regular expression", true},
	{"video: true", "video: !!bool yes", "write true or false", true},
	{"landscape", "LANDSCAPE", "did you mean landscape?", false},
	{"appium:automationName", "automationName", "must be vendor:name", false},
	{"appium:automationName", "appium:Device_Name", "capability_extensions.appium:Device_Name: is derived from", true},
	{"appium:automationName: XCUITest", "vendor:user: hunter2", "would carry a credential", true},
	{"video: true", "accessKey: hunter2", "vendor:options.accessKey: would carry a credential", true},
	{"video: true", "deep: [{my-API.key: hunter2}]", "would carry a credential", true},
	{"video: true", "realMobile: true", "is derived from", true},
	{"video: true", "deviceOrientation: portrait", "is derived from", true},
	{"scale: 1.5", "appiumVersion: 2.10", "put it in quotes", true},
	{"scale: 1.5", "scale: .inf", "put it in quotes", true},
	{"  remote:", "  remotes:", "browser.remotes: is ignored here", true},
	{"browser:", "Browser:", "Browser: is ignored here", true},
	{"    targets:", "  targets:", "browser.targets: is ignored here", true},
	{"    targets:", "targets: {a: {browser_name: b}}\nrest:\n  more:", "targets: is ignored here", true},
	{"notes:", "browser:\n  quality: 1\nnotes:", "browser: appears twice", true},
	{"notes:", "---\nnotes:", "a second YAML document", true},
	{"        provider: cloud", "\tprovider: cloud", "line 34: indented with a tab", true},
	{"version: 11", "version:\u00a011", "line 2: a no-break space follows the colon", true},
	{"provider: cloud", "provider:\u00a0cloud", "line 34: a no-break space follows the colon", true},
	{"# Settings", "```yaml\n#", "line 1: a Markdown code fence", true},
	{"iPhone 16,", `"hunter2,`, "not valid YAML", true},
	{"Desk", "B\xfcro", "save it as UTF-8", true},
}

func TestParseNamesTheBrokenRule(t *testing.T) {
	for _, c := range brokenSamples {
		t.Run(c.replacement, func(t *testing.T) {
			_, err := remote.Parse([]byte(sampleWith(t, c.old, c.replacement)), browserstack.New())
			if problems := problemsOf(t, err); len(problems) != 1 || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v\nwant one problem with %q", err, c.want)
			}
			if strings.Contains(fmt.Sprintf("%v %#v", err, err), "hunter2") {
				t.Errorf("the secret is in %v", err)
			}
		})
	}
}

func TestParseReportsAllProblemsInLineOrder(t *testing.T) {
	text := strings.NewReplacer("https://", "ftp://", "max_sessions", "max_session", "landscape", "up").Replace(fileText(t, "testdata/config.yaml"))
	_, err := remote.Parse([]byte(text))
	var got []string
	for _, problem := range problemsOf(t, err) {
		got = append(got, fmt.Sprint(problem.Line, " ", strings.TrimPrefix(problem.Path, "browser.remote.")))
	}
	want := []string{"16 providers.cloud.endpoint", "25 providers.cloud.limits.max_session", "38 targets.phone.orientation"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMaxSessionsIsUncheckedWhereTheProviderQueues(t *testing.T) {
	for _, count := range []string{"0", "5000"} {
		text := sampleWith(t, "max_sessions: 2", "max_sessions: "+count+"\n        adapter: browserstack")
		if _, err := remote.Parse([]byte(text), browserstack.New()); err != nil {
			t.Error(err)
		}
	}
}

func TestParseRefusesWhatIsTooLarge(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		strings.Repeat("#", remote.MaxConfigBytes+1): "the limit is 1024 KiB",
		bomb:                   "aliases expanded",
		"a: &a [*a]":           "aliases expanded",
		"browser: &a {<<: *a}": "aliases expanded",
		"a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100): "levels deep",
	} {
		if _, err := remote.Parse([]byte(text)); !strings.Contains(problemsOf(t, err)[0].Message, want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
	_, err := remote.Parse(manyTargets(500, "nobody"))
	if got := len(problemsOf(t, err)); got != 100 {
		t.Errorf("got %d problems, want the first 100", got)
	}
}

func manyTargets(count int, provider string) []byte {
	text := []byte("browser:\n  remote:\n    providers:\n      cloud: {endpoint: 'https://hub.example.test'}\n    targets:\n")
	for i := range count {
		text = fmt.Appendf(text, "      phone%d:\n        provider: %s\n        browser_name: safari\n        platform_name: iOS\n", i, provider)
	}
	return text
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{10, 1000, 10000} {
		for _, provider := range []string{"cloud", "nobody"} {
			text := manyTargets(count, provider)
			b.Run(fmt.Sprint(count, "-targets-at-", provider), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := remote.Parse(text); (err == nil) != (provider == "cloud") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestLoadNamesTheFile(t *testing.T) {
	_, err := remote.Load("testdata/absent.yaml")
	if !errors.Is(err, fs.ErrNotExist) || !errors.Is(err, remote.ErrConfigInvalid) {
		t.Errorf("absent file: %v", err)
	}
	_, err = remote.Load("testdata/profile-v1.yaml")
	if problemsOf(t, err); !strings.HasPrefix(err.Error(), "testdata/profile-v1.yaml: line 1") || !strings.Contains(err.Error(), "--import-remote-profile") {
		t.Errorf("a profile as the configuration: %v", err)
	}
}

func TestValidateSeesIntoGoValues(t *testing.T) {
	config := sampleConfig()
	if err := config.Validate(); err != nil {
		t.Fatal(err)
	}
	config.Targets["phone"].CapabilityExtensions["vendor:login"] = struct{ AccessKey string }{"hunter2"}
	config.Targets["phone"].CapabilityExtensions["vendor:wait"] = make(chan int)
	problems := problemsOf(t, config.Validate())
	if len(problems) != 2 || problems[0].Path != "targets.phone.capability_extensions.vendor:login.AccessKey" {
		t.Errorf("got %v", problems)
	}
}

func TestWithDefaults(t *testing.T) {
	config := sampleConfig()
	full := config.WithDefaults()
	cloud, lab, phone := full.Providers["cloud"], full.Providers["lab"], full.Targets["phone"]
	if cloud.Adapter != "webdriver" || cloud.Endpoint != "https://hub.example.test/wd/hub" || lab.Authentication.Kind != remote.AuthNone || phone.Device.Kind != remote.DevicePhysical {
		t.Errorf("got %+v", full)
	}
	var zero remote.Limits
	if lab.Limits.MaxSessions != 1 || zero.AllocationTimeout() != 2*time.Minute || zero.IdleRelease() != 3*time.Minute || zero.MaxSession() != 30*time.Minute {
		t.Errorf("got %+v", lab.Limits)
	}
	if cloud.LocalGrid() || !lab.LocalGrid() {
		t.Error("only lab is a local grid")
	}
	clear(cloud.CredentialBindings)
	clear(phone.CapabilityExtensions["vendor:options"].(map[string]any))
	if diff := cmp.Diff(sampleConfig(), config); diff != "" {
		t.Errorf("the copy shares a map:\n%s", diff)
	}
}

func TestUnknownNamesGetSuggestions(t *testing.T) {
	if _, err := sampleConfig().Target("phon"); !errors.Is(err, remote.ErrTargetUnknown) || !strings.Contains(err.Error(), "did you mean phone?") {
		t.Error(err)
	}
	if _, err := sampleConfig().Provider("other"); !errors.Is(err, remote.ErrProviderUnknown) || !strings.Contains(err.Error(), "cloud, lab") {
		t.Error(err)
	}
}

func TestParseNeverPanics(t *testing.T) {
	testenv.Seed(t)
	sample := fileText(t, "testdata/config.yaml")
	pieces := rapid.SampledFrom([]string{"", "\n", "  ", ": ", "- ", "? ", "&a ", "*a", "<<: ", "[", "]", "{}", "~", "0", "!!map ", "!!int ", "!!null ", "|\n", "---\n", "'", "\x00", "é", "limits: {max_sessions: 0}"})
	rapid.Check(t, func(t *rapid.T) {
		text := sample
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			start := rapid.IntRange(0, len(text)).Draw(t, "start")
			end := min(len(text), start+rapid.IntRange(0, 20).Draw(t, "length"))
			text = text[:start] + pieces.Draw(t, "piece") + text[end:]
		}
		config, err := remote.Parse([]byte(text))
		if err != nil && !errors.Is(err, remote.ErrConfigInvalid) || config.Validate() != nil {
			t.Fatalf("Parse: %v; Validate: %v", err, config.Validate())
		}
	})
}

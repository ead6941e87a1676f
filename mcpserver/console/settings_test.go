package console_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const accessKey = "k3y-that-must-stay-hidden"

func cloudProfile(address string) string {
	return fmt.Sprintf(`horizon_remote_browser_profile: 1
remote:
  providers:
    cloud:
      adapter: browserstack
      endpoint: %[1]s/wd/hub
      api_endpoint: %[1]s
      authentication: {kind: basic, username_ref: user, password_ref: key}
  targets:
    ios_phone: {provider: cloud, browser_name: safari, platform_name: iOS, device: {model: iPhone 16, os_version: "18"}}
`, address)
}

func (r *rig) profilePath() string {
	return filepath.Join(filepath.Dir(r.configPath), "remote-browser-profile.yaml")
}

func (p person) imports(profile string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), "team.yaml")
	check(p.t, os.WriteFile(path, []byte(profile), 0o600))
	input, err := p.driver.Find(p.t.Context(), webdriver.ByCSS("#profile-file"))
	check(p.t, err)
	check(p.t, input.SendKeys(p.t.Context(), path))
}

func TestAPersonSetsUpAProvider(t *testing.T) {
	t.Parallel()
	cloud := providersim.BrowserStack(providersim.Options{Hub: webdrivertest.Options{PlainHTTP: true, Username: "ada", Password: accessKey}})
	t.Cleanup(cloud.Close)
	const original = "# my notes\ntheme: dark\n"
	r := newRig(t, original, nil)
	you := r.person(browsertest.Chromium)
	// The page's timers of 30 seconds run when the test says so.
	evaluate[bool](t, you.Page, `(later => !(window.due = [], window.setTimeout = (run, delay) => later(delay == 30000 ? (due.push(run), () => {}) : run, delay)))(setTimeout)`)
	you.clicks("link", "Remote browsers")
	you.sees("#providers", "No provider is configured")
	you.looks("no-providers")

	you.imports("browser: {}\n")
	you.sees("#import-preview", "portable profile")
	you.clicks("button", "Import")
	you.sees("#import-preview", "put a profile there")
	check(t, os.WriteFile(r.profilePath(), []byte(cloudProfile(cloud.URL)), 0o600))
	you.clicks("button", "Import")
	you.sees("#import-preview", "ios_phone", cloud.URL+"/wd/hub")
	you.looks("import")
	if r.config() != original {
		t.Fatalf("the preview wrote:\n%s", r.config())
	}
	you.clicks("button", "Save")
	you.sees("#providers", "iPhone 16", "Missing", "Shown once the credentials are ready")

	you.enters("Value for user of cloud", "ada")
	you.sees("#providers", "In memory until the host exits")
	check(t, you.Select(t.Context(), page.Name("Store for key of cloud"), "Keychain"))
	you.enters("Value for key of cloud", accessKey)
	you.sees("#providers", "In the keychain")
	you.sees(".figures > :nth-child(2) dd", "4")
	shown := evaluate[string](t, you.Page, `document.body.outerHTML + [...document.querySelectorAll("input")].map(input => input.value)`)
	exported := r.call("GET", "profile", "", "ios_phone")
	if strings.Contains(shown+exported+r.config()+r.call("GET", "providers/cloud/credentials", "")+r.call("GET", "providers", ""), accessKey) {
		t.Error("the credential can be read back")
	}
	if config := r.config(); !strings.Contains(config, "# my notes") || !strings.Contains(config, "os_keychain") || strings.Contains(exported, "os_keychain") {
		t.Errorf("the binding belongs in the configuration alone:\n%s\n%s", config, exported)
	}

	_, err := r.host.Manager().Open(t.Context(), session.Request{Target: "ios_phone", Owner: "checkout-agent"})
	check(t, err)
	eventually(t, "30 seconds pass", func() bool { return evaluate[int](t, you.Page, `due.splice(0).map(run => run()).length`) > 0 })
	you.sees(".figures > :nth-child(1) dd", "1")
	you.sees("#allocations", "checkout-agent")
	you.looks("settings")

	cloud.Intercept(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusServiceUnavailable) })
	you.clicks("button", "Refresh sessions of cloud")
	you.sees(".figures.stale > :nth-child(1) dd", "1")
	you.sees("#providers", "Stale")
	you.looks("stale")
	cloud.Intercept(nil)

	you.clicks("button", "Clear key of cloud")
	you.clicks("button", "Clear value")
	you.sees("#providers", "No value in the keychain", "Shown once the credentials are ready")

	you.clicks("button", "Export")
	you.clicks("button", "Replace")
	you.sees("#import-preview", "Wrote "+r.profilePath())
	if written, err := os.ReadFile(r.profilePath()); err != nil || !strings.HasSuffix(exported, " "+string(written)) {
		t.Errorf("the export is %v\n%s", err, written)
	}

	before := r.config()
	moved := cloudProfile("http://127.0.0.1:1")
	you.imports(moved)
	you.sees("#import-preview", "Conflict", "profile_conflict")
	you.sees("#import-preview button.primary:disabled")
	r.call("POST", "profile", moved, "profile_conflict")
	if r.config() != before {
		t.Errorf("a conflicting profile changed the configuration:\n%s", r.config())
	}
}

func TestAnExportReplacesOnlyAProfile(t *testing.T) {
	const notes = "key: " + accessKey
	r := newRig(t, "", nil)
	r.call("PUT", "profile/file", "", "204")
	r.call("GET", "profile/file", "", "200", "horizon_remote_browser_profile: 1")

	check(t, os.WriteFile(r.profilePath(), []byte(notes), 0o600))
	r.call("PUT", "profile/file", "", "is not a profile")
	if got := r.call("GET", "profile/file", "", "not a portable profile"); strings.Contains(got, accessKey) {
		t.Errorf("another file was shown: %s", got)
	}
	if left, err := os.ReadFile(r.profilePath()); err != nil || string(left) != notes {
		t.Errorf("the file holds %q, %v", left, err)
	}
}

func TestThePageCannotNameAProgram(t *testing.T) {
	r := newRig(t, "", nil)
	const profile = "horizon_remote_browser_profile: 1\nremote: {providers: {cloud: {adapter: browserstack, endpoint: 'https://hub.example.test', tunnel: {kind: managed%s}}}}\n"
	r.call("POST", "profile", fmt.Sprintf(profile, ", program: /bin/true"), "must not name a program")
	r.call("POST", "profile", fmt.Sprintf(profile, ""), "204")
	if saved := r.config(); !strings.Contains(saved, "managed") || strings.Contains(saved, "program") {
		t.Errorf("the configuration is:\n%s", saved)
	}
}

func TestAPersonReconcilesALostRelease(t *testing.T) {
	t.Parallel()
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	t.Cleanup(hub.Close)
	r := newRig(t, gridConfig(hub, browsertest.IOS), nil)
	device := r.open(panel.Request{Target: "ios_phone"})
	hub.Inject(webdrivertest.Fault{Command: "DELETE /session/*", NotRun: true, Drop: true, Times: -1})
	r.call("POST", "panels/"+device.ID()+"/close", "", "202")

	you := r.person(browsertest.Chromium)
	you.sees("#outcome", "release_unknown")
	you.clicks("link", "Check credentials and allocations")
	you.sees("#allocations .warn")
	you.sees("#providers", "does not report")
	check(t, you.Click(t.Context(), page.CSS("[id^=reconcile-]")))
	you.sees("#allocation-outcome .warn", "still running")
	you.looks("reconcile")

	hub.ClearFaults()
	// The manager goes on trying by itself, and may have been quicker.
	evaluate[bool](t, you.Page, `!document.querySelector("[id^=release-]")?.click()`)
	you.sees("#allocations", "Released")
	if live := hub.LiveSessions(); len(live) != 0 {
		t.Errorf("%d devices are still held", len(live))
	}
	r.call("POST", "allocations/nope/release", "", "allocation_not_found")
}

type lockedKeychain struct{ *credentials.Memory }

func (lockedKeychain) Set(context.Context, credentials.Key, credentials.Secret) error {
	return credentials.ErrLocked
}

func TestARefusedCredentialChangesNothing(t *testing.T) {
	const origin, route = "http://127.0.0.1:1", "providers/cloud/credentials/key"
	r := newRig(t, "", lockedKeychain{credentials.NewMemory()})
	r.call("POST", "profile", cloudProfile(origin), "204")
	entry := func(origin, store, value string) string {
		return fmt.Sprintf(`{"origin":%q,"store":%q,"value":%q}`, origin, store, value)
	}
	r.call("PUT", route, entry(origin, "session", "first"), "204")
	before := r.config()

	for body, want := range map[string]string{
		entry(origin, "os_keychain", accessKey):                      "credential_locked",
		entry(origin, "environment", accessKey):                      "invalid_request",
		entry("", "session", accessKey):                              "invalid_request",
		entry("http://127.0.0.1:2", "session", accessKey):            "has changed",
		entry(origin, "session", "  "):                               "credential_invalid",
		entry(origin, "session", accessKey+" "):                      "space at an end",
		entry(origin, "session", ""):                                 "credential_invalid",
		entry(origin, "session", strings.Repeat(accessKey, 1000)):    "credential_invalid",
		entry(origin, "session", strings.Repeat(accessKey, 100_000)): "over 128 KiB",
		accessKey: "invalid_request",
	} {
		if got := r.call("PUT", route, body, want); strings.Contains(got, accessKey) {
			t.Errorf("the refusal repeats the value: %.200s", got)
		}
	}
	r.call("PUT", "providers/other/credentials/key", entry(origin, "session", accessKey), "404")
	r.call("POST", "profile/preview", strings.Repeat("#\n", 200<<10), "256 KiB")

	manager := r.host.Manager()
	ref, err := manager.Config().Reference("cloud", "key")
	check(t, err)
	if value, err := manager.Stores().Resolve(t.Context(), ref); err != nil || value.Reveal() != "first" || r.config() != before {
		t.Errorf("the first value was lost: %v\n%s", err, r.config())
	}
}

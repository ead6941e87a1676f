package console_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// A watchedKeychain runs beforeSet, if there is one waiting, as each value arrives.
type watchedKeychain struct {
	*credentials.Memory
	beforeSet chan func()
}

func (k watchedKeychain) Set(ctx context.Context, key credentials.Key, secret credentials.Secret) error {
	select {
	case run := <-k.beforeSet:
		run()
	default:
	}
	return k.Memory.Set(ctx, key, secret)
}

func TestTheFileIsTheTruth(t *testing.T) {
	t.Parallel()
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true, Username: "ada", Password: accessKey})
	t.Cleanup(hub.Close)
	original := fmt.Sprintf(`browser:
  remote:
    providers:
      grid:
        endpoint: %s
        authentication: {kind: basic, username_ref: user, password_ref: key}
        credential_bindings:
          user: {store: environment, slot: CONSOLE_TEST_UNSET}
          key: {store: os_keychain, slot: my/own/slot}
        limits: {idle_release_seconds: 600}
    targets:
      phone: {provider: grid, browser_name: safari, platform_name: iOS, device: {kind: any}}
`, hub.URL)
	keychain := watchedKeychain{credentials.NewMemory(), make(chan func(), 1)}
	r := newRig(t, original, keychain)
	slot := func(name string) credentials.Key {
		return credentials.Key{Provider: "grid", Origin: remote.Provider{Endpoint: hub.URL}.Origin(), Slot: name}
	}
	inKeychain := func(name string) string {
		secret, _ := keychain.Get(t.Context(), slot(name)) // "" if it is missing
		return secret.Reveal()
	}
	create := func(target string) error {
		p, err := r.host.Create(agent, panel.Request{Target: target, AllowAdditional: true})
		check(t, err)
		if err = p.Ready(t.Context()); err == nil {
			check(t, p.StartClose(t.Context(), agent, nil).Wait())
		}
		return err
	}
	you := r.person(browsertest.Chromium)
	saves := func(name, store, value string) {
		t.Helper()
		check(t, you.Select(t.Context(), page.Name("Store for "+name+" of grid"), store))
		you.enters("Value for "+name+" of grid", value)
	}
	const userRow, keyRow = ".credential:nth-of-type(1)", ".credential:nth-of-type(2)"
	you.clicks("link", "Remote browsers")

	t.Log("Badges follow the stores, and values for this session change no file.")
	you.sees(keyRow, "Missing")
	check(t, keychain.Set(t.Context(), slot("my/own/slot"), credentials.NewSecret("an old key")))
	you.sees(keyRow, "Ready")
	saves("user", "This session", "ada ")
	you.sees(userRow, "space at an end", "Missing")
	saves("user", "This session", "ada")
	you.sees(userRow, "in place of the variable CONSOLE_TEST_UNSET")
	saves("key", "This session", accessKey)
	you.sees(keyRow, "in place of the keychain slot my/own/slot")
	check(t, create("phone"))
	you.clicks("button", "Clear key of grid")
	you.sees("#confirm", "my/own/slot stays")
	you.clicks("button", "Clear value")
	you.sees(keyRow+"[aria-busy=false]", "In the keychain slot my/own/slot")
	unlocked := make(chan struct{})
	keychain.beforeSet <- func() { <-unlocked }
	saves("key", "Keychain", accessKey)
	you.sees(keyRow+"[aria-busy=true]", "Saving…")
	close(unlocked)
	you.sees(keyRow + "[aria-busy=false]")
	if r.config() != original || inKeychain("my/own/slot") != accessKey {
		t.Errorf("the key is not in its own slot, or the file has changed:\n%s", r.config())
	}

	t.Log("A Save that fails has stored nothing, and a broken file says where.")
	keychain.beforeSet <- func() { r.writeConfig(strings.Replace(original, "limits", "limit", 1)) }
	saves("user", "Keychain", "ada")
	you.clicks("button", "Rebind")
	you.sees("#config-problems", "line 10", "did you mean limits")
	r.call("DELETE", "providers/grid/credentials/user", "", "line 10") // It waits for the Save.
	if err := create("phone"); !errors.Is(err, remote.ErrConfigInvalid) || inKeychain("remote-browser/grid/user") != "" {
		t.Errorf("an agent got %v, or the keychain kept the value", err)
	}
	you.looks("broken")
	r.writeConfig(strings.Replace(original, "  key: {", "  kye: {", 1))
	you.sees("#config-problems", "binds kye")

	t.Log("A hand edit reaches agents, the export and the preview.")
	edited := original + "      tablet: {provider: grid, browser_name: safari, platform_name: iOS, device: {kind: any}}\n"
	r.writeConfig(edited)
	check(t, create("tablet"))
	r.call("GET", "profile", "", "tablet")
	you.sees("#providers", "tablet")
	you.imports(fmt.Sprintf(`horizon_remote_browser_profile: 1
remote:
  providers:
    grid: {endpoint: %q, authentication: {kind: basic, username_ref: user, password_ref: key}}
  targets:
    tablet: {provider: grid, browser_name: chrome, platform_name: iOS, device: {kind: any}}
`, hub.URL))
	you.sees("#import-preview", "limits.idle_release_seconds from 600 to 180", `browser_name from "safari" to "chrome"`)
	you.looks("update")
	edited = strings.Replace(edited, "600", "900", 1)
	r.writeConfig(edited)
	check(t, you.Click(t.Context(), page.CSS("#import-preview .primary")))
	you.sees("#import-preview", "changed since the preview", "from 900 to 180")
	if r.config() != edited {
		t.Errorf("Save overwrote what the preview did not show:\n%s", r.config())
	}

	t.Log("A new endpoint gets no old value, and takes a new one.")
	r.writeConfig(strings.Replace(original, hub.URL, "http://127.0.0.1:1", 1))
	you.sees("#providers header", "http://127.0.0.1:1")
	you.sees(userRow, "Missing")
	saves("user", "This session", "ada")
	you.sees(userRow, "Ready")

	check(t, os.Remove(r.configPath))
	you.sees("#providers pre", "horizon-browser init browserstack --config '"+r.configPath+"'")
}

func TestAPersonForgetsAnAllocation(t *testing.T) {
	t.Parallel()
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	t.Cleanup(hub.Close)
	target := strings.Repeat("phone", 12)
	r := newRig(t, strings.Replace(gridConfig(hub, browsertest.IOS), "ios_phone", target, 1), nil)
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Drop: true})
	_, err := r.host.Create(agent, panel.Request{Target: target})
	check(t, err)

	you := r.person(browsertest.Chromium)
	you.clicks("link", "Remote browsers")
	check(t, you.Click(t.Context(), page.CSS("[id^=reconcile-]")))
	you.sees("#allocations", "forget the allocation", fmt.Sprint(time.Now().Year()))
	you.looks("forget")
	check(t, you.Click(t.Context(), page.CSS("[id^=forget-]")))
	you.clicks("button", "Forget allocation")
	you.sees("#allocations", "No device has been allocated")
	if left, err := r.host.Manager().Allocations(); err != nil || len(left) != 0 {
		t.Errorf("%v are left, %v", left, err)
	}
}

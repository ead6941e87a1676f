package cli

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/internal/dev/fixture"
	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const httpsConfig = `browser:
  remote:
    providers:
      cloud:
        endpoint: %s
        authentication: { kind: basic, username_ref: user, password_ref: key }
        credential_bindings:
          user: { store: environment, slot: CLOUD_USER }
          key: { store: environment, slot: CLOUD_KEY }
    targets:
      phone: { provider: cloud, browser_name: chrome, platform_name: linux, device: { kind: any } }
`

// The program trusts the hub by SSL_CERT_FILE, which Go reads on Linux.
func TestAPlanRunsThroughAnAuthenticatedHTTPSHub(t *testing.T) {
	const name, key = "canary-user", "canary key/1"
	hub := browsertest.Hub(t, browsertest.ChromiumPhone, webdrivertest.Options{Username: name, Password: key})
	shop := fixture.Start()
	defer shop.Close()
	u := newTestUser(t)
	u.write("cloud.yaml", fmt.Sprintf(httpsConfig, hub.URL))
	u.write("ca.pem", string(hub.CertificatePEM()))
	u.writePlan(`open navigate "url":"`+shop.URL+`/shop/"`, `add act "action":"click","name":"Add Desk lamp to cart"`)
	var shown string
	run := func(code int, says string, env ...string) {
		t.Helper()
		u.env = append(u.env, env...)
		stdout, stderr := u.run(code, "run", "plan.json", "--config", "cloud.yaml", "--target", "phone", "--verbose")
		if shown += stdout + stderr; !strings.Contains(stdout+stderr, says) {
			t.Errorf("%q is missing from:\n%s%s", says, stdout, stderr)
		}
	}
	run(1, "CLOUD_KEY", "CLOUD_USER="+name)
	run(1, "certificate", "CLOUD_KEY=wrong")
	run(1, "remote_authentication_failed", "SSL_CERT_FILE="+filepath.Join(u.dir, "ca.pem"))
	if n := len(hub.Sessions()); n != 0 {
		t.Errorf("bad input allocated %d devices", n)
	}
	run(0, `"ok": true`, "CLOUD_KEY="+key)

	basic := base64.StdEncoding.EncodeToString([]byte(name + ":" + key))
	hub.Inject(webdrivertest.Fault{Command: "POST /session/*/actions", Status: 502, Body: "Authorization: Basic " + basic + " " + url.QueryEscape(key)})
	run(1, "outcome_unknown")
	if clicks := hub.Count("POST /session/*/actions"); clicks != 2 || len(hub.Sessions()) != 2 || len(hub.LiveSessions()) != 0 {
		t.Errorf("two runs made %d clicks on %d devices, and left %d", clicks, len(hub.Sessions()), len(hub.LiveSessions()))
	}

	err := filepath.WalkDir(filepath.Join(u.dir, "root"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			shown += u.read(path)
		}
		return err
	})
	for _, secret := range []string{"canary", basic, hub.Sessions()[0].ID, hub.Sessions()[1].ID} {
		if err != nil || strings.Contains(shown, secret) {
			t.Errorf("%q is in an output or a file; %v", secret, err)
		}
	}
}

package webdriver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestAnEchoedCredentialIsMasked(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	const socket = "wss://hub.test/bidi?key=canary+p%40ss%2Fword"
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 200, Body: fmt.Sprintf(
		`{"value":{"sessionId":"s1","capabilities":{"browserName":"chrome","webSocketUrl":%q,"cloud:options":{"userName":%q,"keys":[%q],"video":true}}}}`,
		socket, username, password)})
	session := must(client.NewSession(t.Context(), nil))
	const want = "map[browserName:chrome cloud:options:map[keys:[<redacted>] userName:<redacted> video:true] webSocketUrl:wss://hub.test/bidi?key=<redacted>]"
	if got := fmt.Sprint(session.Capabilities()); got != want {
		t.Errorf("the capabilities are %s", got)
	}
	if printed := fmt.Sprintf("%+v", *session); session.WebSocketURL() != socket || strings.Contains(printed, "canary") {
		t.Errorf("the socket is %s, and the session prints as %s", session.WebSocketURL(), printed)
	}
}

func TestACutPasswordIsMaskedAndPartOfAUserNameIsNot(t *testing.T) {
	client, hub := connect(t, webdriver.Options{})
	hub.Inject(webdrivertest.Fault{Command: "POST /session", NotRun: true, Status: 401, Body: "bad key " + password[:14] + "... for the ry-user"})
	if _, err := client.NewSession(t.Context(), nil); !strings.Contains(fmt.Sprint(err), "bad key <redacted>... for the ry-user") {
		t.Errorf("got %v", err)
	}
}

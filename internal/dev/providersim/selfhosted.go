package providersim

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// UDID is that of the phone behind [SeleniumGrid] and [Appium]: a Pixel 9 on Android 16.
const UDID = "48091FDAQ0019X"

// grantPixel answers as UiAutomator2 does, which selects no device by its name.
func grantPixel(string) object {
	return object{"deviceName": UDID, "deviceUDID": UDID, "deviceModel": "Pixel 9", "deviceManufacturer": "Google", "platformVersion": "16"}
}

// Appium starts a simulator of an Appium 3 server that has session discovery on.
func Appium(opts Options) *Cloud {
	c := newCloud("webdriver", opts)
	c.granted = grantPixel
	c.api.HandleFunc("GET /appium/sessions", func(w http.ResponseWriter, _ *http.Request) {
		rows := []object{}
		for _, session := range c.Hub.LiveSessions() {
			rows = append(rows, object{"id": session.ID, "capabilities": session.Requested})
		}
		writeJSON(w, object{"value": rows})
	})
	return c.start()
}

// SeleniumGrid starts a simulator of a Selenium Grid 4 with one relay node up and one down.
func SeleniumGrid(opts Options) *Cloud {
	c := newCloud("seleniumgrid", opts)
	c.granted = grantPixel
	c.refuse = func(requested object) (int, string) {
		if !strings.EqualFold(text(requested, "platformName"), "android") {
			return 500, w3cError("session not created", "Could not start a new session. New session request timed out")
		}
		return 0, ""
	}
	c.api.HandleFunc("POST /graphql", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Query string }
		_ = json.NewDecoder(r.Body).Decode(&body) // a malformed query is an unknown one
		writeJSON(w, answerGraphQL(body.Query, c.Hub.LiveSessions()))
	})
	c.api.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		pixel := object{"stereotype": object{
			"platformName": "ANDROID", "browserName": "chrome", "appium:automationName": "UiAutomator2",
			"appium:deviceName": "Pixel 9", "appium:platformVersion": "16",
		}}
		writeJSON(w, object{"value": object{"ready": true, "nodes": []object{
			{"availability": "UP", "slots": []object{pixel, pixel, {"stereotype": object{"platformName": "ANDROID"}}}},
			{"availability": "DOWN", "slots": []object{{"stereotype": object{"platformName": "iOS", "browserName": "safari"}}}},
		}}})
	})
	return c.start()
}

func answerGraphQL(query string, live []webdrivertest.Session) object {
	switch {
	case strings.HasPrefix(query, "{grid{"):
		return object{"data": object{"grid": object{"maxSession": 2, "sessionCount": len(live), "sessionQueueSize": 0}}}
	case strings.HasPrefix(query, "{sessionsInfo{"):
		rows := []object{}
		for _, session := range live {
			capabilities, _ := json.Marshal(session.Requested) // it came from JSON
			rows = append(rows, object{"id": session.ID, "capabilities": string(capabilities)})
		}
		return object{"data": object{"sessionsInfo": object{"sessions": rows}}}
	}
	return object{"errors": []object{{"message": "Validation error"}}}
}

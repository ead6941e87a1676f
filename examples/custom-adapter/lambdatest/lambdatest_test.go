package lambdatest_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"testing"

	"github.com/horizon-browser/sdk/examples/custom-adapter/lambdatest"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/remote/adaptertest"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

func TestConformance(t *testing.T) {
	adaptertest.Run(t, adaptertest.Harness{
		Adapter:  lambdatest.Adapter{},
		Provider: newCloud,
		APIPath:  "/api/v1",
		Options:  map[string]string{"region": "eu"},
		Target: remote.Target{
			BrowserName: "chrome", PlatformName: "Android",
			Device: remote.Device{Kind: remote.DeviceAny, Model: "Pixel 9", OSVersion: "16"},
		},
		Hardware: remote.HardwareUnknown,
		Refusals: []adaptertest.Refusal{{Status: 500, Body: "401 Unauthorized !!", Want: remote.RefusalAuthentication}},
	})
}

type object = map[string]any

// cloud answers as LambdaTest's API specification says, for one build.
type cloud struct {
	hub   *webdrivertest.Hub
	mu    sync.Mutex
	marks map[string]string
}

func newCloud(t *testing.T) http.Handler {
	c := &cloud{hub: webdrivertest.NewHub(webdrivertest.Options{}), marks: map[string]string{}}
	t.Cleanup(c.hub.Close)
	mux := http.NewServeMux()
	mux.Handle("/wd/hub/", c.hub)
	for pattern, answer := range map[string]func(*http.Request) any{
		"/api/v1/sessions/{id}":          c.session,
		"PUT /api/v1/sessions/{id}/stop": c.stop,
		"GET /api/v1/sessions":           func(r *http.Request) any { return page(r, c.records()) },
		"GET /api/v1/builds": func(r *http.Request) any {
			return page(r, []object{{"build_id": 7, "name": c.records()[0]["build_name"]}})
		},
		"GET /api/v1/org/concurrency": func(*http.Request) any {
			return object{"data": object{"max_concurrency": 5, "running": len(c.hub.LiveSessions()), "queued": 0}}
		},
		"GET /api/v1/list": func(r *http.Request) any {
			return map[string][]object{"eu": {{"deviceName": "iPhone 16", "platformName": "ios", "platformVersion": "18"}}}[r.FormValue("region")]
		},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if reply := answer(r); reply == nil {
				http.NotFound(w, r)
			} else if err := json.NewEncoder(w).Encode(reply); err != nil {
				t.Error(err)
			}
		})
	}
	return mux
}

func (c *cloud) records() []object {
	var records []object
	for _, session := range c.hub.Sessions() {
		options := session.Requested["lt:options"].(object)
		record := object{
			"session_id": session.ID, "test_id": "T-" + session.ID, "name": options["name"], "build_name": options["build"],
			"device": options["deviceName"], "status_ind": cmp.Or(c.marks[session.ID], "running"), "video_url": c.hub.URL + "/video",
		}
		if !session.Live() {
			record["status_ind"], record["end_timestamp"] = cmp.Or(c.marks[session.ID], "completed"), "2026-01-02 03:05:05"
		}
		records = append(records, record)
	}
	return records
}

func (c *cloud) session(r *http.Request) any {
	var mark map[string]string
	if r.Method == http.MethodPatch && json.NewDecoder(r.Body).Decode(&mark) == nil {
		c.marks[r.PathValue("id")] = mark["status_ind"]
	}
	for _, record := range c.records() {
		if record["session_id"] == r.PathValue("id") {
			return object{"status": "success", "data": record}
		}
	}
	return nil
}

func (c *cloud) stop(r *http.Request) any {
	for _, record := range c.records() {
		if record["test_id"] == r.PathValue("id") {
			c.hub.Expire(record["session_id"].(string))
			return object{"status": "success"}
		}
	}
	return nil
}

// page gives one row at a time, since the default size is not documented.
func page(r *http.Request, rows []object) object {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	return object{
		"Meta": object{"result_set": object{"total": len(rows)}},
		"data": rows[min(offset, len(rows)):min(offset+1, len(rows))],
	}
}

package providersim

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// BrowserStack starts a simulator of BrowserStack Automate.
func BrowserStack(opts Options) *Cloud {
	b := browserStack{newCloud("browserstack", opts)}
	legacy := func(message string) (int, string) {
		return cmp.Or(opts.LegacyStatus, 500), fmt.Sprintf(`{"sessionId":"","status":13,"value":{"message":%q}}`, message)
	}
	b.refuse = func(requested object) (int, string) {
		if _, ok := b.phone(requested); !ok && b.option(requested, "deviceName") != "" {
			return legacy("Could not find device: " + b.option(requested, "deviceName"))
		}
		return 0, ""
	}
	b.deadSession = func(w http.ResponseWriter, _ *http.Request) {
		status, body := legacy("Session not started or terminated")
		http.Error(w, body, status)
	}
	b.api.HandleFunc("/automate/sessions/{file}", b.session)
	b.api.HandleFunc("GET /automate/sessions/{id}/logs", serveText("a log of commands"))
	b.api.HandleFunc("GET /automate/builds.json", b.builds)
	b.api.HandleFunc("GET /automate/builds/{id}/sessions.json", b.sessions)
	b.api.HandleFunc("GET /automate/plan.json", b.plan)
	b.api.HandleFunc("GET /automate/browsers.json", b.browsers)
	return b.start()
}

type browserStack struct{ *Cloud }

func (browserStack) option(requested object, key string) string {
	return text(requested, "bstack:options", key)
}

func (b browserStack) phone(requested object) (phone, bool) {
	return findPhone(b.option(requested, "deviceName"), b.option(requested, "osVersion"))
}

var notInLabels = regexp.MustCompile(`[^A-Za-z0-9 .:\-\[\]/@&'_]`)

func (b browserStack) label(session webdrivertest.Session, key string) string {
	return fmt.Sprintf("%.255s", notInLabels.ReplaceAllString(b.option(session.Requested, key), ""))
}

func (b browserStack) buildName(session webdrivertest.Session) string {
	return cmp.Or(strings.ReplaceAll(b.label(session, "buildName"), " ", ""), "Untitled Build")
}

func (b browserStack) row(session webdrivertest.Session) object {
	execution := "running"
	if session.Deleted {
		execution = "done"
	} else if session.Expired {
		execution = "timeout"
	}
	mark := b.Mark(session.ID)
	row := object{
		"hashed_id": session.ID, "name": b.label(session, "sessionName"), "build_name": b.buildName(session),
		"device": nil, "os_version": b.option(session.Requested, "osVersion"),
		"status": cmp.Or(mark.Status, execution), "browserstack_status": execution, "reason": mark.Reason,
		"browser_url": b.URL + "/dashboard/" + session.ID, "video_url": b.URL + "/video/" + session.ID + "?token=signed",
		"logs": b.URL + "/dashboard/" + session.ID + "/logs", "appium_logs_url": b.URL + "/turned-off", "har_logs_url": nil,
	}
	if p, ok := b.phone(session.Requested); ok {
		row["device"], row["os"], row["os_version"] = p.model, strings.ToLower(p.os), p.version
	}
	return object{"automation_session": row}
}

func (b browserStack) session(w http.ResponseWriter, r *http.Request) {
	session, ok := b.record(w, r.PathValue("file"), func(id string) string { return id + ".json" })
	if !ok {
		return
	}
	if r.Method == http.MethodPut {
		var mark Mark
		if json.NewDecoder(r.Body).Decode(&mark) != nil || mark.Status != "passed" && mark.Status != "failed" {
			http.Error(w, "bad status", http.StatusUnprocessableEntity)
			return
		}
		b.setMark(session.ID, mark)
	}
	writeJSON(w, b.row(session))
}

func (b browserStack) builds(w http.ResponseWriter, r *http.Request) {
	var rows []object
	listed := map[string]bool{}
	for _, session := range b.newestFirst() {
		name := b.buildName(session)
		wanted := strings.Contains(name, r.FormValue("name")) && (r.FormValue("status") != "running" || session.Live())
		if !listed[name] && (wanted || b.opts.IgnoreFilters) {
			listed[name] = true
			rows = append(rows, object{"automation_build": object{"hashed_id": hex.EncodeToString([]byte(name)), "name": name}})
		}
	}
	page, _ := b.page(r, rows, 0)
	writeJSON(w, page)
}

func (b browserStack) sessions(w http.ResponseWriter, r *http.Request) {
	var rows []object
	for _, session := range b.newestFirst() {
		if hex.EncodeToString([]byte(b.buildName(session))) == r.PathValue("id") {
			rows = append(rows, b.row(session))
		}
	}
	page, _ := b.page(r, rows, 0)
	writeJSON(w, page)
}

func (b browserStack) plan(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, object{
		"parallel_sessions_running": len(b.Hub.LiveSessions()), "queued_sessions": 0, "queued_sessions_max_allowed": 10,
		"parallel_sessions_max_allowed": 10, "team_parallel_sessions_max_allowed": 4,
	})
}

func (browserStack) browsers(w http.ResponseWriter, _ *http.Request) {
	rows := []object{{"os": "Windows", "os_version": "11", "browser": "firefox", "browser_version": "140.0", "device": nil, "real_mobile": nil}}
	for _, p := range phones {
		row := object{"os": "android", "os_version": p.version, "browser": "android", "browser_version": nil, "device": p.model, "real_mobile": true}
		if p.os == "iOS" {
			major, _, _ := strings.Cut(p.version, ".")
			row["os"], row["os_version"], row["browser"] = "ios", major, "iphone"
		}
		rows = append(rows, row)
	}
	writeJSON(w, rows)
}

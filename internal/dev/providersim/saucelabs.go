package providersim

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// SauceLabs starts a simulator of the real devices of Sauce Labs.
func SauceLabs(opts Options) *Cloud {
	s := sauceLabs{newCloud("saucelabs", opts)}
	s.refuse = func(requested object) (int, string) {
		if idle, _ := requested["appium:newCommandTimeout"].(float64); idle > 90 {
			return 400, w3cError("invalid argument", "newCommandTimeout must be at most 90")
		}
		if _, ok := s.phone(requested); !ok {
			return 500, w3cError("session not created", "There is no device that matches your criteria")
		}
		return 0, ""
	}
	s.granted = func(id string) object {
		return object{"testobject_test_report_api_url": s.URL + "/v1/rdc/jobs/" + jobID(id)}
	}
	s.api.HandleFunc("/v1/rdc/jobs/{id}", s.job)
	s.api.HandleFunc("PUT /v1/rdc/jobs/{id}/stop", s.stop)
	s.api.HandleFunc("GET /v1/rdc/jobs", s.jobs)
	s.api.HandleFunc("GET /v1/rdc/devices", s.devices)
	s.api.HandleFunc("GET /v1/rdc/concurrency", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, object{"organization": object{"current": len(s.Hub.LiveSessions()), "maximum": 4}})
	})
	s.api.HandleFunc("GET /rest/v1/public/tunnels/sauce-connect/download", s.tunnelDownload)
	return s.start()
}

type sauceLabs struct{ *Cloud }

func jobID(sessionID string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(sessionID))) }

func (sauceLabs) phone(requested object) (phone, bool) {
	return findPhone(text(requested, "appium:deviceName"), text(requested, "appium:platformVersion"))
}

// row is a job as the list has it: without the build and the session id.
func (s sauceLabs) row(session webdrivertest.Session) object {
	p, _ := s.phone(session.Requested)
	row := object{"id": jobID(session.ID), "name": text(session.Requested, "sauce:options", "name"), "device_name": p.model, "status": "complete"}
	if session.Live() {
		row["status"] = "in progress"
	}
	if mark := s.Mark(session.ID); mark.Status != "" && (!session.Live() || s.opts.MarkChangesStatus) {
		row["status"] = mark.Status
	}
	return row
}

func (s sauceLabs) job(w http.ResponseWriter, r *http.Request) {
	session, ok := s.record(w, r.PathValue("id"), jobID)
	if !ok {
		return
	}
	if r.Method == http.MethodPut {
		var body struct{ Passed *bool }
		if json.NewDecoder(r.Body).Decode(&body) != nil || body.Passed == nil {
			http.Error(w, "bad result", http.StatusBadRequest)
			return
		}
		s.setMark(session.ID, Mark{Status: map[bool]string{true: "passed", false: "failed"}[*body.Passed]})
	}
	p, _ := s.phone(session.Requested)
	job := merged(s.row(session), object{
		"appium_session_id": nil, "build": text(session.Requested, "sauce:options", "build"),
		"device_type": "real_device", "os": p.os, "os_version": p.version, "end_time": nil,
		"video_url": s.URL + "/video/" + jobID(session.ID), "crash_log_url": nil,
	})
	if !session.Live() {
		job["end_time"] = int64(1767000060000)
	}
	writeJSON(w, job)
}

func (s sauceLabs) stop(w http.ResponseWriter, r *http.Request) {
	if session, ok := s.record(w, r.PathValue("id"), jobID); ok && session.Live() {
		s.Hub.Expire(session.ID)
	} else if ok {
		http.Error(w, "the job has finished", http.StatusBadRequest)
	}
}

func (s sauceLabs) jobs(w http.ResponseWriter, r *http.Request) {
	var rows []object
	for _, session := range s.newestFirst() {
		rows = append(rows, s.row(session))
	}
	page, more := s.page(r, rows, 1)
	writeJSON(w, object{"entities": page, "metaData": object{"sortDirection": "DESCENDING", "moreAvailable": more}})
}

func (sauceLabs) devices(w http.ResponseWriter, _ *http.Request) {
	var rows []object
	for _, p := range phones {
		row := object{"id": p.id, "name": p.model, "os": strings.ToUpper(p.os), "osVersion": p.version}
		rows = append(rows, row, merged(row, object{"id": p.id + "_2"})) // two of each kind
	}
	writeJSON(w, rows)
}

// tunnelDownload names an archive that the simulator does not have.
func (s sauceLabs) tunnelDownload(w http.ResponseWriter, r *http.Request) {
	system, processor := r.FormValue("os"), r.FormValue("arch")
	if !slices.Contains([]string{"linux", "macos", "windows"}, system) || processor != "x86_64" && processor != "arm64" || r.FormValue("version") != "5" {
		http.Error(w, `{"message":"Not found"}`, http.StatusNotFound)
		return
	}
	writeJSON(w, object{"download": object{
		"url": s.URL + "/sauce-connect-5.5.4_" + system + "." + processor + ".tar.gz", "version": "5.5.4",
		"checksums": []object{{"algorithm": "sha256", "value": fmt.Sprintf("%x", sha256.Sum256(nil))}},
	}})
}

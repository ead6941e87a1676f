package session_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

// answerRecord makes BrowserStack's record of the session hold links, and serves the API's other paths with rest.
func answerRecord(r *rig, cloud *providersim.Cloud, links map[string]string, rest http.HandlerFunc) {
	links["hashed_id"], links["browserstack_status"] = r.hub.Sessions()[0].ID, "done"
	cloud.Intercept(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, ".json") {
			_ = json.NewEncoder(w).Encode(map[string]map[string]string{"automation_session": links})
		} else {
			rest(w, request)
		}
	})
}

func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func TestAnotherManagerFetchesARecording(t *testing.T) {
	forEach(t, deviceClouds, func(t *testing.T, r *rig, _ *providersim.Cloud) {
		s := r.open(r.manager(session.Limits{}))
		recording, err := s.Recording(t.Context())
		r.wantErr(err, nil)
		r.wantErr(s.Release(t.Context()), nil)
		dir := t.TempDir()
		paths, err := r.manager(session.Limits{}).FetchRecording(t.Context(), recording.ID, dir)
		if files := filesIn(t, dir); err != nil || files["video.mp4"] != "a video" || len(files) != len(paths) {
			t.Errorf("got %v and the files %v, %v", paths, files, err)
		}
	})
}

func TestOnlyTheAPIsOriginGetsTheCredential(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/sign-in":
			fmt.Fprint(w, "<html>Sign in</html>")
		case "/half":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		default:
			fmt.Fprintf(w, "%s, authorization %q", r.URL.RequestURI(), r.Header.Get("Authorization"))
		}
	}))
	defer storage.Close()
	r, cloud := cloudRig(t, providersim.BrowserStack, 1, providersim.Options{})
	m := r.manager(session.Limits{})
	recording, _ := r.open(m).Recording(t.Context())
	answerRecord(r, cloud, map[string]string{
		"video_url": storage.URL + "/video?signature=s3cr3t", "har_logs_url": cloud.URL + "/moved", "appium_logs_url": storage.URL + "/half?signature=s3cr3t",
		"selenium_logs_url": storage.URL + "/sign-in", "browser_console_logs_url": "file:///console.txt",
	}, func(w http.ResponseWriter, request *http.Request) { // the simulator has checked the credential
		http.Redirect(w, request, storage.URL+"/har", http.StatusFound)
	})
	dir := t.TempDir()
	_, err := m.FetchRecording(t.Context(), recording.ID, dir)
	want := map[string]string{"video.mp4": `/video?signature=s3cr3t, authorization ""`, "network_log.har": `/har, authorization ""`}
	if diff := cmp.Diff(want, filesIn(t, dir)); diff != "" {
		t.Error(diff)
	}
	for _, part := range []string{"appium_log.txt: the download broke off", "selenium_log.txt: the provider's link leads to a web page", "console_log.txt: the provider's link is not"} {
		if text := fmt.Sprint(err); !strings.Contains(text, part) || strings.Contains(text, "s3cr3t") {
			t.Errorf("error = %v, want %q and no link", err, part)
		}
	}
}

func TestNothingRecordedIsAnError(t *testing.T) {
	r, cloud := cloudRig(t, providersim.BrowserStack, 1, providersim.Options{})
	m := r.manager(session.Limits{})
	recording, _ := r.open(m).Recording(t.Context())
	answerRecord(r, cloud, map[string]string{"video_url": cloud.URL + "/off"}, http.NotFound)
	for _, id := range []string{recording.ID, "", "provider=cloud&adapter=saucelabs"} {
		_, err := m.FetchRecording(t.Context(), id, t.TempDir())
		r.wantErr(err, session.ErrNoRecording)
	}
	plain := newRig(t, 1)
	_, err := plain.open(plain.manager(session.Limits{})).Recording(t.Context())
	plain.wantErr(err, remote.ErrNoAPI)
}

func TestASignedDashboardLinkStaysOut(t *testing.T) {
	r, cloud := cloudRig(t, providersim.BrowserStack, 1, providersim.Options{})
	s := r.open(r.manager(session.Limits{}))
	for link, shown := range map[string]bool{
		"https://cloud.test/builds/1/sessions/2": true, "https://cloud.test/test?testID=AB-12&build=3": true,
		"https://cloud.test/sessions/2?auth_token=ab12": false, "https://cloud.test/test?testID=1&X-Amz-Signature=ab": false,
		"https://ada:key@cloud.test/": false, "https://cloud.test/#token": false, "http://cloud.test/": false, "javascript:alert(1)": false,
	} {
		answerRecord(r, cloud, map[string]string{"browser_url": link}, http.NotFound)
		if recording, err := s.Recording(t.Context()); err != nil || (recording.Dashboard == link) != shown {
			t.Errorf("%s: got %q, %v", link, recording.Dashboard, err)
		}
	}
}

func TestTheBuildDefaultsToTheCIsRun(t *testing.T) {
	for name, value := range map[string]string{"HORIZON_BROWSER_BUILD": "", "GITHUB_WORKFLOW": "phones", "GITHUB_REPOSITORY": "acme/shop", "GITHUB_RUN_NUMBER": "41"} {
		t.Setenv(name, value)
	}
	for _, test := range []struct{ variable, extension, asked, want string }{
		{want: "phones acme/shop 41"},
		{variable: "nightly", want: "nightly"},
		{variable: "nightly", extension: "the target's", want: "the target's"},
		{variable: "nightly", extension: "the target's", asked: "the caller's", want: "the caller's"},
	} {
		t.Setenv("HORIZON_BROWSER_BUILD", test.variable)
		r, _ := cloudRig(t, providersim.SauceLabs, 1, providersim.Options{})
		if target := r.options.Config.Targets["phone"]; test.extension != "" {
			target.CapabilityExtensions = map[string]any{"sauce:options": map[string]any{"build": test.extension}}
			r.options.Config.Targets["phone"] = target
		}
		_, err := r.manager(session.Limits{}).Open(t.Context(), session.Request{Target: "phone", Build: test.asked})
		r.wantErr(err, nil)
		if got := r.hub.Sessions()[0].Requested["sauce:options"].(map[string]any)["build"]; got != test.want {
			t.Errorf("%+v: the build is %q", test, got)
		}
	}
}

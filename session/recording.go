package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
	"github.com/horizon-browser/sdk/internal/privatefile"
	"github.com/horizon-browser/sdk/remote"
)

// ErrNoRecording means that a provider has no video and no log of a session.
var ErrNoRecording error = fault.Code("recording_missing")

// A Recording leads to what a provider kept of a session.
type Recording struct {
	// Dashboard is the session's page at the provider, for someone who is signed
	// in there. It is empty if there is none, or if the link itself would grant access.
	Dashboard string
	// ID is for [Manager.FetchRecording], in any process. It names the session
	// as the provider does, and is of no use without the account's credential.
	ID string
}

// Recording asks the provider's API once. It returns [remote.ErrNoAPI] if the
// provider records nothing. After any other error the ID is still good.
func (s *Session) Recording(ctx context.Context) (Recording, error) {
	artifacts, err := s.Artifacts(ctx)
	if errors.Is(err, remote.ErrNoAPI) {
		return Recording{}, err
	}
	r := s.lifecycle.snapshot()
	recording := Recording{ID: url.Values{"provider": {r.Provider}, "adapter": {r.Adapter}, "session": {r.SessionID}, "handle": {r.Handle}}.Encode()}
	for _, artifact := range artifacts {
		if artifact.Kind == "dashboard" && safeToShow(artifact.URL) {
			recording.Dashboard = artifact.URL
		}
	}
	return recording, err
}

// namingParameter matches the parts of a query that only say which session is meant, as in ?testID=7.
var namingParameter = regexp.MustCompile(`(?i)^(test|build|session|job)(_?id)?=[\w-]*$`)

// safeToShow takes any other query or fragment for a signature.
func safeToShow(link string) bool {
	u, err := url.Parse(link)
	if err != nil || u.User != nil || u.Fragment != "" || u.Scheme != "https" && (u.Scheme != "http" || !originhttp.IsLoopback(u)) {
		return false
	}
	for parameter := range strings.SplitSeq(u.RawQuery, "&") {
		if parameter != "" && !namingParameter.MatchString(parameter) {
			return false
		}
	}
	return true
}

// FetchRecording saves the video and the logs of a [Recording.ID] as private
// files in dir, and returns their paths. Those that were not recorded are left
// out, and one that fails does not stop the others. A video is complete only
// after the session's release.
//
// The provider is that of today's configuration, whose credential is sent only
// to the origin of its API.
func (m *Manager) FetchRecording(ctx context.Context, id, dir string) (paths []string, err error) {
	names, err := url.ParseQuery(id)
	if err != nil || names.Get("provider") == "" {
		return nil, fault.Errorf(ErrNoRecording, "that is not the id of a recording")
	}
	account, err := m.account(ctx, m.settings.Load(), names.Get("provider"))
	if err != nil {
		return nil, err
	}
	lister, ok := account.adapter.(remote.ArtifactLister)
	if !ok || account.provider.Adapter != names.Get("adapter") {
		return nil, fault.Errorf(ErrNoRecording, "provider %s now has another adapter than the one that ran the session", account.name)
	}
	artifacts, err := lister.Artifacts(ctx, account.api, remote.Allocation{SessionID: names.Get("session"), Handle: names.Get("handle")})
	if err != nil {
		return nil, err
	}
	for _, artifact := range artifacts {
		if artifact.Kind == "dashboard" {
			continue
		}
		path := filepath.Join(dir, fileNameOf(artifact))
		if saveErr := saveArtifact(ctx, account.api, artifact, path); saveErr == nil {
			paths = append(paths, path)
		} else if !wasNotRecorded(saveErr) {
			err = errors.Join(err, fmt.Errorf("cannot fetch %s: %w", filepath.Base(path), saveErr))
		}
	}
	if err == nil && len(paths) == 0 {
		err = fault.Errorf(ErrNoRecording, "provider %s has no video and no log of the session; they may be turned off, expired or not ready yet", account.name)
	}
	return paths, err
}

var unsafeInFileName = regexp.MustCompile(`\W+`)

func fileNameOf(artifact remote.Artifact) string {
	extensions := map[string]string{"video": ".mp4", "network_log": ".har"}
	return unsafeInFileName.ReplaceAllString(artifact.Kind, "_") + cmp.Or(extensions[artifact.Kind], ".txt")
}

// wasNotRecorded reports the answers of providers that link to a file even when it is turned off.
func wasNotRecorded(err error) bool {
	refused, ok := errors.AsType[*remote.APIError](err)
	return ok && (refused.Status == http.StatusNotFound || refused.Status == http.StatusForbidden)
}

// saveArtifact leaves no half of a file, and an earlier one whole if it fails.
func saveArtifact(ctx context.Context, api *remote.API, artifact remote.Artifact, path string) error {
	if err := privatefile.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".fetch-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(api.Download(ctx, artifact, file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

package adaptertest

import (
	"net/url"
	"strings"
	"testing"

	"github.com/horizon-browser/sdk/remote"
)

func (h Harness) testIdentify(t *testing.T) {
	a := h.serve(t, h.Provider(t))
	identity, err := remote.Identify(t.Context(), h.Adapter, a.api, a.allocate(t, a.request()))
	must(t, err)
	if identity.Hardware != a.Hardware {
		t.Errorf("hardware is %s, want %s", identity.Hardware, a.Hardware)
	}
	must(t, identity.Check(a.Target.Device))
}

func (h Harness) testStatus(t *testing.T) {
	reader := optional[remote.StatusReader](t, h.Adapter)
	a := h.serve(t, h.Provider(t))
	grant, other := a.allocate(t, a.request()), a.allocate(t, a.request())
	expect := func(when string, grant remote.Grant, want remote.Status) {
		t.Helper()
		if got, err := reader.Status(t.Context(), a.api, grant.Allocation); got != want || err != nil {
			t.Errorf("%s: status %q, error %v; want %q", when, got, err, want)
		}
	}
	expect("a new session", grant, remote.StatusRunning)
	if marker, ok := h.Adapter.(remote.Marker); ok {
		for _, passed := range []bool{true, false} {
			must(t, marker.Mark(t.Context(), a.api, grant.Allocation, passed, `a "reason"`))
			if got, _ := reader.Status(t.Context(), a.api, grant.Allocation); got == remote.StatusEnded {
				t.Error("marking a live session makes it look ended")
			}
		}
	}
	a.release(t, grant)
	expect("a released session", grant, remote.StatusEnded)
	expect("another session", other, remote.StatusRunning)
	for _, stranger := range []remote.Allocation{{}, {SessionID: "never/made?", Handle: "never/made?"}} {
		if got, _ := reader.Status(t.Context(), a.api, stranger); got != remote.StatusUnknown {
			t.Errorf("a session without a record has the status %q", got)
		}
	}
}

func (h Harness) testFind(t *testing.T) {
	finder := optional[remote.Finder](t, h.Adapter)
	id := strings.Repeat("7Q", 8)
	for label, names := range map[string][2]string{
		"plain":    {"checkout " + id, "nightly-42"},
		"no build": {"checkout " + id, ""},
		"awkward":  {"Kjøp #1 (100%) + \"more\" " + id, "main & PR #7?"},
		"long":     {strings.Repeat("TestCheckout/", 30) + id, "nightly-42"},
	} {
		t.Run(label, func(t *testing.T) {
			a := h.serve(t, h.Provider(t))
			request := a.request()
			request.Name, request.Build = names[0], names[1]
			want := a.allocate(t, request).Allocation
			for _, similar := range []string{names[0] + "0", strings.TrimSuffix(names[0], "Q")} {
				request.Name = similar
				a.allocate(t, request)
			}

			found, err := finder.Find(t.Context(), a.api, names[0], names[1])
			must(t, err)
			if len(found) != 1 {
				t.Fatalf("found %d sessions, want the one of exactly that name", len(found))
			}
			if _, stops := h.Adapter.(remote.Stopper); stops && found[0].SessionID == "" && want.Handle != "" {
				want.SessionID = ""
			}
			if found[0] != want {
				t.Errorf("found %+v, want %+v", found[0], want)
			}
			if found, err := finder.Find(t.Context(), a.api, "never asked for", names[1]); len(found) > 0 || err != nil {
				t.Errorf("for an unused name: found %+v, error %v", found, err)
			}
		})
	}
}

func (h Harness) testStop(t *testing.T) {
	stopper := optional[remote.Stopper](t, h.Adapter)
	a := h.serve(t, h.Provider(t))
	stopped, other := a.allocate(t, a.request()).Allocation, a.allocate(t, a.request()).Allocation
	must(t, stopper.Stop(t.Context(), a.api, stopped))
	if _, err := a.hub.Attach(stopped.SessionID).URL(t.Context()); err == nil {
		t.Error("the stopped session still answers")
	}
	if _, err := a.hub.Attach(other.SessionID).URL(t.Context()); err != nil {
		t.Errorf("another session no longer answers: %v", err)
	}
}

func (h Harness) testArtifacts(t *testing.T) {
	lister := optional[remote.ArtifactLister](t, h.Adapter)
	a := h.serve(t, h.Provider(t))
	grant := a.allocate(t, a.request())
	a.release(t, grant)
	artifacts, err := lister.Artifacts(t.Context(), a.api, grant.Allocation)
	must(t, err)
	if len(artifacts) == 0 {
		t.Error("a released session has no artifacts")
	}
	for _, artifact := range artifacts {
		if link, err := url.Parse(artifact.URL); err != nil || !link.IsAbs() {
			t.Errorf("artifact %s has no absolute link", artifact.Kind)
		}
		if artifact.Kind != "dashboard" && artifact.Kind != "video" && !strings.HasSuffix(artifact.Kind, "_log") {
			t.Errorf("artifact kind %q is not one that remote.Artifact describes", artifact.Kind)
		}
	}
}

func (h Harness) testUsage(t *testing.T) {
	reader := optional[remote.UsageReader](t, h.Adapter)
	a := h.serve(t, h.Provider(t))
	for want := range 2 {
		usage, err := reader.Usage(t.Context(), a.api)
		must(t, err)
		if usage.Running == nil || *usage.Running != want {
			t.Errorf("with %d running, usage is %s", want, encode(t, usage))
		}
		a.allocate(t, a.request())
	}
}

func (h Harness) testCatalog(t *testing.T) {
	reader := optional[remote.CatalogReader](t, h.Adapter)
	a := h.serve(t, h.Provider(t))
	offers, err := reader.Catalog(t.Context(), a.api)
	must(t, err)
	if len(offers) == 0 {
		t.Error("the catalog is empty")
	}
	for _, offer := range offers {
		request := a.request()
		request.Target = remote.Config{Targets: map[string]remote.Target{"": offer.Target}}.WithDefaults().Targets[""]
		if offer.Target.BrowserName == "" || offer.Target.PlatformName == "" {
			t.Fatalf("the target of offer %s lacks a browser or a platform", encode(t, offer))
		}
		grant := a.allocate(t, request)
		identity, err := remote.Identify(t.Context(), h.Adapter, a.api, grant)
		must(t, err)
		if err := identity.Check(request.Target.Device); err != nil {
			t.Errorf("offer %s cannot be opened: %v", encode(t, offer), err)
		}
		a.release(t, grant)
	}
}

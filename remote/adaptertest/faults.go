package adaptertest

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/horizon-browser/sdk/remote"
)

// providerWords stand for what a provider may say about an account.
const providerWords = "private-words"

// A probe calls one optional method, and reports whether it claimed to know something.
type probe struct {
	name string
	// reads is false if the method's success lies in the status alone.
	reads bool
	call  func(context.Context, *remote.API) (claimed bool, err error)
}

func probes(adapter remote.Adapter, grant remote.Grant) []probe {
	var all []probe
	if a, ok := adapter.(remote.Identifier); ok {
		all = append(all, probe{"Identify", true, func(ctx context.Context, api *remote.API) (bool, error) {
			identity, err := a.Identify(ctx, api, remote.Grant{Request: grant.Request, Allocation: grant.Allocation})
			return identity.Hardware == remote.HardwarePhysical, err
		}})
	}
	if a, ok := adapter.(remote.StatusReader); ok {
		all = append(all, probe{"Status", true, func(ctx context.Context, api *remote.API) (bool, error) {
			status, err := a.Status(ctx, api, grant.Allocation)
			return status != remote.StatusUnknown, err
		}})
	}
	if a, ok := adapter.(remote.Finder); ok {
		all = append(all, probe{"Find", true, func(ctx context.Context, api *remote.API) (bool, error) {
			found, err := a.Find(ctx, api, grant.Request.Name, grant.Request.Build)
			return len(found) > 0, err
		}})
	}
	if a, ok := adapter.(remote.ArtifactLister); ok {
		all = append(all, probe{"Artifacts", true, func(ctx context.Context, api *remote.API) (bool, error) {
			artifacts, err := a.Artifacts(ctx, api, grant.Allocation)
			return len(artifacts) > 0, err
		}})
	}
	if a, ok := adapter.(remote.UsageReader); ok {
		all = append(all, probe{"Usage", true, func(ctx context.Context, api *remote.API) (bool, error) {
			_, err := a.Usage(ctx, api)
			return err == nil, err
		}})
	}
	if a, ok := adapter.(remote.CatalogReader); ok {
		all = append(all, probe{"Catalog", true, func(ctx context.Context, api *remote.API) (bool, error) {
			offers, err := a.Catalog(ctx, api)
			return len(offers) > 0, err
		}})
	}
	if a, ok := adapter.(remote.Stopper); ok {
		all = append(all, probe{"Stop", false, func(ctx context.Context, api *remote.API) (bool, error) {
			err := a.Stop(ctx, api, grant.Allocation)
			return err == nil, err
		}})
	}
	if a, ok := adapter.(remote.Marker); ok {
		all = append(all, probe{"Mark", false, func(ctx context.Context, api *remote.API) (bool, error) {
			err := a.Mark(ctx, api, grant.Allocation, true, "")
			return err == nil, err
		}})
	}
	return all
}

type apiFault struct {
	name string
	// succeeds says that the status is 200, and only the body is wrong.
	succeeds bool
	// answer is nil for an API that stays silent until the caller gives up.
	answer http.HandlerFunc
}

var apiFaults = []apiFault{
	{"401", false, reply(401, "<html>"+providerWords+"</html>")},
	{"404", false, reply(404, `{"message":"`+providerWords+`"}`)},
	{"429", false, reply(429, providerWords)},
	{"500", false, reply(500, providerWords)},
	{"redirect", false, reply(302, providerWords)},
	{"silence", false, nil},
	{"HTML", true, reply(200, "<html>"+providerWords+"</html>")},
	{"cut short", true, reply(200, `{"`+providerWords+`":[{`)},
	{"empty object", true, reply(200, `{}`)},
	{"empty list", true, reply(200, `[]`)},
	{"null", true, reply(200, `null`)},
}

// testFaultyAPI checks that no method makes a fact out of a failure, hammers a
// failing API, or repeats the provider's words.
func (h Harness) testFaultyAPI(t *testing.T) {
	healthy := h.serve(t, h.Provider(t))
	grant := healthy.allocate(t, healthy.request())
	for _, probe := range probes(h.Adapter, grant) {
		for _, fault := range apiFaults {
			if probe.reads || !fault.succeeds {
				t.Run(probe.name+"/"+fault.name, func(t *testing.T) { h.checkFault(t, probe, fault, grant.Allocation) })
			}
		}
	}
}

func (h Harness) checkFault(t *testing.T, probe probe, fault apiFault, allocation remote.Allocation) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int32
	a := h.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if fault.answer != nil {
			fault.answer(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice the client leave
		cancel()
		<-r.Context().Done()
		panic(http.ErrAbortHandler) // returning would send a 200, which the leaving client may still read
	}))

	claimed, err := probe.call(ctx, a.api)
	if claimed {
		t.Error("the method claims a result")
	}
	if n := calls.Load(); n > 2 {
		t.Errorf("the method made %d calls to a failing API", n)
	} else if n > 0 && err == nil && !fault.succeeds {
		t.Error("the method hides the failure")
	}
	for _, private := range []string{providerWords, password, allocation.SessionID, allocation.Handle} {
		if err != nil && private != "" && strings.Contains(err.Error(), private) {
			t.Errorf("the error shows %q: %v", private, err)
		}
	}
}

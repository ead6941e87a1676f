package session_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/providersim"
	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/session"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

const proxyPage = "<html>The proxy has a problem</html>"

func TestAProxysPageLeavesNothingRunning(t *testing.T) {
	for status, want := range map[int]error{
		408: session.ErrAllocationFailed, 500: session.ErrAllocationFailed, 503: session.ErrAllocationFailed,
		520: session.ErrAllocationUnknown, 524: session.ErrAllocationUnknown,
	} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			forEach(t, simulators, func(t *testing.T, r *rig, _ *providersim.Cloud) {
				m := r.manager(session.Limits{})
				r.hub.Inject(webdrivertest.Fault{Command: newSession, Status: status, Body: proxyPage})
				r.failToOpen(m, want)
				r.wantErr(m.Close(t.Context()), nil)
				r.wantCount(newSession, 1)
				r.wantNothingHeld()
			})
		})
	}
}

func TestTheNextRunFindsARefusedSessionThatWasListedLate(t *testing.T) {
	r, cloud := cloudRig(t, providersim.Appium, 1, providersim.Options{})
	cloud.Intercept(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"value":[]}`) })
	r.hub.Inject(webdrivertest.Fault{Command: newSession, Status: 503, Body: proxyPage})
	m := r.manager(session.Limits{})
	r.failToOpen(m, session.ErrAllocationFailed)
	r.failToOpen(m, quota.ErrFull)
	r.wantErr(m.Close(t.Context()), nil)
	cloud.Intercept(nil)
	r.open(r.manager(session.Limits{}))
	if peak := r.hub.PeakSessions(); peak != 1 {
		t.Errorf("%d sessions were live at once", peak)
	}
}

func TestATrueRefusalFreesItsSlotAfterTheAllocationTimeout(t *testing.T) {
	for _, process := range []string{"the same process", "the next process"} {
		t.Run(process, func(t *testing.T) {
			r, _ := cloudRig(t, providersim.Appium, 1, providersim.Options{})
			r.hub.Inject(webdrivertest.Fault{Command: newSession, NotRun: true, Status: 503, Body: proxyPage})
			m := r.manager(session.Limits{Allocation: time.Second})
			r.failToOpen(m, session.ErrAllocationFailed)
			if process == "the next process" {
				r.wantErr(m.Close(t.Context()), nil)
				m = r.manager(session.Limits{})
			}
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			s, err := m.Open(ctx, session.Request{Target: "phone", WaitForSlot: true})
			r.wantErr(err, nil)
			r.wantErr(s.Release(ctx), nil)
			r.wantNothingHeld()
		})
	}
}

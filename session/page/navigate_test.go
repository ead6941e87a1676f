package page_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/horizon-browser/sdk/session/page"
)

var navigationScenarios = []func(*scene){navigateOutcomes, waitOutlivesAFrozenPage, history, navigateToNoPage, imageThatNeverEnds, serverThatNeverAnswers}

func navigateOutcomes(s *scene) {
	home := s.serve(`<title>Home</title>`)
	s.mux.Handle("/moved", http.RedirectHandler(home, http.StatusFound))
	for _, step := range []struct {
		address, committed string
		until              page.Milestone
		state              page.NavigationState
		redirected         bool
	}{
		{" " + home + "\n", home, "", page.Committed, false},
		{home, home, page.UntilDOMContentLoaded, page.DOMContentLoaded, false},
		{home + "#part", home + "#part", "", page.Committed, false},
		{s.site + "/moved", home, "", page.Committed, true},
		{s.site + "/missing", s.site + "/missing", "", page.Committed, false},
		{"about:blank", "about:blank", "", page.Committed, false},
	} {
		nav, err := s.Navigate(s.ctx, step.address, step.until)
		if err != nil || !nav.Completed || nav.State != step.state || *nav.CommittedURL != step.committed || nav.Redirected != step.redirected {
			s.Errorf("Navigate(%q) = %+v, %v", step.address, nav, err)
		}
	}
	if nav, err := s.Navigate(s.ctx, home, page.UntilDispatched); err != nil || nav.State != page.Dispatched {
		s.Errorf("Navigate = %+v, %v", nav, err)
	}
	s.ok(errOf(s.Wait(s.ctx, page.Target{}, page.HasURL(home))))
}

// A browser freezes a page for its Back button under a script only in a narrow race, so this page plays the part.
func waitOutlivesAFrozenPage(s *scene) {
	s.open(`<script>const timer=setTimeout;window.freeze=()=>{window.setTimeout=()=>{
		window.setTimeout=timer;dispatchEvent(new PageTransitionEvent("pagehide",{persisted:true}));document.body.append("next page")}}</script>`)
	s.ok(errOf(s.session.Execute(s.ctx, "window.freeze()")))
	s.ok(errOf(s.Wait(s.within(10*time.Second), page.Target{}, page.HasText("next page"))))
}

func history(s *scene) {
	first := s.open("first")
	second := s.open("second")
	s.ok(s.Back(s.ctx))
	s.is("location.href", fmt.Sprintf("%q", first))
	s.ok(s.Forward(s.ctx))
	s.run("window.marked=true")
	s.ok(s.Reload(s.ctx))
	s.is("[location.href,window.marked]", fmt.Sprintf("[%q,null]", second))
}

// within returns a context that ends after d.
func (s *scene) within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(s.ctx, d)
	s.Cleanup(cancel)
	return ctx
}

func navigateToNoPage(s *scene) {
	closed := httptest.NewServer(nil)
	closed.Close()
	s.mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	s.mux.HandleFunc("/download", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=data.bin")
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, "data")
	})
	s.open("before")
	_, err := s.Navigate(s.ctx, closed.URL+"/?token=private")
	s.fails(err, page.ErrNavigationFailed)
	s.lacks(err.Error(), "private")
	for _, path := range []string{"/empty", "/download"} {
		s.open("before")
		// Firefox waits for such a page until its time is up.
		if nav, err := s.Navigate(s.within(3*time.Second), s.site+path); err != nil {
			s.fails(err, page.ErrNavigationFailed)
		} else if nav.Completed {
			s.Errorf("Navigate(%s) = %+v", path, nav)
		}
		s.has(s.outline(), "before")
	}
}

func (s *scene) hang() {
	s.mux.HandleFunc("/hang", func(http.ResponseWriter, *http.Request) { <-s.ctx.Done() })
}

func imageThatNeverEnds(s *scene) {
	s.hang()
	nav, err := s.Navigate(s.within(10*time.Second), s.serve(`<p>Usable</p><img src=/hang>`))
	if err != nil || !nav.Completed || !nav.Loading {
		s.Errorf("Navigate = %+v, %v", nav, err)
	}
	s.has(s.outline(), "Usable")
}

func serverThatNeverAnswers(s *scene) {
	s.hang()
	s.open("before")
	nav, err := s.Navigate(s.within(3*time.Second), s.site+"/hang")
	if err != nil || nav.Completed || nav.State != page.TimedOut || nav.CommittedURL != nil {
		s.Errorf("Navigate = %+v, %v", nav, err)
	}
	s.ok(errOf(s.Snapshot(s.ctx, 0)))
	s.open("after")
}

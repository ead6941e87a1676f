package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/internal/dev/testenv/browsertest"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/session/page"
	"github.com/horizon-browser/sdk/webdriver/launch"
	"github.com/horizon-browser/sdk/webdriver/webdrivertest"
)

// killableChromium starts through a script that notes its process.
func killableChromium(t *testing.T) (_ launch.Options, kill func()) {
	browsertest.Require(t, launch.Chromium)
	found, err := launch.Find(localChromium)
	check(t, err)
	opts := localChromium
	opts.Browser, opts.Driver = filepath.Join(t.TempDir(), "chromium"), found.Driver
	check(t, os.WriteFile(opts.Browser, fmt.Appendf(nil, "#!/bin/sh\nprintf $$ >\"$0.pid\"\nexec %q \"$@\"\n", found.Browser), 0o700))
	return opts, func() {
		text, err := os.ReadFile(opts.Browser + ".pid")
		check(t, err)
		pid, err := strconv.Atoi(string(text))
		check(t, err)
		process, err := os.FindProcess(pid)
		check(t, err)
		check(t, process.Kill())
	}
}

func TestTheListTellsWhoWaits(t *testing.T) {
	t.Parallel()
	hub := webdrivertest.NewHub(webdrivertest.Options{PlainHTTP: true})
	t.Cleanup(hub.Close)
	chromium, kill := killableChromium(t)
	r := newRigWith(t, strings.Replace(gridConfig(hub, browsertest.IOS), "max_sessions: 2, idle_release_seconds: 600", "max_sessions: 9, idle_release_seconds: 60", 1), nil, chromium)
	you := r.person(browsertest.Chromium)
	waiting := r.open(panel.Request{Target: "ios_phone"})
	itsSession := hub.LiveSessions()[0]
	var newest *panel.Panel
	for i := range 4 {
		var err error
		newest, err = r.host.Create(panel.Caller{Actor: fmt.Sprint("tester-", i)}, panel.Request{Target: "ios_phone"})
		check(t, err)
		check(t, newest.Ready(t.Context()))
	}
	_, err := waiting.RequestHandoff(agent, "Please log in.")
	check(t, err)
	you.sees("#panel-list li:first-child", "Needs you", "checkout-agent")
	you.sees("#panel-list li:nth-child(2)", "tester-3")

	t.Log("The idle limit comes first, and the person can put it off.")
	check(t, you.Click(t.Context(), page.CSS("#link-"+waiting.ID())))
	you.sees("#facts", "0:", "if idle")
	you.sees("#expiry", "will be released")
	you.looks("five-panels")
	device := waiting.Browser().Session()
	time.Sleep(time.Second)
	before := device.IdleDeadline()
	you.clicks("button", "Keep the device")
	eventually(t, "the device is kept", func() bool { return device.IdleDeadline().Sub(before) > time.Second })

	t.Log("A device that dies out of view no longer waits.")
	check(t, you.Click(t.Context(), page.CSS("#link-"+newest.ID())))
	you.sees("#facts", newest.ID())
	hub.Expire(itsSession.ID)
	you.sees("#link-"+waiting.ID(), "Failed")
	if err := waiting.Info(panel.User).Err; !strings.Contains(err.Error(), "the provider ended") {
		t.Errorf("the panel ended with %v", err)
	}

	t.Log("A device that arrives after Close is not said to be held.")
	queued := make(chan struct{})
	asked := hub.Inject(webdrivertest.Fault{Command: "POST /session", Hold: queued})
	late, err := r.host.Create(agent, panel.Request{Target: "ios_phone"})
	check(t, err)
	<-asked
	check(t, you.Click(t.Context(), page.CSS("#link-"+late.ID())))
	you.sees("#outcome", "Getting a device")
	you.clicks("button", "Close")
	you.clicks("button", "Close panel")
	you.sees("#outcome", "a device may be held")
	close(queued)
	you.sees("#outcome", "This panel is closed")

	t.Log("Nor does a local browser wait that has crashed.")
	local := r.open(panel.Request{})
	_, err = local.RequestHandoff(agent, "Please log in.")
	check(t, err)
	you.sees("#link-"+local.ID(), "Needs you")
	kill()
	you.sees("#link-"+local.ID(), "Failed")
}

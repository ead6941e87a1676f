package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

func (c simulatedClouds) search(t *testing.T, query session.DeviceQuery) session.DevicePage {
	t.Helper()
	page, err := c.Devices(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestCatalogPagesComeFromOneDownload(t *testing.T) {
	c := simulateClouds(t)
	rows := []string{`{"os":"Windows","browser":"firefox"}`}
	for i := range 240 { // each device twice
		rows = append(rows, fmt.Sprintf(`{"os":"android","browser":"android","device":"Phone %03d","real_mobile":true}`, 119-i%120))
	}
	c.stack.Answer("[" + strings.Join(rows, ",") + "]")

	var names []string
	for offset := new(0); offset != nil; {
		page := c.search(t, session.DeviceQuery{Provider: "stack", Offset: *offset, Limit: 50})
		for _, device := range page.Devices {
			names = append(names, device.Device)
		}
		if offset = page.NextOffset; page.Total != 121 {
			t.Errorf("total %d", page.Total)
		}
	}
	if len(names) != 121 || !slices.IsSorted(names[:120]) || names[120] != "" {
		t.Errorf("devices %q", names)
	}
	if page := c.search(t, session.DeviceQuery{Provider: "stack", Search: "ANDROID 007"}); page.Total != 1 || page.NextOffset != nil {
		t.Errorf("search: %+v", page)
	}
	if page := c.search(t, session.DeviceQuery{Provider: "stack", Offset: 50_000}); len(page.Devices) != 0 || page.NextOffset != nil {
		t.Errorf("past the end: %+v", page)
	}
	if calls := c.stack.Calls(); len(calls) != 1 {
		t.Errorf("calls %v", calls)
	}
}

func TestCatalogFailures(t *testing.T) {
	c := simulateClouds(t)
	c.sauce.Answer("<html>")
	for query, want := range map[session.DeviceQuery]error{
		{Provider: "nobody"}: remote.ErrProviderUnknown,
		{Provider: "lab"}:    session.ErrCatalogUnavailable,
		{Provider: "sauce"}:  session.ErrCatalogUnavailable,
		{Provider: "stack", Search: strings.Repeat("x", 129)}: session.ErrCatalogQuery,
		{Provider: "stack", Offset: -1}:                       session.ErrCatalogQuery,
		{Provider: "stack", Offset: 50_001}:                   session.ErrCatalogQuery,
	} {
		if _, err := c.Devices(t.Context(), query); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", query, err, want)
		}
	}
	holdAPI(t, c.grid)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := c.Devices(ctx, session.DeviceQuery{Provider: "grid"}); !errors.Is(err, session.ErrCatalogTimeout) {
		t.Errorf("a silent provider: %v", err)
	}
}

func TestCatalogTargetsOpenInAnotherProcess(t *testing.T) {
	for provider, want := range map[string]string{
		"stack": "Google Pixel 9, OS 16.0, physical device",
		"sauce": "Google Pixel 9, OS 16.0, physical device",
		"grid":  "Pixel 9, OS 16, unverified hardware",
	} {
		reference := simulateClouds(t).search(t, session.DeviceQuery{Provider: provider, Search: "pixel"}).Devices[0].Reference
		c := simulateClouds(t)
		s, err := c.Open(t.Context(), session.Request{Target: reference})
		if err != nil {
			t.Fatalf("%s: %v", provider, err)
		}
		if got := s.Identity().String(); got != want {
			t.Errorf("%s: got %s, want %s", provider, got, want)
		}
		if rows, _ := c.Usage(t.Context(), provider); *rows[0].Running != 1 {
			t.Errorf("usage: %s", describeUsage(rows...))
		}
		if err := s.Release(t.Context()); err != nil {
			t.Errorf("%s: %v", provider, err)
		}
	}
}

func TestCatalogTargetIsLookedUpAgainBeforeItIsRefused(t *testing.T) {
	reference := simulateClouds(t).search(t, session.DeviceQuery{Provider: "sauce"}).Devices[0].Reference
	c := simulateClouds(t)
	c.sauce.Answer("[]")
	if _, err := c.Open(t.Context(), session.Request{Target: reference}); !errors.Is(err, session.ErrCatalogOutdated) || len(c.sauce.Hub.Requests()) > 0 {
		t.Errorf("error %v, hub requests %v", err, c.sauce.Hub.Requests())
	}
	c.sauce.Intercept(nil)
	if target, err := c.Target(t.Context(), reference); err != nil || target.Provider != "sauce" {
		t.Errorf("target %+v, error %v", target, err)
	}
}

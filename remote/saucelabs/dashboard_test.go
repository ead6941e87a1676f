package saucelabs

import "testing"

func TestTheDashboardIsThatOfTheRegion(t *testing.T) {
	for api, want := range map[string]string{
		"https://api.us-west-1.saucelabs.com":    "https://app.saucelabs.com/tests/7f",
		"https://api.eu-central-1.saucelabs.com": "https://app.eu-central-1.saucelabs.com/tests/7f",
		"https://proxy.example.net":              "",
	} {
		if got := dashboardOf(api, "7f"); got != want {
			t.Errorf("%s: got %q, want %q", api, got, want)
		}
	}
}

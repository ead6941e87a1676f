package privatefile

import (
	"os"
	"path/filepath"

	"github.com/horizon-browser/sdk/internal/fault"
)

// RootVariable names the environment variable that moves the root.
const RootVariable = "HORIZON_BROWSER_ROOT"

// Root returns the absolute path of the folder that holds the configuration,
// slots, recovery records and jobs: chosen if it is set, else [RootVariable],
// else ~/.horizon. It creates nothing.
func Root(chosen string) (string, error) {
	if chosen == "" {
		chosen = os.Getenv(RootVariable)
	}
	if chosen != "" {
		return filepath.Abs(chosen)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.Errorf(fault.Code("config_invalid"), "%w; set %s to a writable folder", err, RootVariable)
	}
	return filepath.Join(home, ".horizon"), nil
}

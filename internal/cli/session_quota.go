package cli

import (
	"cmp"
	"os"

	"github.com/redis/go-redis/v9/logging"

	"github.com/horizon-browser/sdk/quota"
	"github.com/horizon-browser/sdk/quota/redisslots"
)

// quotaVariable stands in for --quota, and keeps a password off the command line.
const quotaVariable = "HORIZON_BROWSER_QUOTA"

func (a *app) sharedQuotaURL() string { return cmp.Or(a.quotaURL, os.Getenv(quotaVariable)) }

// leaser returns the shared quota that the user chose, or nil for slot files.
// It lasts as long as the process.
func (a *app) leaser() (quota.SlotLeaser, error) {
	url := a.sharedQuotaURL()
	if url == "" {
		return nil, nil
	}
	logging.Disable() // the client would repeat on stderr each failure that we report
	leaser, err := redisslots.Open(url)
	if err != nil {
		return nil, err
	}
	return leaser, nil
}

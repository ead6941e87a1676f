package keychain

import (
	"context"

	"github.com/zalando/go-keyring"
)

// The Credential Manager is open for as long as its user is logged on.

func checkUnlocked(context.Context) error { return nil }

func isLocked(error) bool { return false }

func find(_ context.Context, account string) error {
	_, err := keyring.Get(service, account)
	return err
}

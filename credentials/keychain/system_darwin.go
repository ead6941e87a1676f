package keychain

import (
	"context"
	"errors"
	"os/exec"

	"github.com/zalando/go-keyring"
)

// Exit codes of security(1): the low byte of the Security framework's status.
const (
	exitInteractionNotAllowed = 36
	exitItemNotFound          = 44
	exitUserCanceled          = 128
)

// checkUnlocked passes, as macOS has no command that tells without a prompt.
func checkUnlocked(context.Context) error { return nil }

// find asks for the item's attributes alone, which needs no unlocking.
func find(ctx context.Context, account string) error {
	err := exec.CommandContext(ctx, "/usr/bin/security", "find-generic-password", "-s", service, "-a", account).Run()
	if exitCode(err) == exitItemNotFound {
		return keyring.ErrNotFound
	}
	return err
}

func isLocked(err error) bool {
	return exitCode(err) == exitInteractionNotAllowed || exitCode(err) == exitUserCanceled
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

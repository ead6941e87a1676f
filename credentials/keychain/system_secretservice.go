//go:build !darwin && !windows

package keychain

import (
	"context"
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"

	"github.com/horizon-browser/sdk/credentials"
)

// collections are the keyrings that the library uses, in its order.
var collections = []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login", "/org/freedesktop/secrets/aliases/default"}

// checkUnlocked goes before the library, which would wait for ever at the
// prompt of a locked keyring, and would leave a new bus running if it found none.
func checkUnlocked(ctx context.Context) error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return fmt.Errorf("no D-Bus session: %w", err)
	}
	defer bus.Close()
	if err := bus.Auth(nil); err != nil {
		return fmt.Errorf("no D-Bus session: %w", err)
	}
	if err := bus.Hello(); err != nil {
		return fmt.Errorf("no D-Bus session: %w", err)
	}
	for _, collection := range collections {
		var locked bool
		err = bus.Object("org.freedesktop.secrets", collection).
			CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, "org.freedesktop.Secret.Collection", "Locked").
			Store(&locked)
		if locked {
			return credentials.ErrLocked
		} else if err == nil {
			return nil
		}
	}
	return fmt.Errorf("no Secret Service with a default keyring: %w", err)
}

func find(_ context.Context, account string) error {
	_, err := keyring.Get(service, account)
	return err
}

func isLocked(err error) bool { return errors.Is(err, credentials.ErrLocked) }

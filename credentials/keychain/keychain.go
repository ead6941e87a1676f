// Package keychain keeps credentials in the operating system's keychain: the
// Secret Service on Linux, the macOS Keychain or the Windows Credential Manager.
//
//	stores := credentials.Stores{Keychain: keychain.New()}
//	err := stores.Set(ctx, ref, credentials.NewSecret(accessKey))
//
// This is the only package that imports github.com/zalando/go-keyring. To use
// another library, put your own [credentials.CredentialStore] in its place.
package keychain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/internal/fault"
)

const service = "horizon-remote-browser"

// promptTime leaves a person time to answer the prompt that macOS may show.
const promptTime = 30 * time.Second

// A Store is the keychain as a [credentials.Writer] and a [credentials.Prober].
// Items are filed under the service horizon-remote-browser by origin and slot.
// Every call ends with its context, and within 30 seconds.
type Store struct{}

// New returns the keychain of the user who runs the program. It opens nothing.
func New() *Store { return new(Store) }

// Get implements [credentials.CredentialStore].
func (*Store) Get(ctx context.Context, key credentials.Key) (credentials.Secret, error) {
	value, err := call(ctx, func() (string, error) { return keyring.Get(service, account(key)) })
	return credentials.NewSecret(value), err
}

// Set implements [credentials.Writer].
func (*Store) Set(ctx context.Context, key credentials.Key, secret credentials.Secret) error {
	_, err := call(ctx, func() (string, error) { return "", keyring.Set(service, account(key), secret.Reveal()) })
	return err
}

// Delete implements [credentials.Writer].
func (*Store) Delete(ctx context.Context, key credentials.Key) error {
	_, err := call(ctx, func() (string, error) { return "", keyring.Delete(service, account(key)) })
	if errors.Is(err, credentials.ErrMissing) {
		return nil
	}
	return err
}

// Probe implements [credentials.Prober].
func (*Store) Probe(ctx context.Context, key credentials.Key) error {
	_, err := call(ctx, func() (string, error) { return "", find(ctx, account(key)) })
	return err
}

// account cannot be the same for two keys, as neither part may have a bar.
func account(key credentials.Key) string { return key.Origin + "|" + key.Slot }

// call runs an operation of the library, which takes no context. One that is
// given up on finishes in the background.
func call(ctx context.Context, operation func() (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, promptTime)
	defer cancel()
	type result struct {
		value string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		if r.err = errors.Join(ctx.Err(), checkUnlocked(ctx)); r.err == nil {
			r.value, r.err = operation()
		}
		done <- r
	}()
	select {
	case r := <-done:
		return r.value, classify(r.err)
	case <-ctx.Done():
		return "", classify(fmt.Errorf("the keychain did not answer: %w", ctx.Err()))
	}
}

func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return credentials.ErrMissing
	case errors.Is(err, keyring.ErrSetDataTooBig):
		return fault.Errorf(credentials.ErrInvalid, "the value is too long for this keychain; use an environment variable")
	case isLocked(err):
		return credentials.ErrLocked
	}
	return fault.Errorf(credentials.ErrUnavailable, "%w", err)
}

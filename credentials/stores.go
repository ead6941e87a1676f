package credentials

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/horizon-browser/sdk/internal/fault"
)

// MaxSecretBytes is the length of the longest credential.
const MaxSecretBytes = 16 << 10

const readinessTimeout = 5 * time.Second

// Stores holds a store for each [StoreKind]. A nil Environment reads this
// process's variables; a nil Session or Keychain is unavailable.
type Stores struct {
	Session     CredentialStore
	Environment CredentialStore
	Keychain    CredentialStore
}

// Resolve returns the value of ref from the store that it is bound to, without
// the line ends that files and shells leave after a value. Its errors say what
// to do next.
func (s Stores) Resolve(ctx context.Context, ref Reference) (Secret, error) {
	store, err := s.bound(ref)
	if err != nil {
		return Secret{}, err
	}
	secret, err := store.Get(ctx, ref.key())
	if err != nil {
		return Secret{}, explain(ref, err)
	}
	if secret, err = clean(ref, secret); err == nil && secret.IsZero() {
		err = explain(ref, ErrMissing)
	}
	return secret, err
}

// Set saves the value of ref in the store that it is bound to, which must be a [Writer].
func (s Stores) Set(ctx context.Context, ref Reference, secret Secret) error {
	store, err := s.writer(ref)
	if err != nil {
		return err
	}
	if secret, err = clean(ref, secret); err != nil {
		return err
	}
	if secret.IsZero() {
		return fault.Errorf(ErrInvalid, "the value for %s is empty; nothing was saved", ref.title())
	}
	return explain(ref, store.Set(ctx, ref.key(), secret))
}

// Clear deletes the value of ref, if it has one. The store must be a [Writer].
func (s Stores) Clear(ctx context.Context, ref Reference) error {
	store, err := s.writer(ref)
	if err != nil {
		return err
	}
	return explain(ref, store.Delete(ctx, ref.key()))
}

// A State says whether a credential can be used now.
type State string

// The states of a credential.
const (
	Ready       State = "ready"
	Missing     State = "missing" // not bound, or without a usable value
	Locked      State = "locked"
	Unavailable State = "unavailable"
)

// Readiness is the state of one credential. It holds no secret.
type Readiness struct {
	Reference
	State  State  `json:"state"`
	Advice string `json:"advice,omitempty"` // what is wrong and how to fix it
}

// Readiness asks the bound store whether ref has a value now. It contacts no
// provider, and gives the store five seconds.
func (s Stores) Readiness(ctx context.Context, ref Reference) Readiness {
	ctx, cancel := context.WithTimeout(ctx, readinessTimeout)
	defer cancel()
	err := s.probe(ctx, ref)
	if err == nil {
		return Readiness{Reference: ref, State: Ready}
	}
	state := Unavailable
	switch {
	case errors.Is(err, ErrMissing), errors.Is(err, ErrInvalid):
		state = Missing
	case errors.Is(err, ErrLocked):
		state = Locked
	}
	return Readiness{Reference: ref, State: state, Advice: err.Error()}
}

// ReadinessOfAll is [Stores.Readiness] for each of refs, several at a time, so
// that a store that does not answer is not waited for again and again.
func (s Stores) ReadinessOfAll(ctx context.Context, refs []Reference) []Readiness {
	states := make([]Readiness, len(refs))
	var group errgroup.Group
	group.SetLimit(8)
	for i, ref := range refs {
		group.Go(func() error {
			states[i] = s.Readiness(ctx, ref)
			return nil
		})
	}
	_ = group.Wait() // A failure is a state, not an error.
	return states
}

func (s Stores) probe(ctx context.Context, ref Reference) error {
	store, err := s.bound(ref)
	if err != nil {
		return err
	}
	if prober, ok := store.(Prober); ok {
		return explain(ref, prober.Probe(ctx, ref.key()))
	}
	_, err = s.Resolve(ctx, ref)
	return err
}

func (s Stores) bound(ref Reference) (CredentialStore, error) {
	var store CredentialStore
	switch ref.Binding.Store {
	case "":
		return nil, fault.Errorf(ErrMissing, "%s has no binding on this machine; run %s to use the keychain, and add --env VARIABLE to use the environment", ref.title(), ref.setCommand())
	case StoreSession:
		store = s.Session
	case StoreKeychain:
		store = s.Keychain
	case StoreEnvironment:
		if store = s.Environment; store == nil {
			store = new(Environment)
		}
	}
	if store == nil {
		return nil, fault.Errorf(ErrUnavailable, "%s is bound to the %s store, which this program does not have; put one in credentials.Stores, or bind it to another store", ref.title(), ref.Binding.Store)
	}
	return store, nil
}

func (s Stores) writer(ref Reference) (Writer, error) {
	store, err := s.bound(ref)
	if err != nil {
		return nil, err
	}
	writer, ok := store.(Writer)
	if !ok {
		return nil, fault.Errorf(ErrInvalid, "%s is bound to %s, which cannot be changed from here; change it at its source", ref.title(), ref.place())
	}
	return writer, nil
}

// clean refuses what could not travel in an HTTP header. A blank value counts as none.
func clean(ref Reference, secret Secret) (Secret, error) {
	value := strings.TrimRight(secret.Reveal(), "\r\n")
	if len(value) > MaxSecretBytes {
		return Secret{}, fault.Errorf(ErrInvalid, "the value for %s is longer than %d KiB; put only the credential in %s", ref.title(), MaxSecretBytes>>10, ref.place())
	}
	if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return Secret{}, fault.Errorf(ErrInvalid, "the value for %s is not one line of text; put only the credential in %s", ref.title(), ref.place())
	}
	if strings.TrimSpace(value) == "" {
		return Secret{}, nil
	}
	return NewSecret(value), nil
}

// explain turns a store's error into one that names the credential and the remedy.
func explain(ref Reference, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrMissing):
		return fault.Errorf(ErrMissing, "%s has no value in %s; %s", ref.title(), ref.place(), ref.remedy())
	case errors.Is(err, ErrLocked):
		return fault.Errorf(ErrLocked, "%s is in %s, which is locked; unlock it and try again", ref.title(), ref.place())
	case errors.Is(err, ErrInvalid):
		return fault.Errorf(ErrInvalid, "%s cannot be kept in %s: %w", ref.title(), ref.place(), err)
	}
	return fault.Errorf(ErrUnavailable, "%s: cannot reach %s: %w; repair the store, or use a variable: %s",
		ref.title(), ref.place(), err, ref.setCommand("--env", "VARIABLE"))
}

func (r Reference) title() string {
	return fmt.Sprintf("credential %s of provider %s", r.Name, r.Provider)
}

func (r Reference) place() string {
	switch r.Binding.Store {
	case StoreEnvironment:
		return "the environment variable " + r.Binding.Slot
	case StoreKeychain:
		return "the keychain slot " + r.Binding.Slot
	}
	return "the session store"
}

func (r Reference) remedy() string {
	switch r.Binding.Store {
	case StoreEnvironment:
		return fmt.Sprintf("run `export %s=...` before starting the program", r.Binding.Slot)
	case StoreKeychain:
		return "run " + r.setCommand()
	}
	return "enter it in the console of `horizon-browser serve`, or move it to the keychain: " + r.setCommand("--keychain")
}

func (r Reference) setCommand(flags ...string) string {
	return "`" + strings.Join(append([]string{"horizon-browser credentials set", r.Provider, r.Name}, flags...), " ") + "`"
}

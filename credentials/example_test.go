package credentials_test

import (
	"context"
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/credentials"
)

// vault stands for a secret manager.
type vault map[string]string

func (v vault) Get(_ context.Context, key credentials.Key) (credentials.Secret, error) {
	value, ok := v[key.Origin+"/"+key.Slot]
	if !ok {
		return credentials.Secret{}, credentials.ErrMissing
	}
	return credentials.NewSecret(value), nil
}

// Any secret manager can take the keychain's place.
func ExampleCredentialStore() {
	stores := credentials.Stores{Keychain: vault{"https://hub.example.test/token": "s3cret"}}
	secret, err := stores.Resolve(context.Background(), credentials.Reference{
		Provider: "cloud", Origin: "https://hub.example.test", Name: "token",
		Binding: credentials.Binding{Store: credentials.StoreKeychain, Slot: "token"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(secret, len(secret.Reveal()))
	// Output: [redacted] 6
}

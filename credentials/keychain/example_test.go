package keychain_test

import (
	"context"
	"fmt"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/credentials/keychain"
)

func Example() {
	stores := credentials.Stores{Keychain: keychain.New()}
	readiness := stores.Readiness(context.Background(), credentials.Reference{
		Provider: "cloud", Origin: "https://hub.example.test", Name: "token",
		Binding: credentials.Binding{Store: credentials.StoreKeychain, Slot: "cloud/token"},
	})
	fmt.Println(readiness.State, readiness.Advice)
}

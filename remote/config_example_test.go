package remote_test

import (
	"fmt"
	"log"

	"github.com/horizon-browser/sdk/remote"
)

func ExampleParse() {
	_, err := remote.Parse([]byte(`browser:
  remote:
    providers:
      cloud:
        endpoint: https://ada:s3cret@hub.example.test/wd/hub
        limits: { max_session: 2 }
`))
	fmt.Println(err)
	// Output:
	// 2 problems:
	//   line 5: browser.remote.providers.cloud.endpoint: must not hold a user name or password
	//   line 6: browser.remote.providers.cloud.limits.max_session: unknown key; did you mean max_sessions?
}

// Merge previews an import.
func ExampleConfig_Merge() {
	var local remote.Config
	profile := remote.Config{
		Providers: map[string]remote.Provider{"lab": {Endpoint: "https://lab.example.test"}},
		Targets:   map[string]remote.Target{"pixel": {Provider: "lab", BrowserName: "chrome", PlatformName: "Android"}},
	}
	_, changes, err := local.Merge(profile)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		fmt.Println(change.Action, change.Section, change.Name)
	}
	// Output:
	// add providers lab
	// add targets pixel
}

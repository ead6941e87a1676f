package remote_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/horizon-browser/sdk/remote"
)

func TestHardwareRequirement(t *testing.T) {
	met := map[remote.DeviceKind]map[remote.Hardware]bool{
		"":                    {remote.HardwarePhysical: true},
		remote.DevicePhysical: {remote.HardwarePhysical: true},
		remote.DeviceEmulated: {remote.HardwareEmulated: true, remote.HardwareUnknown: true, "": true},
		remote.DeviceAny:      {remote.HardwarePhysical: true, remote.HardwareEmulated: true, remote.HardwareUnknown: true, "": true},
	}
	for kind := range met {
		for _, hardware := range []remote.Hardware{remote.HardwarePhysical, remote.HardwareEmulated, remote.HardwareUnknown, ""} {
			err := remote.Identity{Hardware: hardware}.Check(remote.Device{Kind: kind})
			if errors.Is(err, remote.ErrDeviceMismatch) == met[kind][hardware] {
				t.Errorf("kind %q on hardware %q: %v", kind, hardware, err)
			}
		}
	}
}

func TestVersionsCompareByComponent(t *testing.T) {
	for _, c := range []struct {
		want, got string
		met       bool
	}{
		{"18", "18.6", true}, {"18.6", "18.6.1", true}, {"16.0", "16", true}, {"18", "", true}, {"Sonoma", "sonoma", true},
		{"1", "18", false}, {"17.1", "17.10", false}, {"17.10", "17.1", false}, {"18.6", "18", false}, {"18", "17.18", false},
		{"1[78]", "18.6", true}, {"17.*", "17.4", true}, {"1[78]", "16.18", false}, {"17|18", "170", false}, {"(", "18", false},
	} {
		err := remote.Identity{Hardware: remote.HardwarePhysical, OSVersion: c.got}.Check(remote.Device{OSVersion: c.want})
		if (err == nil) != c.met {
			t.Errorf("want %q, got %q: %v", c.want, c.got, err)
		}
	}
}

func TestModels(t *testing.T) {
	for _, c := range []struct {
		want, got string
		met       bool
	}{
		{"Pixel 9", "Google Pixel 9", true}, {"Google Pixel 9", "pixel 9", true}, {"iPhone SE (2022)", "iPhone SE 2022", true},
		{"Galaxy S24+", "Samsung Galaxy S24 Plus", true}, {"iPhone 16", "", true},
		{"iPhone 16", "iPhone 16 Pro", false}, {"iPhone 16 Pro", "iPhone 16", false}, {"iPhone 16", "iPhone 16e", false},
		{"Galaxy S24+", "Galaxy S24", false}, {"Galaxy S24", "Galaxy S24+", false}, {"Pixel 9", "---", false},
		{"iPhone.*", "iPhone 16", true}, {"Pixel [89]", "Google Pixel 9", true}, {"Pixel [89]", "Pixel 9 Pro", false}, {"iPad.*", "iPhone 16", false},
		{"^(?!iPhone 11).*", "iPhone 16", false}, // what Go cannot read, it cannot confirm
	} {
		err := remote.Identity{Hardware: remote.HardwarePhysical, Model: c.got}.Check(remote.Device{Model: c.want})
		if (err == nil) != c.met {
			t.Errorf("want %q, got %q: %v", c.want, c.got, err)
		}
	}
}

func ExampleIdentity_Check() {
	got := remote.Identity{Hardware: remote.HardwarePhysical, Model: "iPhone 16", OSVersion: "18.6"}
	fmt.Println(got, got.Check(remote.Device{Model: "iPhone 16", OSVersion: "18"}))
	fmt.Println(errors.Is(got.Check(remote.Device{OSVersion: "17"}), remote.ErrDeviceMismatch))
	// Output:
	// iPhone 16, OS 18.6, physical device <nil>
	// true
}

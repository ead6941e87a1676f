package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

func (g generic) Identify(_ context.Context, _ *API, grant Grant) (Identity, error) {
	asked, err := g.Capabilities(grant.Request)
	if err != nil {
		return Identity{}, err
	}
	granted := grant.Capabilities
	// The unprefixed names come first: Appium's drivers put what they found there.
	identity := Identity{
		Hardware:  statedHardware(asked, granted),
		Model:     firstText(granted, "deviceModel", "deviceName", "appium:deviceName"),
		OSVersion: firstText(granted, "platformVersion", "appium:platformVersion", safariVersion),
	}
	if identity.Model == firstText(granted, udidCapabilities...) {
		identity.Model = "" // UiAutomator2 returns the adb serial as deviceName
	}
	return identity, nil
}

// safaridriver states both. No target can send the version, so it is never an echo.
const safariUDID, safariVersion = "safari:deviceUDID", "safari:platformVersion"

var (
	udidCapabilities = []string{"deviceUDID", "udid", "appium:deviceUDID", "appium:udid"}
	realDeviceFlags  = []string{"realmobile", "real_mobile", "isrealmobile", "realdevice"}
)

func firstText(capabilities map[string]any, keys ...string) string {
	for _, key := range keys {
		if text, _ := capabilities[key].(string); text != "" {
			return text
		}
	}
	return ""
}

// statedHardware believes no flag that we sent ourselves, since desktop Firefox
// echoes whatever it is asked. One "false" outweighs any "true".
func statedHardware(asked, granted map[string]any) Hardware {
	if granted["safari:useSimulator"] == true {
		return HardwareEmulated
	}
	sent, hardware := realDeviceClaims(asked), HardwareUnknown
	for _, claim := range realDeviceClaims(granted) {
		switch {
		case claim == "false":
			return HardwareEmulated
		case claim == "true" && len(sent) == 0:
			hardware = HardwarePhysical
		}
	}
	return hardware
}

// realDeviceClaims returns the value of each real-device flag, under any prefix
// and in any vendor's options.
func realDeviceClaims(capabilities map[string]any) []string {
	var claims []string
	for key, value := range capabilities {
		if options, ok := value.(map[string]any); ok {
			claims = append(claims, realDeviceClaims(options)...)
		} else if name := key[strings.IndexByte(key, ':')+1:]; slices.Contains(realDeviceFlags, strings.ToLower(name)) {
			claims = append(claims, strings.ToLower(fmt.Sprint(value)))
		}
	}
	return claims
}

// statedUDID believes no udid under a name that we sent, with or without its
// prefix: Appium's base driver returns the request with the prefixes removed.
// XCUITest and safaridriver have no other name for it, and start on no other device.
func statedUDID(grant Grant) string {
	extensions := grant.Request.Capabilities()
	if udid := firstText(grant.Capabilities, safariUDID); udid != "" && (extensions[safariUDID] == nil || firstText(grant.Capabilities, safariVersion) != "") {
		return udid
	}
	options, _ := extensions["appium:options"].(map[string]any)
	sent := func(name string) string {
		return cmp.Or(firstText(extensions, "appium:"+name), firstText(options, name, "appium:"+name))
	}
	xcuitest := strings.EqualFold(sent("automationName"), "XCUITest")
	return firstText(grant.Capabilities, slices.DeleteFunc(slices.Clone(udidCapabilities), func(key string) bool {
		return sent(strings.TrimPrefix(key, "appium:")) != "" && (key != "udid" || !xcuitest)
	})...)
}

// vouch adds what the provider's trusted device map knows of the granted udid.
func vouch(identity Identity, grant Grant) Identity {
	udid := statedUDID(grant)
	trusted, ok := grant.Request.Provider.TrustedDevices[udid]
	if udid == "" || !ok {
		return identity
	}
	if kind := trusted.withDefaults().Kind; kind == DeviceEmulated {
		identity.Hardware = HardwareEmulated
	} else if kind == DevicePhysical && identity.Hardware != HardwareEmulated {
		identity.Hardware = HardwarePhysical
	}
	identity.Model = cmp.Or(trusted.Model, identity.Model)
	// XCUITest repeats the version that was asked for. Any other was read from
	// the device, and is newer than the map.
	if identity.OSVersion == "" || identity.OSVersion == grant.Request.Target.Device.OSVersion {
		identity.OSVersion = cmp.Or(trusted.OSVersion, identity.OSVersion)
	}
	return identity
}

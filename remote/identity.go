package remote

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/horizon-browser/sdk/internal/fault"
)

// ErrDeviceMismatch means that a session got another device than its target requires.
var ErrDeviceMismatch error = fault.Code("device_mismatch")

// Hardware is what the evidence says that a session runs on.
type Hardware string

// Anything else, the empty string included, counts as HardwareUnknown.
const (
	HardwarePhysical Hardware = "physical"
	HardwareEmulated Hardware = "emulated"
	HardwareUnknown  Hardware = "unknown"
)

// Identity is the device that a session got, according to the provider or the
// trusted device map. It never comes from a user agent or a viewport size.
type Identity struct {
	Hardware  Hardware `json:"hardware"`
	Model     string   `json:"model,omitempty"`
	OSVersion string   `json:"os_version,omitempty"`
	// Alias is another name that a target may call this model by, such as the
	// provider's device id.
	Alias string `json:"-"`
}

// Identify gathers the evidence for a session: the adapter's, if it is an
// [Identifier], and the provider's trusted device map. The identity is usable
// even with an error, which tells why the adapter's evidence is missing.
func Identify(ctx context.Context, adapter Adapter, api *API, grant Grant) (Identity, error) {
	var identity Identity
	var err error
	if identifier, ok := adapter.(Identifier); ok {
		if identity, err = identifier.Identify(ctx, api, grant); err != nil {
			identity = Identity{}
		}
	}
	if identity.Hardware != HardwarePhysical && identity.Hardware != HardwareEmulated {
		identity.Hardware = HardwareUnknown
	}
	identity.Model, identity.OSVersion = oneShortLine(identity.Model), oneShortLine(identity.OSVersion)
	return vouch(identity, grant), err
}

// oneShortLine makes a provider's text fit for errors, logs and panels.
func oneShortLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.128s", strings.Join(words, " "))
}

// String returns a line such as "Google Pixel 9, OS 16.0, physical device".
func (id Identity) String() string {
	var parts []string
	if id.Model != "" {
		parts = append(parts, id.Model)
	}
	if id.OSVersion != "" {
		parts = append(parts, "OS "+id.OSVersion)
	}
	hardware := "unverified hardware"
	if id.Hardware == HardwarePhysical || id.Hardware == HardwareEmulated {
		hardware = string(id.Hardware) + " device"
	}
	return strings.Join(append(parts, hardware), ", ")
}

// Check returns [ErrDeviceMismatch] unless the identity meets want.
//
// A physical device, which is the default, must be proved. Every other
// requirement fails only on evidence against it. Versions are compared by
// component: 18.6 meets "18", and 17.10 does not meet "17.1". A model may
// leave out the manufacturer. Either may be a regular expression, as the
// clouds allow.
func (id Identity) Check(want Device) error {
	mismatch := func(requirement, remedy string) error {
		return fault.Errorf(ErrDeviceMismatch, "the target requires %s, but the session got: %s; %s", requirement, id, remedy)
	}
	const checkTarget = "check the target's device against what the provider offers"
	switch {
	case want.Kind == DeviceEmulated && id.Hardware == HardwarePhysical:
		return mismatch("an emulated device", checkTarget)
	case want.Kind == DeviceEmulated, want.Kind == DeviceAny, id.Hardware == HardwarePhysical:
	case id.Hardware == HardwareEmulated:
		return mismatch("a physical device", checkTarget)
	default:
		return mismatch("a physical device", "use the provider's own adapter and API, list the device under trusted_devices, or set device.kind to any")
	}
	if want.Model != "" && id.Model != "" && !modelMeets(id.Model, want.Model) && !strings.EqualFold(id.Alias, want.Model) {
		return mismatch("the model "+want.Model, checkTarget)
	}
	if want.OSVersion != "" && id.OSVersion != "" && !versionMeets(id.OSVersion, want.OSVersion) {
		return mismatch("OS "+want.OSVersion, checkTarget)
	}
	return nil
}

// modelMeets lets either name lack the other's leading words, so that "Pixel 9"
// is "Google Pixel 9" and is not "Pixel 9 Pro".
func modelMeets(got, want string) bool {
	short, long := modelWords(got), modelWords(want)
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(short) > 0 && slices.Equal(short, long[len(long)-len(short):]) {
		return true
	}
	return isModelPattern(want) && matchesPattern(`(?:.* )?(?:`+want+`)`, got)
}

// A plus or a parenthesis alone is part of a model's name.
func isModelPattern(model string) bool { return strings.ContainsAny(model, `*?|[{^$\`) }

func isVersionPattern(version string) bool { return strings.ContainsAny(version, `*+?|()[]{}^$\`) }

func modelWords(model string) []string {
	// A plus tells models apart: the Galaxy S24+ is not the S24.
	model = strings.ReplaceAll(strings.ToLower(model), "+", " plus ")
	return strings.FieldsFunc(model, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func versionMeets(got, want string) bool {
	if isVersionPattern(want) {
		return matchesPattern(`(?:`+want+`)(?:\..*)?`, got)
	}
	components := strings.Split(got, ".")
	for i, wanted := range strings.Split(want, ".") {
		component := "0" // 16 is 16.0
		if i < len(components) {
			component = components[i]
		}
		if !strings.EqualFold(strings.TrimLeft(component, "0"), strings.TrimLeft(wanted, "0")) {
			return false
		}
	}
	return true
}

func matchesPattern(pattern, text string) bool {
	matched, err := regexp.MatchString(`(?i)^`+pattern+`$`, text)
	return err == nil && matched
}

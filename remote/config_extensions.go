package remote

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// The last two patterns apply to keys after [fold].
var (
	extensionKey  = regexp.MustCompile(`^[A-Za-z0-9._-]{1,64}:[A-Za-z0-9._-]{1,64}$`)
	credentialKey = regexp.MustCompile(`^(user|username|key|auth)$|secret|token|password|passwd|accesskey|apikey|authorization|credential|privatekey`)
	targetKey     = regexp.MustCompile(`^(browser(name|version)|platform(name|version)|device(name)?|osversion|(is)?real(mobile|device)|(device)?orientation)$`)
)

const carriesCredential = "would carry a credential; remove it, since the provider's authentication supplies those"

var separators = strings.NewReplacer(".", "", "_", "", "-", "", " ", "")

// fold makes accessKey, access_key and Access-Key the same.
func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

func namesCredential(key string) bool { return credentialKey.MatchString(fold(key)) }

func (r *report) validateExtensions(path keyPath, extensions map[string]any) {
	for _, key := range sortedKeys(extensions) {
		at := path.to(key)
		if !extensionKey.MatchString(key) {
			r.add(at, "must be vendor:name, such as appium:automationName, each side "+nameRule)
			continue
		}
		value, err := plainJSON(extensions[key])
		if err != nil {
			r.add(at, "must be a value that JSON can hold")
		}
		r.validateExtension(at, key, value)
	}
}

func (r *report) validateExtension(path keyPath, key string, value any) {
	name := key[strings.LastIndex(key, ":")+1:]
	switch {
	case namesCredential(name):
		r.add(path, carriesCredential)
	case targetKey.MatchString(fold(name)):
		r.add(path, "is derived from the target's browser_name, platform_name, device and orientation; remove it and set those")
	}
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range sortedKeys(value) {
			r.validateExtension(path.to(inner), inner, value[inner])
		}
	case []any:
		for i, item := range value {
			r.validateExtension(path.to(strconv.Itoa(i)), "", item)
		}
	}
}

// plainJSON returns value as a hub would receive it, so that a Go struct or a
// typed map hides no key.
func plainJSON(value any) (plain any, err error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&plain)
	return plainNumbers(plain), err
}

// plainNumbers keeps whole numbers whole.
func plainNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return mapValues(value, plainNumbers)
	case []any:
		for i, item := range value {
			value[i] = plainNumbers(item)
		}
	case json.Number:
		number, _ := exactNumber(value.String())
		return number
	}
	return value
}

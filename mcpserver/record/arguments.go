package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/horizon-browser/sdk/internal/redact"
	"github.com/horizon-browser/sdk/internal/toolspec"
)

// A plan's limits. A value past them stays in its step.
const (
	maxVariables     = 32
	maxVariableBytes = 4 << 10
)

var (
	// sensitiveField is matched against words that only spaces separate.
	sensitiveField = regexp.MustCompile(`pass ?(wor[dt]|code|phrase|wd)|card ?(num|no)|cc ?num|(security|verification|recovery) ?code|one ?time|` +
		`api ?key|\b(pass|pwd?|cvc|cvv|otp|totp|2fa|pin|token|secret)\d*\b`)
	camelHump    = regexp.MustCompile(`([a-z])([A-Z])`)
	accents      = regexp.MustCompile(`\p{Mn}`)
	urlWithLogin = regexp.MustCompile(`^\s*(\w+://)?[^/?#]*@`)
	// byPosition is matched against a step's JSON.
	byPosition = regexp.MustCompile(`"nth":|:nth-|:(first|last)-(child|of-type)`)
	// selectorName is an id or the value of an attribute.
	selectorName = regexp.MustCompile(`(?:#|=["']?)([^\s"'\].>:\[]+)[^\s>]*$`)
	notInName    = regexp.MustCompile(`[^a-z0-9]+`)
)

type arguments map[string]json.RawMessage

func decode(raw json.RawMessage) arguments {
	args := arguments{}
	if json.Unmarshal(raw, &args) != nil || args == nil {
		return arguments{}
	}
	return args.withoutNulls()
}

// withoutNulls drops what a model sends for an argument that it leaves out.
func (a arguments) withoutNulls() arguments {
	maps.DeleteFunc(a, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return a
}

func (a arguments) text(key string) string {
	var text string
	_ = json.Unmarshal(a[key], &text) // "" stands for none
	return text
}

// encode is given only strings and valid JSON, which cannot fail.
func encode[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

// rewrite replaces each ref, and moves each typed value into a variable, at any depth.
func (r *Recorder) rewrite(stepID string, args arguments, stable map[string]json.RawMessage) {
	if ref := args.text("ref"); ref != "" {
		delete(args, "ref")
		delete(args, "nth") // beside a ref it is a model's filler
		maps.Copy(args, decode(stable[ref]))
		if stable[ref] == nil {
			r.askUser(args, "selector", stepID+"_selector", "nothing but its ref named the element of step "+stepID)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(args)) {
		switch toolspec.KindOf(key) {
		case toolspec.Typed:
			r.typedToVariable(stepID, args, key)
		case toolspec.Nested:
			args[key] = r.rewriteNested(stepID, args[key], stable)
		}
	}
}

// rewriteNested takes an object of arguments, or a list of them.
func (r *Recorder) rewriteNested(stepID string, nested json.RawMessage, stable map[string]json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	if json.Unmarshal(nested, &items) != nil {
		args := decode(nested)
		r.rewrite(stepID, args, stable)
		return encode(args)
	}
	for i, item := range items {
		items[i] = r.rewriteNested(stepID, item, stable)
	}
	return encode(items)
}

func (r *Recorder) typedToVariable(stepID string, args arguments, key string) {
	name, scope := variableName(args, key), decode(args["within"])
	field := args.text("name") + " " + args.text("selector") + " " + args.text("test_id")
	if args.text("name") == "" { // its row may be its label
		field += " " + scope.text("name") + " " + scope.text("has_text")
	}
	switch {
	case args.text("role") == "checkbox": // its value is a state, and not typed
	case args.text(key) == redact.Mask, args.text("value") == redact.Mask, // What a secret becomes is one too.
		isSensitive(field):
		r.askUser(args, key, name, "step "+stepID+" types what looks like a secret, which is not saved")
	default:
		r.toVariable(args, key, name)
	}
}

// variableName names a typed value after its field, and the row that the field is in.
func variableName(args arguments, key string) string {
	var fromSelector string
	if match := selectorName.FindStringSubmatch(args.text("selector")); match != nil {
		fromSelector = slug(camelHump.ReplaceAllString(match[1], "$1 $2"))
	}
	scope := decode(args["within"])
	row := cmp.Or(slug(scope.text("name")), slug(scope.text("has_text")))
	return slug(row[:min(len(row), 20)] + " " + cmp.Or(slug(args.text("name")), slug(args.text("test_id")), fromSelector, key))
}

// isSensitive judges a field by its label or selector, however that joins its words.
func isSensitive(field string) bool {
	words := strings.ToLower(camelHump.ReplaceAllString(field, "$1 $2"))
	return sensitiveField.MatchString(notInName.ReplaceAllString(words, " "))
}

func (r *Recorder) urlToVariable(args arguments) {
	if urlWithLogin.MatchString(args.text("url")) {
		r.askUser(args, "url", "url", "an address holds a login, which is not saved")
		return
	}
	r.toVariable(args, "url", "url")
}

// askUser puts a mask where a value is missing. A plan does not run until the user replaces it.
func (r *Recorder) askUser(args arguments, key, name, why string) {
	args[key] = encode(redact.Mask)
	if name = r.toVariable(args, key, name); name != "" {
		r.note("%s; run the plan with --var %s=…", why, name)
	} else {
		r.note("%s; replace %s in the plan", why, redact.Mask)
	}
}

// toVariable moves an argument into a new variable, and returns its name if it did.
func (r *Recorder) toVariable(args arguments, key, name string) string {
	if args[key] == nil || len(args[key]) > maxVariableBytes || len(r.variables) == maxVariables {
		return ""
	}
	name = unused(name, func(name string) bool { return r.variables[name] != nil })
	r.variables[name], args[key] = args[key], encode(map[string]string{"$var": name})
	return name
}

// slug makes a name of a page's words, or "" if they have no ASCII letter or digit.
func slug(words string) string {
	unaccented := accents.ReplaceAllString(norm.NFD.String(strings.ToLower(words)), "")
	name := strings.Trim(notInName.ReplaceAllString(unaccented, "_"), "_")
	return strings.TrimRight(name[:min(len(name), 40)], "_")
}

func unused(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprintf("%s_%d", name, n)
	}
	return candidate
}

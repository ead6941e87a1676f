package page

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
)

var modifierKeys = map[string]string{
	"shift": webdriver.KeyShift, "control": webdriver.KeyControl, "ctrl": webdriver.KeyControl,
	"alt": webdriver.KeyAlt, "meta": webdriver.KeyMeta, "cmd": webdriver.KeyMeta,
}

var namedKeys = map[string]string{
	"Enter": webdriver.KeyEnter, "Tab": webdriver.KeyTab, "Escape": webdriver.KeyEscape, "Space": " ",
	"Backspace": webdriver.KeyBackspace, "Delete": webdriver.KeyDelete, "Insert": webdriver.KeyInsert,
	"Home": webdriver.KeyHome, "End": webdriver.KeyEnd, "PageUp": webdriver.KeyPageUp, "PageDown": webdriver.KeyPageDown,
	"ArrowLeft": webdriver.KeyArrowLeft, "ArrowRight": webdriver.KeyArrowRight, "ArrowUp": webdriver.KeyArrowUp, "ArrowDown": webdriver.KeyArrowDown,
	"F1": "\uE031", "F2": "\uE032", "F3": "\uE033", "F4": "\uE034", "F5": "\uE035", "F6": "\uE036",
	"F7": "\uE037", "F8": "\uE038", "F9": "\uE039", "F10": "\uE03A", "F11": "\uE03B", "F12": "\uE03C",
}

// A chord is a key and the modifiers that are held for it.
type chord struct {
	modifiers []string
	key       string
}

// ValidateKey returns the error that [Page.Press] would give for a key that it does not know.
func ValidateKey(key string) error {
	_, err := parseChord(key)
	return err
}

func parseChord(text string) (chord, error) {
	var c chord
	for {
		name, rest, found := strings.Cut(text, "+")
		modifier, known := modifierKeys[strings.ToLower(name)]
		if !found || !known {
			break
		}
		if text = rest; !slices.Contains(c.modifiers, modifier) {
			c.modifiers = append(c.modifiers, modifier)
		}
	}
	if utf8.RuneCountInString(text) == 1 && typeable(text) {
		c.key = text
	}
	for name, key := range namedKeys {
		if strings.EqualFold(name, text) {
			c.key = key
		}
	}
	if c.key == "" {
		return c, fault.Errorf(ErrInvalidInput, "a key is one character or one of %s, after any of Shift+, Control+, Alt+ and Meta+",
			strings.Join(slices.Sorted(maps.Keys(namedKeys)), ", "))
	}
	return c, nil
}

// typeable reports whether keys can produce text. Tabs and line ends would move
// on or submit, and WebDriver reads these private code points as named keys.
func typeable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f || (r >= 0xE000 && r <= 0xE05D) })
}

// strokes presses each character of text while the modifiers are held.
func strokes(text string, modifiers ...string) webdriver.Source {
	var actions []webdriver.Action
	for _, modifier := range modifiers {
		actions = append(actions, webdriver.KeyDown(modifier))
	}
	for _, r := range text {
		actions = append(actions, webdriver.KeyDown(string(r)), webdriver.KeyUp(string(r)))
	}
	for _, modifier := range slices.Backward(modifiers) {
		actions = append(actions, webdriver.KeyUp(modifier))
	}
	return webdriver.Keyboard(actions...)
}

// Press presses a key count times, such as "Enter", "a" or "Shift+Tab", and
// confirms that the page received it. The zero Target means whatever has the focus.
func (p *Page) Press(ctx context.Context, target Target, key string, count int) error {
	return p.runStep(ctx, Press(target, key, count))
}

// Press is the step of [Page.Press].
func Press(target Target, key string, count int) Step {
	chord, err := parseChord(key)
	if err == nil && (count < 1 || count > 100) {
		err = invalidf("press a key 1 to 100 times")
	}
	words, typed := "press "+key, []string(nil)
	if err != nil || utf8.RuneCountInString(key) == 1 { // A password can be typed key by key.
		words, typed = "press a key", []string{key}
	}
	if count != 1 {
		words += " " + counted(count, "time")
	}
	if target != (Target{}) {
		words += " in " + target.words()
	}
	step := actionStep(words, target, func() action { return press{target, strings.Repeat(chord.key, count), chord.modifiers} })
	step.typed = typed
	return step.refusing(err)
}

// Type types one line of text into whatever has the focus, without replacing
// what is there. It is for a person who watches the live view; programs use [Page.Fill].
func (p *Page) Type(ctx context.Context, text string) error { return p.runStep(ctx, Type(text)) }

// Type is the step of [Page.Type].
func Type(text string) Step {
	step := actionStep("type "+characters(text), Target{}, func() action { return press{keys: text} })
	step.typed = []string{text}
	if text == "" || len(text) > maxName || !utf8.ValidString(text) || !typeable(text) {
		return step.refusing(invalidf("type one line of 1 to %d bytes, without tabs", maxName))
	}
	return step
}

// press is keys, as WebDriver writes them, with modifiers held.
type press struct {
	target    Target
	keys      string
	modifiers []string
}

var focusForKeys = script.Op[script.None, script.None]{Name: "focusForKeys"}

func (press) String() string    { return "the key press" }
func (p press) validate() error { return p.target.validateOptional() }

func (p press) opening(*browser) opening {
	return opens(focusForKeys.On(p.target.script(), script.None{}, nil))
}

func (p press) prepare(ctx context.Context, b *browser) (input, error) {
	err := b.scripts.Await(ctx, p.opening(b).call)
	if b.platform.keysByScript {
		return watchedScript(b, scriptedKeys(b.scripts, script.Target{}, p.keys, p.modifiers...)), err
	}
	return watched(b, performer(b.wd, strokes(p.keys, p.modifiers...))), err
}

type scriptedKeysArgs struct {
	// Keys are named as in a KeyboardEvent.
	Keys    []string `json:"keys"`
	Shift   bool     `json:"shiftKey,omitempty"`
	Control bool     `json:"ctrlKey,omitempty"`
	Alt     bool     `json:"altKey,omitempty"`
	Meta    bool     `json:"metaKey,omitempty"`
}

var (
	pressByScript = script.Op[scriptedKeysArgs, script.None]{Name: "pressByScript", Once: true}
	keysPressed   = script.Op[script.None, script.None]{Name: "keysPressed"}
)

// scriptedKeys is [strokes] made by script. A target must still have the focus.
func scriptedKeys(scripts *script.Conn, target script.Target, keys string, modifiers ...string) func(context.Context) error {
	args := scriptedKeysArgs{
		Keys:  strings.Split(keys, ""),
		Shift: slices.Contains(modifiers, webdriver.KeyShift), Control: slices.Contains(modifiers, webdriver.KeyControl),
		Alt: slices.Contains(modifiers, webdriver.KeyAlt), Meta: slices.Contains(modifiers, webdriver.KeyMeta),
	}
	for name, key := range namedKeys {
		for i := range args.Keys {
			if args.Keys[i] == key && !typeable(key) {
				args.Keys[i] = name
			}
		}
	}
	call := pressByScript.On(target, args, nil).Needing("frontModal") // Tab and Escape heed a dialog.
	return func(ctx context.Context) error {
		err := scripts.Resume(ctx, call)
		if script.IsInterrupted(err) { // On a busy page the driver gives up first, and the keys go on.
			// Half a text that is still arriving must not be read as the page's answer to it.
			if waited := scripts.Resume(ctx, keysPressed.With(script.None{}, nil)); len(args.Keys) > 1 && errors.Is(waited, ErrUnresponsive) {
				return script.AfterSending(waited)
			}
		}
		return err
	}
}

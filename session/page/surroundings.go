package page

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/webdriver"
	"github.com/horizon-browser/sdk/webdriver/bidi"
)

// Surroundings are what pages are told of where the user is. An empty field is the browser's own.
type Surroundings struct {
	// Location also allows pages to ask for it.
	Location *Location `json:"location,omitempty"`
	// ColorScheme is "light" or "dark".
	ColorScheme string `json:"color_scheme,omitempty"`
	// Locale is a language tag such as "nb-NO".
	Locale string `json:"locale,omitempty"`
	// TimeZone is an IANA name such as "Europe/Oslo".
	TimeZone string `json:"time_zone,omitempty"`
}

// A Location is a place on earth, in degrees.
type Location struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

var (
	localePattern   = regexp.MustCompile(`^([A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,8})?$`)
	timeZonePattern = regexp.MustCompile(`^([A-Za-z][\w+/-]{0,63})?$`)
)

// Check returns the error that [Page.SetSurroundings] is bound to give on that
// W3C platform, so that no device is rented in vain.
func (s Surroundings) Check(platformName string) error {
	switch at := s.Location; {
	case at != nil && (!within(at.Latitude, 90) || !within(at.Longitude, 180)):
		return fault.Errorf(ErrInvalidInput, "a latitude is from -90 to 90, and a longitude from -180 to 180")
	case s.ColorScheme != "" && s.ColorScheme != "light" && s.ColorScheme != "dark":
		return fault.Errorf(ErrInvalidInput, "the color scheme is light or dark, not %.40q", s.ColorScheme)
	case !localePattern.MatchString(s.Locale):
		return fault.Errorf(ErrInvalidInput, "%.40q is no language tag; write it like nb-NO", s.Locale)
	case !timeZonePattern.MatchString(s.TimeZone):
		return fault.Errorf(ErrInvalidInput, "%.40q is no time zone; write it like Europe/Oslo", s.TimeZone)
	case s != Surroundings{} && platformOf(Options{Platform: platformName}, nil).fixedSurroundings:
		return fault.Errorf(ErrUnsupported, "on iOS the location, color scheme, locale and time zone are the device's; ask the provider for them in the target's capabilities")
	}
	return nil
}

func within(degrees, limit float64) bool { return -limit <= degrees && degrees <= limit }

// SetSurroundings replaces the surroundings of every tab, and checks that the
// page sees them. What it has already drawn stays, so set them before navigating.
// A setting that the browser lacks is [ErrUnsupported], and then nothing changes.
func (p *Page) SetSurroundings(ctx context.Context, want Surroundings) error {
	if err := want.Check(p.opts.Platform); err != nil {
		return err
	}
	if want.Location != nil {
		want.Location = new(*want.Location)
	}
	return p.do(ctx, func(ctx context.Context, b *browser) error {
		s := &b.surroundings
		before := s.now
		if s.link = p.monitor.liveLink(); len(changedSettings(before, want)) == 0 {
			return nil
		}
		// The browser knows which names exist.
		if err := b.scripts.Ask(ctx, unmetSurroundings.With(want, nil)); err != nil {
			return err
		}
		err := s.change(ctx, b, want)
		if err != nil {
			_ = s.change(context.WithoutCancel(ctx), b, before) // The first error is the one to act on.
		}
		return err
	})
}

// surroundings holds what has been set.
type surroundings struct {
	now  Surroundings
	link *eventLink // nil without BiDi
	// perTab are the settings that went through DevTools, which reaches only the current tab.
	perTab map[*setting]bool
	// sites are those that were allowed the location one by one. It is nil if none need be.
	sites map[string]bool
}

// A setting is one field of [Surroundings], and the commands that set it.
type setting struct {
	name    string
	level   func(*Support) *Level
	differs func(a, b Surroundings) bool
	// devTools is for a browser without that BiDi command, and may be nil.
	bidi, devTools func(Surroundings) (method string, params map[string]any)
}

// orNull gives BiDi's way to say "the browser's own".
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

var settings = []*setting{{
	name:  "location",
	level: func(s *Support) *Level { return &s.Location },
	differs: func(a, b Surroundings) bool {
		return a.Location != b.Location && (a.Location == nil || b.Location == nil || *a.Location != *b.Location)
	},
	bidi: func(s Surroundings) (string, map[string]any) {
		return "emulation.setGeolocationOverride", map[string]any{"coordinates": s.Location}
	},
	devTools: func(s Surroundings) (string, map[string]any) {
		if s.Location == nil {
			return "Emulation.clearGeolocationOverride", map[string]any{}
		}
		return "Emulation.setGeolocationOverride", map[string]any{"latitude": s.Location.Latitude, "longitude": s.Location.Longitude, "accuracy": 1}
	},
}, {
	name:    "color scheme",
	level:   func(s *Support) *Level { return &s.ColorScheme },
	differs: func(a, b Surroundings) bool { return a.ColorScheme != b.ColorScheme },
	bidi: func(s Surroundings) (string, map[string]any) {
		var features map[string]string
		if s.ColorScheme != "" {
			features = map[string]string{"prefers-color-scheme": s.ColorScheme}
		}
		return "emulation.setMediaFeaturesOverride", map[string]any{"features": features}
	},
	devTools: func(s Surroundings) (string, map[string]any) {
		return "Emulation.setEmulatedMedia", map[string]any{"features": []map[string]string{{"name": "prefers-color-scheme", "value": s.ColorScheme}}}
	},
}, {
	name:    "locale",
	level:   func(s *Support) *Level { return &s.Locale },
	differs: func(a, b Surroundings) bool { return a.Locale != b.Locale },
	bidi: func(s Surroundings) (string, map[string]any) {
		return "emulation.setLocaleOverride", map[string]any{"locale": orNull(s.Locale)}
	},
	// DevTools' own would change the formats of numbers and dates, but not the language that a site is asked for.
	devTools: nil,
}, {
	name:    "time zone",
	level:   func(s *Support) *Level { return &s.TimeZone },
	differs: func(a, b Surroundings) bool { return a.TimeZone != b.TimeZone },
	bidi: func(s Surroundings) (string, map[string]any) {
		return "emulation.setTimezoneOverride", map[string]any{"timezone": orNull(s.TimeZone)}
	},
	devTools: func(s Surroundings) (string, map[string]any) {
		return "Emulation.setTimezoneOverride", map[string]any{"timezoneId": s.TimeZone}
	},
}}

func changedSettings(from, to Surroundings) (changed []*setting) {
	for _, each := range settings {
		if each.differs(from, to) {
			changed = append(changed, each)
		}
	}
	return changed
}

// unmetSurroundings names the settings that the page does not see.
var unmetSurroundings = script.Op[Surroundings, map[string]bool]{Name: "unmetSurroundings"}

func (s *surroundings) change(ctx context.Context, b *browser, want Surroundings) error {
	changed, located := changedSettings(s.now, want), s.now.Location != nil
	s.now = want
	var errs []error
	var sent []*setting
	for _, each := range changed {
		if err := s.send(ctx, b, each); err != nil {
			b.known.learn(err, each.level)
			errs = append(errs, err)
		} else if each.differs(want, Surroundings{}) { // Taking one back proves nothing.
			sent = append(sent, each)
		}
	}
	if located != (want.Location != nil) {
		errs = append(errs, s.permitLocation(ctx, b))
	}
	var unmet map[string]bool
	if err := b.scripts.Ask(ctx, unmetSurroundings.With(want, &unmet)); err != nil {
		return err
	}
	for _, each := range sent {
		var err error
		if unmet[each.name] {
			err = fault.Errorf(ErrUnsupported, "the browser accepted the %s, but the page does not see it", each.name)
		}
		b.known.learn(err, each.level)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (s *surroundings) send(ctx context.Context, b *browser, what *setting) error {
	if s.link != nil && !s.perTab[what] {
		method, params := what.bidi(s.now)
		params["userContexts"] = []string{"default"}
		err := s.link.Do(ctx, method, params, nil)
		if _, refused := errors.AsType[*bidi.Error](err); !refused {
			return err
		}
	}
	err := webdriver.ErrUnsupported
	if what.devTools != nil {
		method, params := what.devTools(s.now)
		err = devTools(ctx, b, method, params)
	}
	if errors.Is(err, webdriver.ErrUnsupported) {
		return fault.Errorf(ErrUnsupported, "this browser's %s cannot be set; a local Chromium's can", what.name)
	}
	if err == nil && s.perTab == nil {
		s.perTab = map[*setting]bool{}
	}
	if err == nil {
		s.perTab[what] = true
	}
	return err
}

// devTools sends a command of Chromium's own protocol. Other drivers answer [webdriver.ErrUnsupported].
func devTools(ctx context.Context, b *browser, method string, params map[string]any) error {
	if b.platform.fixedSurroundings {
		return webdriver.ErrUnsupported
	}
	return b.wd.Do(ctx, http.MethodPost, "/goog/cdp/execute", map[string]any{"cmd": method, "params": params}, nil)
}

// enterTab gives the tab that has just been selected what the others have.
func (s *surroundings) enterTab(ctx context.Context, b *browser) error {
	for each := range s.perTab {
		if err := s.send(ctx, b, each); err != nil && !errors.Is(err, webdriver.ErrUnexpectedAlert) {
			return err
		}
	}
	return nil
}

// permitLocation allows pages to ask for the location while one is set.
func (s *surroundings) permitLocation(ctx context.Context, b *browser) error {
	method, params := "Browser.resetPermissions", map[string]any{}
	if s.now.Location != nil {
		method, params = "Browser.setPermission", map[string]any{"permission": map[string]string{"name": "geolocation"}, "setting": "granted"}
	}
	if err := devTools(ctx, b, method, params); !errors.Is(err, webdriver.ErrUnsupported) {
		return err
	}
	if s.now.Location == nil {
		return s.forbidSites(ctx)
	}
	s.sites = map[string]bool{}
	return s.beforeVisit(ctx, b.known.raw().URL)
}

// beforeVisit allows a site the location, in a browser that must be told of each.
func (s *surroundings) beforeVisit(ctx context.Context, address string) error {
	origin, err := originOf(address)
	if err != nil || s.sites == nil || s.sites[origin] || s.link == nil {
		return nil
	}
	s.sites[origin] = true
	return s.setPermission(ctx, origin, "granted")
}

func (s *surroundings) forbidSites(ctx context.Context) (err error) {
	for origin := range s.sites {
		err = errors.Join(err, s.setPermission(ctx, origin, "prompt"))
	}
	s.sites = nil
	return err
}

func (s *surroundings) setPermission(ctx context.Context, origin, state string) error {
	if s.link == nil {
		return nil
	}
	return s.link.Do(ctx, "permissions.setPermission", map[string]any{"descriptor": map[string]string{"name": "geolocation"}, "state": state, "origin": origin}, nil)
}

package page

import "errors"

// A Level says what is known of one capability.
type Level string

// The levels. A capability is Unverified until it has been tried.
const (
	Supported   Level = "supported"
	Unsupported Level = "unsupported"
	Unverified  Level = "unverified"
)

// Support lists what this session has been seen to do. NetworkCapture,
// ResponseBodies, Console and Downloads speak of sites that are not exposed.
type Support struct {
	DOM Level `json:"dom"`
	// Touch says whether a finger's swipe scrolls.
	Touch          Level `json:"touch"`
	Screenshot     Level `json:"screenshot"`
	LiveView       Level `json:"live_view"`
	NetworkCapture Level `json:"network_capture"`
	ResponseBodies Level `json:"response_bodies"`
	Recording      Level `json:"recording"`
	Orientation    Level `json:"orientation"`
	Downloads      Level `json:"downloads"`
	OpenTab        Level `json:"open_tab"`
	Console        Level `json:"console,omitempty"`
	// Exposed says whether the browser has a gateway. Exposed origins then have
	// captures, the console, downloads, routes and logins, whatever other sites have.
	Exposed Level `json:"exposed,omitempty"`
	// HTTPOnlyCookies says whether a cookie can be set as HttpOnly.
	HTTPOnlyCookies Level `json:"http_only_cookies"`
	// These four are the fields of [Surroundings].
	Location    Level `json:"location"`
	ColorScheme Level `json:"color_scheme"`
	Locale      Level `json:"locale"`
	TimeZone    Level `json:"time_zone"`
}

func initialSupport(opts Options) Support {
	support := Support{
		DOM: Unverified, Touch: Unverified, Screenshot: Unverified, LiveView: Unverified,
		NetworkCapture: Unverified, ResponseBodies: Unverified, Recording: Unsupported, Orientation: Unsupported,
		Downloads: Unverified, OpenTab: Unverified, HTTPOnlyCookies: Unverified, Console: Unverified, Exposed: Unsupported,
		Location: Unverified, ColorScheme: Unverified, Locale: Unverified, TimeZone: Unverified,
	}
	if opts.Remote || opts.DownloadDir == "" {
		support.Downloads = Unsupported
	}
	platform := platformOf(opts, nil)
	if platform.cookiesByScript {
		support.HTTPOnlyCookies = Unsupported
	}
	if platform.fixedSurroundings {
		support.Location, support.ColorScheme, support.Locale, support.TimeZone = Unsupported, Unsupported, Unsupported, Unsupported
	}
	if opts.Remote {
		support.NetworkCapture, support.ResponseBodies, support.Orientation = Unsupported, Unsupported, Unverified
	}
	return support
}

// learn records what an attempt showed of one capability. Other failures show nothing.
func (k *known) learn(err error, level func(*Support) *Level) {
	k.setSupport(func(s *Support) {
		if err == nil {
			*level(s) = Supported
		} else if errors.Is(err, ErrUnsupported) {
			*level(s) = Unsupported
		}
	})
}

// Support returns what is known without a request.
func (p *Page) Support() Support { return p.known.supported() }

package page

// A Level says what is known of one capability.
type Level string

// The levels. A capability is Unverified until it has been tried.
const (
	Supported   Level = "supported"
	Unsupported Level = "unsupported"
	Unverified  Level = "unverified"
)

// Support lists what this session has been seen to do.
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
}

func initialSupport(opts Options) Support {
	support := Support{
		DOM: Unverified, Touch: Unverified, Screenshot: Unverified, LiveView: Unverified,
		NetworkCapture: Unverified, ResponseBodies: Unverified, Recording: Unsupported, Orientation: Unsupported,
	}
	if opts.Remote {
		support.NetworkCapture, support.ResponseBodies, support.Orientation = Unsupported, Unsupported, Unverified
	}
	return support
}

// Support returns what is known without a request.
func (p *Page) Support() Support { return p.known.supported() }

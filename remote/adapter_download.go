package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/originhttp"
)

const maxRedirects = 5

// Download copies the file that an artifact links to into w. The credential goes
// along only to the API's own origin: a signed link to a storage service gets
// none, and neither does a redirect that leads there. Only ctx bounds the time.
// A status other than 2xx is an [*APIError].
func (a *API) Download(ctx context.Context, artifact Artifact, w io.Writer) error {
	base, err := url.Parse(a.base)
	if err != nil || a.base == "" {
		return fault.Errorf(ErrNoAPI, "the adapter knows no API for this provider's endpoint; set api_endpoint if it has one")
	}
	link, err := url.Parse(artifact.URL)
	for range maxRedirects + 1 {
		if err != nil || !mayFollow(base, link) {
			return fault.Errorf(errTransport, "the provider's link is not a public https address, so it was not followed")
		}
		if link, err = a.downloadFrom(ctx, base, link, w); link == nil {
			return err
		}
	}
	return fault.Errorf(errTransport, "the provider's link redirects more than %d times", maxRedirects)
}

// mayFollow allows this machine, and plain HTTP there, only to an API that is on it too.
func mayFollow(api, link *url.URL) bool {
	if originhttp.IsLoopback(link) {
		return originhttp.IsLoopback(api) && link.User == nil
	}
	return link.Scheme == "https" && link.Host != "" && link.User == nil
}

// downloadFrom returns the address to try next if it is redirected.
func (a *API) downloadFrom(ctx context.Context, base, link *url.URL, w io.Writer) (next *url.URL, err error) {
	client := a.client
	if originhttp.Origin(link) != originhttp.Origin(base) {
		client = originhttp.NewClient(link, "", a.tls)
		defer client.CloseIdleConnections()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link.String(), nil)
	if err != nil {
		return nil, ErrMalformedReply // err quotes the link
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, unanswered(ctx, err)
	}
	defer response.Body.Close()
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return next, nil
	}
	if response.StatusCode/100 != 2 {
		return nil, &APIError{Status: response.StatusCode}
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return nil, fault.Errorf(errTransport, "the provider's link leads to a web page, such as one for signing in; get the file from its dashboard")
	}
	if _, err = io.Copy(w, response.Body); errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fault.Errorf(errTransport, "the download broke off; try again")
	}
	return nil, err
}

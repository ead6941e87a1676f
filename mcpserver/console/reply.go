package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/mcpserver/panel"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session"
)

// maxRequestBytes leaves room for the longest credential, escaped as JSON.
const maxRequestBytes = 128 << 10

var (
	errBadRequest error = fault.Code("invalid_request")
	errOutdated   error = fault.Code("config_changed")
)

// A failure is an error as the page shows it.
type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// ProviderNote is the provider's own words, which agents never see.
	ProviderNote string `json:"provider_note,omitempty"`
}

func (c *Console) failure(err error) *failure {
	if err == nil {
		return nil
	}
	return &failure{
		Code:    cmp.Or(fault.CodeOf(err), "failed"),
		Message: c.host.Mask(err.Error()), ProviderNote: c.host.Mask(session.ProviderNote(err)),
	}
}

// route serves a handler that leaves its errors to the caller.
func (c *Console) route(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(statusOf(err))
			_ = json.NewEncoder(w).Encode(c.failure(err)) // fails only if the viewer has left
		}
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	case errors.Is(err, panel.ErrUnknown), errors.Is(err, remote.ErrProviderUnknown):
		return http.StatusNotFound
	}
	return http.StatusUnprocessableEntity
}

func writeJSON[T any](w http.ResponseWriter, value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // fails only if the viewer has left
	return nil
}

func writeDone(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// readJSON never repeats the body in its error, since it may hold a credential.
func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&value)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return value, fault.Errorf(errBadRequest, "the request is over %d KiB; send less at a time", maxRequestBytes>>10)
	} else if err != nil {
		return value, fault.Errorf(errBadRequest, "the request is not what this route takes; reload the console")
	}
	return value, nil
}

package console

import (
	"context"
	"net/http"

	"github.com/horizon-browser/sdk/session"
)

func (c *Console) listAllocations(w http.ResponseWriter, _ *http.Request) error {
	allocations, err := c.manager.Allocations()
	if err != nil {
		return err
	}
	return writeJSON(w, append([]session.Allocation{}, allocations...))
}

func (c *Console) allocationRoute(operation func(ctx context.Context, reference string) (session.Allocation, error)) http.HandlerFunc {
	return c.route(func(w http.ResponseWriter, r *http.Request) error {
		_ = c.config.reload() // The last good configuration still serves to clean up.
		allocation, err := operation(r.Context(), r.PathValue("reference"))
		if err != nil {
			return err
		}
		return writeJSON(w, allocation)
	})
}

func (c *Console) forgetAllocation(w http.ResponseWriter, r *http.Request) error {
	return writeDone(w, c.manager.Forget(r.Context(), r.PathValue("reference")))
}

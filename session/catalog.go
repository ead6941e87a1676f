package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/remote"
)

// Failures of a provider's catalog, for [errors.Is].
var (
	// ErrCatalogQuery means that a [DeviceQuery] is out of bounds.
	ErrCatalogQuery error = fault.Code("provider_catalog_invalid_request")
	// ErrCatalogTimeout means that the provider did not send its catalog in time.
	ErrCatalogTimeout error = fault.Code("provider_catalog_timed_out")
	// ErrCatalogUnavailable means that the provider has no catalog, or failed to send it.
	ErrCatalogUnavailable error = fault.Code("provider_catalog_result_unavailable")
	// ErrCatalogOutdated means that the provider no longer lists a catalog target.
	ErrCatalogOutdated error = fault.Code("provider_catalog_refresh_required")
)

const (
	// catalogLifetime spares the provider a download for each page and each search.
	catalogLifetime = 10 * time.Minute
	maxSearchBytes  = 128
	maxOffset       = 50_000
)

// DeviceQuery selects a part of a provider's catalog.
type DeviceQuery struct {
	Provider string
	// Search is up to 128 bytes of words, each of which must occur, in any
	// case, in a device's name, OS or browser.
	Search string
	// Offset skips up to 50,000 matches. A Limit of zero takes all the rest.
	Offset, Limit int
}

// DevicePage is the answer to a [DeviceQuery].
type DevicePage struct {
	Devices []CatalogDevice `json:"devices"`
	// Total counts the matches on all pages.
	Total int `json:"total"`
	// NextOffset is nil on the last page.
	NextOffset *int `json:"next_offset"`
}

// CatalogDevice is an offer, and the name to open it by.
type CatalogDevice struct {
	// Reference works wherever the name of a configured target does.
	Reference string `json:"target"`
	Provider  string `json:"provider"`
	remote.Offer
}

// clone fills in the target's defaults, and shares no map with the kept catalog.
func (d CatalogDevice) clone() CatalogDevice {
	d.Target = remote.Config{Targets: map[string]remote.Target{"": d.Target}}.WithDefaults().Targets[""]
	return d
}

// Devices searches what a provider offers, phones first. It reserves nothing.
// A catalog is kept for ten minutes.
func (m *Manager) Devices(ctx context.Context, query DeviceQuery) (DevicePage, error) {
	switch {
	case len(query.Search) > maxSearchBytes:
		return DevicePage{}, fault.Errorf(ErrCatalogQuery, "the search has %d bytes; shorten it to %d", len(query.Search), maxSearchBytes)
	case query.Offset < 0 || query.Offset > maxOffset || query.Limit < 0:
		return DevicePage{}, fault.Errorf(ErrCatalogQuery, "the offset must be 0 to %d, and the limit not negative", maxOffset)
	}
	catalog, err := m.catalog(ctx, m.settings.Load(), query.Provider, time.Now().Add(-catalogLifetime))
	if err != nil {
		return DevicePage{}, err
	}
	page := DevicePage{Devices: []CatalogDevice{}}
	for _, device := range catalog {
		if !device.Matches(query.Search) {
			continue
		}
		if page.Total++; page.Total > query.Offset && (query.Limit == 0 || len(page.Devices) < query.Limit) {
			page.Devices = append(page.Devices, device.clone())
		}
	}
	if next := query.Offset + len(page.Devices); next < page.Total {
		page.NextOffset = &next
	}
	return page, nil
}

// Target returns the configured target of that name, or the one that a
// [CatalogDevice.Reference] stands for. Only the latter may ask the provider.
func (m *Manager) Target(ctx context.Context, name string) (remote.Target, error) {
	return m.target(ctx, m.settings.Load(), name)
}

func (m *Manager) target(ctx context.Context, config *settings, name string) (remote.Target, error) {
	provider, fromCatalog := remote.CatalogProvider(name)
	if !fromCatalog {
		return config.Target(name)
	}
	// Another process may have listed the device since our catalog was read.
	start := time.Now()
	for _, readSince := range []time.Time{start.Add(-catalogLifetime), start} {
		catalog, err := m.catalog(ctx, config, provider, readSince)
		if err != nil {
			return remote.Target{}, err
		}
		if i := slices.IndexFunc(catalog, func(d CatalogDevice) bool { return d.Reference == name }); i >= 0 {
			return catalog[i].clone().Target, nil
		}
	}
	return remote.Target{}, fault.Errorf(ErrCatalogOutdated, "provider %s does not list that device now; list its devices again and take a target from there", provider)
}

// catalog returns the provider's devices as they were at readSince or later.
func (m *Manager) catalog(ctx context.Context, config *settings, name string, readSince time.Time) ([]CatalogDevice, error) {
	provider, err := config.Provider(name)
	if err != nil {
		return nil, err
	}
	adapter := m.adapters[provider.Adapter]
	reader, ok := adapter.(remote.CatalogReader)
	if !ok {
		return nil, fault.Errorf(ErrCatalogUnavailable, "provider %s has no device catalog, as its adapter is %s; use a configured target", name, provider.Adapter)
	}
	if _, kept := m.catalogs.look(name, provider); !kept.sample.at.Before(readSince) {
		return kept.sample.value, nil
	}
	read := m.catalogs.refresh(ctx, m, config, name, func(ctx context.Context, api *remote.API) ([]CatalogDevice, error) {
		offers, err := reader.Catalog(ctx, api)
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, fault.Errorf(ErrCatalogTimeout, "the catalog of provider %s: %w", name, err)
		} else if err != nil {
			return nil, fault.Errorf(ErrCatalogUnavailable, "the catalog of provider %s: %w", name, err)
		}
		return catalogOf(name, offers), nil
	})
	return read.value, read.err
}

// catalogOf lists each offer once, in an order that holds from page to page.
func catalogOf(provider string, offers []remote.Offer) []CatalogDevice {
	devices := make([]CatalogDevice, len(offers))
	for i, offer := range offers {
		offer.Target.Provider = provider
		devices[i] = CatalogDevice{Reference: offer.Reference(provider), Provider: provider, Offer: offer}
	}
	slices.SortFunc(devices, func(a, b CatalogDevice) int {
		if (a.Device == "") != (b.Device == "") {
			return cmp.Compare(b.Device, a.Device) // the phone comes first
		}
		return cmp.Or(
			cmp.Compare(a.Device, b.Device), cmp.Compare(a.OS, b.OS), cmp.Compare(a.OSVersion, b.OSVersion),
			cmp.Compare(a.Browser, b.Browser), cmp.Compare(a.BrowserVersion, b.BrowserVersion), cmp.Compare(a.Reference, b.Reference),
		)
	})
	return slices.CompactFunc(devices, func(a, b CatalogDevice) bool { return a.Reference == b.Reference })
}

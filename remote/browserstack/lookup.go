package browserstack

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/horizon-browser/sdk/remote"
)

// A lookup is bounded, because an account may make 1,600 calls in five minutes.
const (
	pageSize       = 100
	maxLookupCalls = 50
	newestBuilds   = 3
)

var errLookupTooLong = fmt.Errorf("the account's sessions take more than %d calls to list; give each run a build name of its own", maxLookupCalls)

// Find compares names itself: the provider's filter may match by part, or not at all.
func (adapter) Find(ctx context.Context, api *remote.API, name, build string) ([]remote.Allocation, error) {
	l := &lookup{api: api, name: sessionLabel(name), build: buildLabel(build), searched: map[string]bool{}}
	var err error
	if l.build != "" {
		err = l.searchBuilds(ctx, url.Values{"name": {l.build}}, math.MaxInt)
	} else {
		// The target's extensions or the provider chose the build. It is among
		// the newest, or an older one that runs again.
		if err = l.searchBuilds(ctx, url.Values{}, newestBuilds); err == nil && len(l.found) == 0 {
			err = l.searchBuilds(ctx, url.Values{"status": {"running"}}, math.MaxInt)
		}
	}
	if len(l.found) > 0 && errors.Is(err, errLookupTooLong) {
		return l.found, nil
	} else if err != nil {
		return nil, err
	}
	return l.found, nil
}

// A lookup is one call of Find.
type lookup struct {
	api         *remote.API
	name, build string

	calls    int
	searched map[string]bool // by build id
	found    []remote.Allocation
}

func (l *lookup) searchBuilds(ctx context.Context, filter url.Values, maxBuilds int) error {
	type row struct {
		Build struct {
			ID   string `json:"hashed_id"`
			Name string `json:"name"`
		} `json:"automation_build"`
	}
	for listed, err := range rows[row](ctx, l, "/automate/builds.json", filter) {
		if err != nil {
			return err
		}
		if l.searched[listed.Build.ID] || l.build != "" && listed.Build.Name != l.build {
			continue
		}
		l.searched[listed.Build.ID] = true
		if err := l.searchSessions(ctx, listed.Build.ID); err != nil || len(l.found) > 0 || len(l.searched) >= maxBuilds {
			return err
		}
	}
	return nil
}

func (l *lookup) searchSessions(ctx context.Context, buildID string) error {
	for row, err := range rows[recordReply](ctx, l, "/automate/builds/"+url.PathEscape(buildID)+"/sessions.json", url.Values{}) {
		if err != nil {
			return err
		}
		// A session that starts meanwhile moves the rows, so one can come twice.
		match := remote.Allocation{SessionID: row.Session.ID}
		if l.name != "" && row.Session.Name == l.name && match.SessionID != "" && !slices.Contains(l.found, match) {
			l.found = append(l.found, match)
		}
	}
	return nil
}

// rows yields a list's rows. Only an empty page ends it, since the provider may
// give fewer rows than were asked for.
func rows[Row any](ctx context.Context, l *lookup, path string, query url.Values) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var none Row
		query.Set("limit", strconv.Itoa(pageSize))
		for offset := 0; ; {
			if l.calls++; l.calls > maxLookupCalls {
				yield(none, errLookupTooLong)
				return
			}
			query.Set("offset", strconv.Itoa(offset))
			var page []Row
			if err := l.api.Do(ctx, remote.APIRequest{Path: path, Query: query, MaxReplyBytes: 4 << 20}, &page); err != nil {
				yield(none, err)
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
			if len(page) == 0 {
				return
			}
			offset += len(page)
		}
	}
}

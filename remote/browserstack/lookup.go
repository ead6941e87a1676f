package browserstack

import (
	"context"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"

	"github.com/horizon-browser/sdk/remote"
)

// A lookup is bounded, because an account may make 1,600 calls in five minutes.
const (
	pageSize       = 100
	maxLookupCalls = 50
)

var errLookupTooLong = fmt.Errorf("the account's sessions take more than %d calls to list; give each run a build name of its own", maxLookupCalls)

// Find compares names itself: the provider's filter may match by part, or not at all.
func (adapter) Find(ctx context.Context, api *remote.API, name, build string) ([]remote.Allocation, error) {
	type buildReply struct {
		Build struct {
			ID   string `json:"hashed_id"`
			Name string `json:"name"`
		} `json:"automation_build"`
	}
	name, build = sessionLabel(name), buildLabel(build)
	filter := url.Values{"name": {build}}
	if build == "" {
		filter = url.Values{"status": {"running"}}
	}
	var found []remote.Allocation
	lookup := &pager{api: api}
	for listed, err := range rows[buildReply](ctx, lookup, "/automate/builds.json", filter) {
		if err != nil {
			return nil, err
		}
		if build != "" && listed.Build.Name != build {
			continue
		}
		for row, err := range rows[recordReply](ctx, lookup, "/automate/builds/"+url.PathEscape(listed.Build.ID)+"/sessions.json", url.Values{}) {
			if err != nil {
				return nil, err
			}
			// A session that starts meanwhile moves the rows, so one can come twice.
			match := remote.Allocation{SessionID: row.Session.ID}
			if name != "" && row.Session.Name == name && match.SessionID != "" && !slices.Contains(found, match) {
				found = append(found, match)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found, nil
}

// pager counts the calls of one lookup.
type pager struct {
	api   *remote.API
	calls int
}

// rows yields a list's rows. Only an empty page ends it, since the provider may
// give fewer rows than were asked for.
func rows[Row any](ctx context.Context, p *pager, path string, query url.Values) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var none Row
		query.Set("limit", strconv.Itoa(pageSize))
		for offset := 0; ; {
			if p.calls++; p.calls > maxLookupCalls {
				yield(none, errLookupTooLong)
				return
			}
			query.Set("offset", strconv.Itoa(offset))
			var page []Row
			if err := p.api.Do(ctx, remote.APIRequest{Path: path, Query: query, MaxReplyBytes: 4 << 20}, &page); err != nil {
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

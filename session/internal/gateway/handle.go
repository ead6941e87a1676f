package gateway

import "context"

// A Handle carries a [Session] inside a public type without adding to its API.
// Embed it under an unexported alias; [Of] then finds the session in that type,
// and in any that embeds it. page.New looks for one in its Driver.
//
//	type gatewayHandle = gateway.Handle
//	type Session struct{ gatewayHandle }
type Handle struct{ session *Session }

// Handle returns the handle of s, which may be nil.
func (s *Session) Handle() Handle { return Handle{s} }

func (h Handle) gatewaySession() *Session { return h.session }

// Of returns the session of the [Handle] that holder embeds, or nil.
func Of(holder any) *Session {
	if h, ok := holder.(interface{ gatewaySession() *Session }); ok {
		return h.gatewaySession()
	}
	return nil
}

type expectKey struct{}

// Expect tells whoever opens a browser under the returned context that origins
// may be exposed later, so that it gets a gateway where it can have one.
func Expect(ctx context.Context) context.Context { return context.WithValue(ctx, expectKey{}, true) }

// Expected reports whether ctx comes from [Expect].
func Expected(ctx context.Context) bool { return ctx.Value(expectKey{}) != nil }

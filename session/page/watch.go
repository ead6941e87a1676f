package page

import (
	"context"

	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// An operation that prepares an input also starts a watch in the page; see js/lib/watch.js.
var confirmInput = script.Op[int, seen]{Name: "confirmInput"}

// seen is what the watch noticed.
type seen struct {
	// Heard says that some of the input reached its target, and Received that enough did.
	Heard, Received bool
	// Stray describes what it would have hit instead, and Lost why what was heard is not enough.
	Stray, Lost string
	OpensTab    bool
}

func (s seen) finding() finding {
	switch {
	case s.Received:
		return finding{}
	case s.Lost != "":
		return finding{notTaken, s.Lost}
	case s.Stray != "" && !s.Heard:
		return finding{stopped, s.Stray}
	}
	return unheard
}

var unheard = finding{notTaken, "the page was not seen to receive it"}

// watched returns an input that the watch confirms.
func watched(b *browser, send func(context.Context) error) input {
	b.inputs++
	var s seen
	verdict := confirmInput.With(b.inputs, &s)
	return input{send: send, provedBy: anyReaction, verdict: func() script.Call { return verdict }, confirm: func(ctx context.Context) (finding, error) {
		if err := b.scripts.Resume(ctx, verdict); err != nil {
			return finding{}, err
		}
		if !s.Received {
			b.screen.forgetTaps()
		} else if s.OpensTab {
			announceTabs(ctx, b)
		}
		return s.finding(), nil
	}}
}

// watchedScript is watched for an input that one call of our script makes.
func watchedScript(b *browser, send func(context.Context) error) input {
	in := watched(b, send)
	in.synthetic, in.inScript = true, true
	return in
}

// guarded is watched for an input to a cross-origin frame. If the frame saw none of it,
// a document around it may have stopped it. Each of guards leads to one of those.
func guarded(b *browser, guards []func(), send func(context.Context) error) input {
	in := watched(b, send)
	askFrame := in.confirm
	in.confirm = func(ctx context.Context) (finding, error) {
		found, err := askFrame(ctx)
		if err != nil || found != unheard {
			return found, err
		}
		for _, goTo := range guards {
			goTo()
			// A guard that cannot be asked proves nothing.
			if s := (seen{}); b.scripts.Resume(ctx, confirmInput.With(b.inputs, &s)) == nil && s.Stray != "" {
				return finding{stopped, s.Stray}, nil
			}
		}
		return found, nil
	}
	return in
}

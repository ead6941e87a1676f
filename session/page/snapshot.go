package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/horizon-browser/sdk/internal/callsite"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
)

// A Node is one element.
type Node struct {
	Ref  string `json:"ref"`
	Role string `json:"role"`
	// Name is the accessible name, or the text of an element without a role.
	Name string `json:"name"`
	// Text is what it shows. In a snapshot, only an element with text of its own, a heading, a paragraph or a list item has it.
	Text    string `json:"text"`
	Visible bool   `json:"visible"`
	Enabled bool   `json:"enabled"`
	// Value is what a control holds, unless that is a password, card number or one-time code.
	Value string `json:"value,omitempty"`
	// Checked is set for a checkbox, radio button or switch.
	Checked *bool `json:"checked,omitempty"`
	// Href is a link's address.
	Href string `json:"href,omitempty"`
	// Bounds is nil for an element that is invisible or in a frame.
	Bounds    *Bounds    `json:"bounds"`
	FileInput *FileInput `json:"file_input,omitempty"`
	// Unreachable marks a frame that the driver refused to enter.
	Unreachable bool `json:"unreachable,omitempty"`
}

// Bounds is a box in CSS pixels, from the viewport's corner.
type Bounds struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// FileInput describes an <input type=file>.
type FileInput struct {
	Accept          string `json:"accept"`
	AcceptTruncated bool   `json:"accept_truncated"`
	Multiple        bool   `json:"multiple"`
	Files           int    `json:"files"`
}

// A Version orders looks at the page.
type Version struct {
	// Generation rises with each document and rotation.
	Generation int `json:"generation"`
	// Revision rises with each look within a generation.
	Revision int `json:"revision"`
}

type versions struct {
	last      Version
	rotations int
}

func (b *browser) nextVersion() Version {
	v := &b.versions
	if generation := b.scripts.Generation() + v.rotations; generation != v.last.Generation {
		v.last = Version{Generation: generation}
	}
	v.last.Revision++
	return v.last
}

// A Snapshot is the page as a flat list in document order.
type Snapshot struct {
	Version
	URL   string `json:"url"`
	Title string `json:"title"`
	Nodes []Node `json:"nodes"`
	// Truncated says that the page has more nodes.
	Truncated bool `json:"truncated,omitempty"`
}

// Matches are the result of [Page.Query].
type Matches struct {
	Version
	Nodes []Node `json:"nodes"`
}

// pageNode is a node as the script sends it.
type pageNode struct {
	Node
	// Foreign marks a cross-origin frame.
	Foreign bool `json:"foreign"`
}

type limitArgs struct {
	Limit int `json:"limit"`
}

var (
	listNodes  = script.Op[limitArgs, []pageNode]{Name: "snapshot"}
	queryNodes = script.Op[limitArgs, []pageNode]{Name: "query"}
)

// Snapshot lists the visible elements that have a role, take clicks or hold
// text, those of frames and open shadow roots included. It returns at most
// maxNodes; 0 means 250.
func (p *Page) Snapshot(ctx context.Context, maxNodes int) (snapshot Snapshot, err error) {
	if maxNodes < 0 {
		return snapshot, fault.Errorf(ErrInvalidInput, "the number of nodes cannot be negative")
	}
	limit := cmp.Or(min(maxNodes, 1<<20), 250)
	err = p.do(ctx, func(ctx context.Context, b *browser) error {
		var found []pageNode
		if err := b.scripts.Ask(ctx, listNodes.With(limitArgs{limit + 1}, &found)); err != nil {
			return err
		}
		nodes, err := withFrameNodes(ctx, b, found, limit+1, new(maxForeignFrames))
		state := b.known.report(b.secrets)
		snapshot = Snapshot{b.nextVersion(), state.URL, state.Title, nodes[:min(len(nodes), limit)], len(nodes) > limit}
		return err
	})
	return snapshot, err
}

// maxForeignFrames bounds the cross-origin frames that one look enters, at four requests each.
const maxForeignFrames = 8

// askFrame runs call in the cross-origin frame of that ref, and reports whether that could be done.
func askFrame(ctx context.Context, scripts *script.Conn, ref string, call script.Call) (bool, error) {
	err := scripts.Ask(ctx, call.InFrame(ref))
	if isAny(err, ErrFrameUnreachable, ErrStaleReference, ErrDocumentChanged, ErrInvalidResult, ErrJavaScript) {
		return false, nil
	}
	return err == nil, err
}

func withFrameNodes(ctx context.Context, b *browser, found []pageNode, limit int, framesLeft *int) ([]Node, error) {
	own, err := cleanNodes(b, found, limit)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, 0, len(own))
	for i, node := range own {
		nodes = append(nodes, node)
		if !found[i].Foreign || len(nodes) >= limit || *framesLeft == 0 {
			continue
		}
		*framesLeft--
		var inner []pageNode
		reached, err := askFrame(ctx, b.scripts, node.Ref, listNodes.With(limitArgs{limit - len(nodes)}, &inner))
		if err != nil {
			return nil, err
		}
		nodes[len(nodes)-1].Unreachable = !reached
		below, err := withFrameNodes(ctx, b, inner, limit-len(nodes), framesLeft)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, below...)
	}
	return nodes, nil
}

// cleanNodes checks the nodes that the current document sent.
func cleanNodes(b *browser, found []pageNode, limit int) ([]Node, error) {
	nodes := make([]Node, min(len(found), limit))
	for i := range nodes {
		node := found[i].Node
		if !script.IsRef(node.Ref) {
			return nil, script.Malformed()
		}
		node.Role, node.Name, node.Text = b.secrets.clean(node.Role, 64), b.secrets.clean(node.Name, maxName), b.secrets.clean(node.Text, maxName)
		node.Value, node.Href = b.secrets.clean(node.Value, maxName), b.secrets.clean(node.Href, maxURL)
		if node.FileInput != nil {
			node.FileInput.Accept = b.secrets.clean(node.FileInput.Accept, maxName)
		}
		if b.scripts.Frame() != "" {
			node.Bounds = nil
		}
		nodes[i] = node
	}
	return slices.Clip(nodes), nil
}

// Query returns the elements that match target now, visible or not. It returns
// at most maxResults; 0 means 50.
func (p *Page) Query(ctx context.Context, target Target, maxResults int) (matches Matches, err error) {
	err = p.runStep(ctx, Query(target, maxResults, &matches))
	return matches, err
}

// Query is the step of [Page.Query].
func Query(target Target, maxResults int, matches *Matches) Step {
	limit := cmp.Or(maxResults, 50)
	return Step{words: "query " + target.words(), target: target, site: callsite.Here(), check: func() (work, error) {
		if maxResults < 0 {
			return work{}, invalidf("the number of results cannot be negative")
		}
		var found []pageNode
		call := queryNodes.On(target.script(), limitArgs{limit}, &found)
		return work{opening: func(*browser) opening { return opening{call: call, whole: true} }, do: func(ctx context.Context, p *Page) error {
			return p.do(ctx, func(ctx context.Context, b *browser) error {
				b.scripts.LookAhead(b.nextSteps(false)...)
				if err := b.scripts.Ask(ctx, call); err != nil {
					return err
				}
				nodes, err := cleanNodes(b, found, limit)
				store(matches, Matches{b.nextVersion(), nodes})
				return err
			})
		}}, target.Validate()
	}}
}

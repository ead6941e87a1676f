package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/horizon-browser/sdk/internal/fault"
)

// A Node is one element. It never holds a typed value.
type Node struct {
	Ref  string `json:"ref"`
	Role string `json:"role"`
	// Name is the accessible name, or the text of an element without a role.
	Name string `json:"name"`
	// Text is set for an element with text of its own, a heading, a paragraph or a list item.
	Text    string `json:"text"`
	Visible bool   `json:"visible"`
	Enabled bool   `json:"enabled"`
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

func (c *command) nextVersion() Version {
	c.documents.revision++
	return Version{c.documents.generation, c.documents.revision}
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

// pageNode is a node as the library sends it.
type pageNode struct {
	Node
	// Foreign marks a cross-origin frame.
	Foreign bool `json:"foreign"`
}

// Snapshot lists the visible elements that have a role, take clicks or hold
// text, those of frames and open shadow roots included. It returns at most
// maxNodes; 0 means 250.
func (p *Page) Snapshot(ctx context.Context, maxNodes int) (snapshot Snapshot, err error) {
	if maxNodes < 0 {
		return snapshot, fault.Errorf(ErrInvalidInput, "the number of nodes cannot be negative")
	}
	limit := cmp.Or(min(maxNodes, 1<<20), 250)
	err = p.do(ctx, func(ctx context.Context, c *command) error {
		var found []pageNode
		if _, err := c.look(ctx, request{Op: "snapshot", Limit: limit + 1}, &found); err != nil {
			return err
		}
		nodes, err := c.withFrameNodes(ctx, found, limit+1, new(maxForeignFrames))
		state := c.State()
		snapshot = Snapshot{c.nextVersion(), state.URL, state.Title, nodes[:min(len(nodes), limit)], len(nodes) > limit}
		return err
	})
	return snapshot, err
}

// maxForeignFrames bounds the cross-origin frames that one look enters, at four requests each.
const maxForeignFrames = 8

// lookInFrame runs req in a cross-origin frame, and reports whether that could be done.
func (c *command) lookInFrame(ctx context.Context, ref string, req request, result any) (bool, error) {
	err := c.enter(ctx, ref)
	if err == nil {
		_, err = c.call(ctx, req, result)
	}
	if isAny(err, ErrFrameUnreachable, ErrStaleReference, ErrDocumentChanged, ErrInvalidResult, ErrJavaScript) {
		c.frames = nil
		return false, nil
	}
	return err == nil, err
}

func (c *command) withFrameNodes(ctx context.Context, found []pageNode, limit int, framesLeft *int) ([]Node, error) {
	own, err := c.cleanNodes(found, limit)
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
		reached, err := c.lookInFrame(ctx, node.Ref, request{Op: "snapshot", Limit: limit - len(nodes)}, &inner)
		if err != nil {
			return nil, err
		}
		nodes[len(nodes)-1].Unreachable = !reached
		below, err := c.withFrameNodes(ctx, inner, limit-len(nodes), framesLeft)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, below...)
	}
	return nodes, nil
}

// cleanNodes checks the nodes that the current document sent.
func (c *command) cleanNodes(found []pageNode, limit int) ([]Node, error) {
	nodes := make([]Node, min(len(found), limit))
	for i := range nodes {
		node := found[i].Node
		if !refPattern.MatchString(node.Ref) {
			return nil, malformed()
		}
		node.Role, node.Name, node.Text = c.clean(node.Role, 64), c.clean(node.Name, maxName), c.clean(node.Text, maxName)
		if node.FileInput != nil {
			node.FileInput.Accept = c.clean(node.FileInput.Accept, maxName)
		}
		if len(c.frames) > 0 {
			node.Bounds = nil
		}
		nodes[i] = node
	}
	return slices.Clip(nodes), nil
}

// Query returns the elements that match target now, visible or not. It returns
// at most maxResults; 0 means 50.
func (p *Page) Query(ctx context.Context, target Target, maxResults int) (matches Matches, err error) {
	if err := target.Validate(); err != nil {
		return matches, err
	}
	if maxResults < 0 {
		return matches, fault.Errorf(ErrInvalidInput, "the number of results cannot be negative")
	}
	limit := cmp.Or(maxResults, 50)
	err = p.do(ctx, func(ctx context.Context, c *command) error {
		var found []pageNode
		if _, err := c.look(ctx, request{Op: "query", Target: target, Limit: limit}, &found); err != nil {
			return err
		}
		nodes, err := c.cleanNodes(found, limit)
		matches = Matches{c.nextVersion(), nodes}
		return err
	})
	return matches, err
}

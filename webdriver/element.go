package webdriver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
)

// The keys that mark a reference among JSON values.
const (
	elementKey       = "element-6066-11e4-a52e-4f735466cecf"
	legacyElementKey = "ELEMENT"
	shadowRootKey    = "shadow-6066-11e4-a52e-4f735466cecf"
)

// A Locator says how to find elements.
type Locator struct {
	Using string `json:"using"`
	Value string `json:"value"`
}

// ByCSS finds by CSS selector.
func ByCSS(selector string) Locator { return Locator{"css selector", selector} }

// ByXPath finds by XPath expression.
func ByXPath(expression string) Locator { return Locator{"xpath", expression} }

// ByTagName finds by tag.
func ByTagName(tag string) Locator { return Locator{"tag name", tag} }

// ByLinkText finds links whose text is exactly text.
func ByLinkText(text string) Locator { return Locator{"link text", text} }

// ByPartialLinkText finds links whose text contains text.
func ByPartialLinkText(text string) Locator { return Locator{"partial link text", text} }

// An ElementID names an element. In JSON it is a WebDriver element reference,
// so a script's result can be decoded into it; null leaves it empty.
type ElementID string

// MarshalJSON writes the keys of both dialects.
func (id ElementID) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]string{elementKey: string(id), legacyElementKey: string(id)})
}

// UnmarshalJSON reads either dialect, and refuses an empty id.
func (id *ElementID) UnmarshalJSON(data []byte) error {
	var reference map[string]json.RawMessage
	if err := json.Unmarshal(data, &reference); err != nil || reference == nil {
		return err
	}
	if *id = ElementID(cmp.Or(jsonText(reference[elementKey]), jsonText(reference[legacyElementKey]))); *id == "" {
		return errors.New("not an element reference")
	}
	return nil
}

// An Element is a node of a document. Its commands fail with [ErrStaleElement]
// once the node is gone.
type Element struct {
	session *Session
	id      ElementID
}

// Element returns a handle on the element of that id. It sends nothing.
func (s *Session) Element(id ElementID) *Element { return &Element{s, id} }

// ID returns the server's name for the element.
func (e *Element) ID() ElementID { return e.id }

// MarshalJSON lets an Element be a script's argument.
func (e *Element) MarshalJSON() ([]byte, error) { return e.id.MarshalJSON() }

func (e *Element) path(command string) string {
	return "/element/" + url.PathEscape(string(e.id)) + command
}

// Find returns the first element of the current document that matches, or [ErrNoSuchElement].
func (s *Session) Find(ctx context.Context, by Locator) (*Element, error) {
	return s.findOne(ctx, search("/element", by))
}

// FindAll returns the elements of the current document that match.
func (s *Session) FindAll(ctx context.Context, by Locator) ([]*Element, error) {
	return s.findAll(ctx, search("/elements", by))
}

// ActiveElement returns the element that has the focus.
func (s *Session) ActiveElement(ctx context.Context) (*Element, error) {
	return s.findOne(ctx, request{method: http.MethodGet, path: "/element/active"})
}

// Find returns the first descendant that matches, or [ErrNoSuchElement].
func (e *Element) Find(ctx context.Context, by Locator) (*Element, error) {
	return e.session.findOne(ctx, search(e.path("/element"), by))
}

// FindAll returns the descendants that match.
func (e *Element) FindAll(ctx context.Context, by Locator) ([]*Element, error) {
	return e.session.findAll(ctx, search(e.path("/elements"), by))
}

func search(path string, by Locator) request {
	return request{method: http.MethodPost, path: path, body: by, reads: true}
}

func (s *Session) findOne(ctx context.Context, req request) (*Element, error) {
	var id ElementID
	if err := s.call(ctx, req, &id); err != nil {
		return nil, err
	}
	if id == "" {
		return nil, req.unreadable(http.StatusOK, "the reply has no element")
	}
	return s.Element(id), nil
}

func (s *Session) findAll(ctx context.Context, req request) ([]*Element, error) {
	var ids []ElementID
	if err := s.call(ctx, req, &ids); err != nil {
		return nil, err
	}
	elements := make([]*Element, len(ids))
	for i, id := range ids {
		if id == "" {
			return nil, req.unreadable(http.StatusOK, "the reply has a null element")
		}
		elements[i] = s.Element(id)
	}
	return elements, nil
}

// Click scrolls the element into view and clicks its centre. Drivers report
// success for a disabled element too.
func (e *Element) Click(ctx context.Context) error { return e.session.post(ctx, e.path("/click"), nil) }

// Clear empties a field and takes the focus from it.
func (e *Element) Clear(ctx context.Context) error { return e.session.post(ctx, e.path("/clear"), nil) }

// SendKeys focuses the element and types text, which may hold keys such as
// [KeyEnter]. For a file input, text is paths on the browser's machine, one a line.
func (e *Element) SendKeys(ctx context.Context, text string) error {
	return e.session.post(ctx, e.path("/value"), map[string]string{"text": text})
}

// Text returns the element's rendered text.
func (e *Element) Text(ctx context.Context) (string, error) {
	return get[string](ctx, e.session, e.path("/text"))
}

// TagName returns the element's tag.
func (e *Element) TagName(ctx context.Context) (string, error) {
	return get[string](ctx, e.session, e.path("/name"))
}

// Attribute returns an attribute's value, and whether the element has it.
func (e *Element) Attribute(ctx context.Context, name string) (value string, ok bool, err error) {
	found, err := get[*string](ctx, e.session, e.path("/attribute/"+url.PathEscape(name)))
	if found == nil {
		return "", false, err
	}
	return *found, true, err
}

// Property returns a JavaScript property of the element.
func (e *Element) Property(ctx context.Context, name string) (json.RawMessage, error) {
	return get[json.RawMessage](ctx, e.session, e.path("/property/"+url.PathEscape(name)))
}

// CSSValue returns the computed value of a style property.
func (e *Element) CSSValue(ctx context.Context, property string) (string, error) {
	return get[string](ctx, e.session, e.path("/css/"+url.PathEscape(property)))
}

// Rect returns the element's box, relative to the document.
func (e *Element) Rect(ctx context.Context) (Rect, error) {
	return get[Rect](ctx, e.session, e.path("/rect"))
}

// Selected reports whether a checkbox, radio button or option is on.
func (e *Element) Selected(ctx context.Context) (bool, error) {
	return get[bool](ctx, e.session, e.path("/selected"))
}

// Enabled reports whether a form control is not disabled.
func (e *Element) Enabled(ctx context.Context) (bool, error) {
	return get[bool](ctx, e.session, e.path("/enabled"))
}

// Displayed reports whether the driver takes the element to be visible.
func (e *Element) Displayed(ctx context.Context) (bool, error) {
	return get[bool](ctx, e.session, e.path("/displayed"))
}

// ComputedRole returns the ARIA role that the browser gives the element.
func (e *Element) ComputedRole(ctx context.Context) (string, error) {
	return get[string](ctx, e.session, e.path("/computedrole"))
}

// ComputedLabel returns the accessible name that the browser gives the element.
func (e *Element) ComputedLabel(ctx context.Context) (string, error) {
	return get[string](ctx, e.session, e.path("/computedlabel"))
}

// Screenshot returns a PNG of the element.
func (e *Element) Screenshot(ctx context.Context) ([]byte, error) {
	return get[[]byte](ctx, e.session, e.path("/screenshot"))
}

// A ShadowRoot is the shadow tree of an element.
type ShadowRoot struct {
	session *Session
	path    string
}

// ShadowRoot returns the element's shadow tree, or [ErrNoSuchShadowRoot].
func (e *Element) ShadowRoot(ctx context.Context) (*ShadowRoot, error) {
	req := request{method: http.MethodGet, path: e.path("/shadow")}
	var reference map[string]string
	if err := e.session.call(ctx, req, &reference); err != nil {
		return nil, err
	}
	if reference[shadowRootKey] == "" {
		return nil, req.unreadable(http.StatusOK, "the reply has no shadow root")
	}
	return &ShadowRoot{e.session, "/shadow/" + url.PathEscape(reference[shadowRootKey])}, nil
}

// Find returns the first element of the tree that matches, or [ErrNoSuchElement].
func (r *ShadowRoot) Find(ctx context.Context, by Locator) (*Element, error) {
	return r.session.findOne(ctx, search(r.path+"/element", by))
}

// FindAll returns the elements of the tree that match.
func (r *ShadowRoot) FindAll(ctx context.Context, by Locator) ([]*Element, error) {
	return r.session.findAll(ctx, search(r.path+"/elements", by))
}

package trace

import "errors"

// A Picture is a PNG or a JPEG.
type Picture struct {
	// Label is such as "expected". A step's labelled pictures are shown side by
	// side, and one without a label is its frame in the film strip.
	Label string `json:"label,omitempty"`
	Data  []byte `json:"data"`
	// Mark is where the step's target is, or zero.
	Mark Box `json:"mark,omitzero"`
}

// A Box is a part of a picture, in fractions of its width and height.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// WithPictures returns err with pictures that explain it. A step or a tool that
// fails with that error, wrapped or not, has them in its trace.
func WithPictures(err error, pictures ...Picture) error {
	if err == nil {
		return nil
	}
	return &picturedError{err, pictures}
}

// PicturesOf returns what [WithPictures] added to err.
func PicturesOf(err error) []Picture {
	if pictured, ok := errors.AsType[*picturedError](err); ok {
		return pictured.pictures
	}
	return nil
}

type picturedError struct {
	error
	pictures []Picture
}

func (e *picturedError) Unwrap() error { return e.error }

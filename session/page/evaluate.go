package page

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/webdriver"
)

// syntaxPattern tells a script that did not compile, and so did not run.
var syntaxPattern = regexp.MustCompile(`(?i)SyntaxError|unexpected (token|identifier|keyword|end|string|number)|missing \)`)

// Evaluate runs a JavaScript expression in the top document, at most once, and
// returns its value as JSON; undefined is null. The expression may use await,
// and a promise is awaited. Statements work too, and give the value of the
// last, unless the page's content security policy forbids eval.
func (p *Page) Evaluate(ctx context.Context, expression string) (value json.RawMessage, err error) {
	source := strings.TrimRight(expression, "; \t\r\n")
	if source == "" || len(expression) > maxExpression {
		return nil, fault.Errorf(ErrInvalidInput, "an expression must have 1 to %d bytes", maxExpression)
	}
	err = p.act(ctx, func(ctx context.Context, c *command) (err error) {
		value, err = c.evaluate(ctx, source)
		if e, ok := errors.AsType[*webdriver.Error](err); ok && errors.Is(err, webdriver.ErrJavaScript) && (e.Message == "" || syntaxPattern.MatchString(e.Message)) {
			quoted, _ := json.Marshal(source)
			value, err = c.evaluate(ctx, "(0,eval)("+string(quoted)+")")
		}
		if errors.Is(err, ErrDocumentChanged) {
			return fault.Errorf(ErrDocumentChanged, "the page navigated before the expression gave its value; it was not run again")
		}
		return err
	})
	return value, err
}

func (c *command) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	c.evaluations++
	if _, err := c.look(ctx, request{Op: "allowEvaluation", ID: c.evaluations}, nil); err != nil {
		return nil, err
	}
	req := request{Op: "evaluate", ID: c.evaluations, Limit: maxResult, expression: expression, resumes: true}
	var outcome struct{ JSON, Error string }
	for {
		req.Patience = max(1, min(slice, time.Until(c.until)).Milliseconds())
		_, err := c.call(ctx, req, &outcome)
		if err == nil {
			break
		}
		if errors.Is(err, context.DeadlineExceeded) || (mayMend(err) && !c.pause(ctx, 50*time.Millisecond)) {
			return nil, fault.Errorf(ErrEvaluationTimeout, "the expression did not finish in time; it may still be running")
		} else if !mayMend(err) {
			return nil, err
		}
		req.expression = ""
	}
	switch {
	case outcome.Error != "":
		return nil, fault.Errorf(ErrJavaScript, "the expression threw: %s", c.clean(outcome.Error, maxMessage))
	case len(outcome.JSON) > maxResult:
		return nil, fault.Errorf(ErrResultTooLarge, "the result is over 1 MiB; return less")
	case !json.Valid([]byte(outcome.JSON)):
		return nil, malformed()
	}
	return c.cleanJSON([]byte(outcome.JSON)), nil
}

var jsonScalarPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*`)

// cleanJSON masks secrets in valid JSON, and mends halves of surrogate pairs.
func (p *Page) cleanJSON(data []byte) json.RawMessage {
	return jsonScalarPattern.ReplaceAllFunc(data, func(scalar []byte) []byte {
		text := string(scalar)
		if scalar[0] == '"' {
			_ = json.Unmarshal(scalar, &text) // It is valid.
		}
		cleaned := p.clean(text, 4*maxResult)
		if cleaned == text && !bytes.Contains(scalar, []byte(`\ud`)) {
			return scalar
		}
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(cleaned) // A string always encodes.
		return bytes.TrimSpace(quoted.Bytes())
	})
}

// script runs a short synchronous script in the driver's current frame, and decodes its result.
func (c *command) script(ctx context.Context, result any, source string, args ...any) error {
	raw, err := c.wd.Execute(ctx, source, args...)
	if err != nil {
		return c.scriptError(err)
	}
	if result != nil && json.Unmarshal(raw, result) != nil {
		return malformed()
	}
	return nil
}

package page

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/session/page/internal/script"
	"github.com/horizon-browser/sdk/session/page/internal/textcut"
)

// Evaluate runs a JavaScript expression in the top document, at most once, and
// returns its value as JSON; undefined is null. The expression may use await,
// and a promise is awaited. Statements work too, and give the value of the
// last, unless the page's content security policy forbids eval.
func (p *Page) Evaluate(ctx context.Context, expression string) (value json.RawMessage, err error) {
	err = p.runStep(ctx, Evaluate(expression, &value))
	return value, err
}

// Evaluate is the step of [Page.Evaluate]. value may be nil.
func Evaluate(expression string, value *json.RawMessage) Step {
	source := strings.TrimRight(expression, "; \t\r\n")
	var err error
	if source == "" || len(expression) > maxExpression {
		err = invalidf("an expression must have 1 to %d bytes", maxExpression)
	}
	return commandStep("evaluate a script", func(ctx context.Context, p *Page) error {
		return p.act(ctx, func(ctx context.Context, b *browser) error {
			outcome, err := evaluate(ctx, b, Target{}, source, "")
			if err == nil && outcome.Unstarted { // It did not compile as an expression.
				quoted, _ := json.Marshal(source)
				outcome, err = evaluate(ctx, b, Target{}, "(0,eval)("+string(quoted)+")", "")
			}
			if err != nil {
				return err
			}
			result, err := outcome.value(b.secrets)
			store(value, result)
			return err
		})
	}).refusing(err)
}

// Call runs a JavaScript function at most once, and decodes what it returns or
// resolves to. The function gets target's element, unless that is the zero
// Target, and then args, which travel as JSON and so need no quoting:
//
//	width, err := page.Call[float64](ctx, p, page.CSS("#map"), `(el, unit) => el.clientWidth / unit`, 16)
func Call[R any](ctx context.Context, p *Page, target Target, function string, args ...any) (result R, err error) {
	source := strings.TrimRight(function, "; \t\r\n")
	encoded, err := json.Marshal(append([]any{}, args...))
	if err != nil || source == "" || len(source)+len(encoded) > maxExpression {
		return result, fault.Errorf(ErrInvalidInput, "give a function, with arguments that can be written as JSON, of at most %d bytes together", maxExpression)
	}
	if err := target.validateOptional(); err != nil {
		return result, err
	}
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		outcome, err := evaluate(ctx, b, target, source, string(encoded))
		if err != nil {
			return err
		}
		value, err := outcome.value(b.secrets)
		if err == nil && json.Unmarshal(value, &result) != nil {
			return fault.Errorf(ErrInvalidResult, "the function returned %s, which is no %T", textcut.Shorten(string(value), 200), result)
		}
		return err
	})
	return result, err
}

type evaluationArgs struct {
	ID    int `json:"id"`
	Limit int `json:"limit"`
	// Call holds the arguments, as JSON, if the expression is a function to call.
	Call string `json:"call,omitempty"`
}

type evaluated struct {
	JSON, Error string
	Unstarted   bool
}

var (
	refFor           = script.Op[script.None, string]{Name: "refFor"}
	startEvaluation  = script.Op[evaluationArgs, script.None]{Name: "startEvaluation", Once: true}
	evaluationResult = script.Op[evaluationArgs, evaluated]{Name: "evaluationResult"}
)

func evaluate(ctx context.Context, b *browser, target Target, expression, arguments string) (outcome evaluated, err error) {
	expression, arguments = b.gateway().ToBrowser(expression), b.gateway().ToBrowser(arguments)
	// The first request finds the document, and any dialog. The expression can then run nowhere else.
	var element script.Target
	find := script.Ping
	if target != (Target{}) {
		find = refFor.On(target.script(), script.None{}, &element.Ref)
	}
	if err := b.scripts.Await(ctx, find); err != nil {
		return outcome, err
	}
	b.evaluations++
	args := evaluationArgs{b.evaluations, maxResult, arguments}
	result := evaluationResult.With(args, &outcome)
	err = b.scripts.ResumeAwait(ctx, startEvaluation.On(element, args, nil).WithExpression(expression), result)
	if script.IsInterrupted(err) {
		b.dialogs.mayOpen()
	}
	if script.IsInterrupted(err) || (script.WaitingMayHelp(err) && !b.deadline.Passed()) {
		err = b.scripts.ResumeAwait(ctx, result)
	}
	b.dialogs.mayOpen()
	switch {
	case errors.Is(err, ErrDocumentChanged):
		err = fault.Errorf(ErrDocumentChanged, "the page navigated before the expression gave its value; it was not run again")
	case errors.Is(err, context.DeadlineExceeded):
		err = fault.Errorf(ErrEvaluationTimeout, "the expression did not finish in time; it may still be running")
	}
	return outcome, err
}

func (outcome evaluated) value(secrets *secrets) (json.RawMessage, error) {
	switch {
	case outcome.Unstarted:
		return nil, fault.Errorf(ErrJavaScript, "the script did not run; check its syntax")
	case outcome.Error != "":
		return nil, fault.Errorf(ErrJavaScript, "the expression threw: %s", secrets.clean(outcome.Error, maxMessage))
	case len(outcome.JSON) > maxResult:
		return nil, fault.Errorf(ErrResultTooLarge, "the result is over 1 MiB; return less")
	case !json.Valid([]byte(outcome.JSON)):
		return nil, script.Malformed()
	}
	return cleanJSON([]byte(outcome.JSON), secrets), nil
}

var jsonScalarPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*`)

// cleanJSON masks secrets in valid JSON, and mends halves of surrogate pairs.
func cleanJSON(data []byte, secrets *secrets) json.RawMessage {
	return jsonScalarPattern.ReplaceAllFunc(data, func(scalar []byte) []byte {
		text := string(scalar)
		if scalar[0] == '"' {
			_ = json.Unmarshal(scalar, &text) // It is valid.
		}
		cleaned := secrets.mask(text)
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

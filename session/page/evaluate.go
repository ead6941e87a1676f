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
)

// Evaluate runs a JavaScript expression in the top document, at most once, and
// returns its value as JSON; undefined is null. The expression may use await,
// and a promise is awaited. Statements work too, and give the value of the
// last, unless the page's content security policy forbids eval.
func (p *Page) Evaluate(ctx context.Context, expression string) (value json.RawMessage, err error) {
	source := strings.TrimRight(expression, "; \t\r\n")
	if source == "" || len(expression) > maxExpression {
		return nil, fault.Errorf(ErrInvalidInput, "an expression must have 1 to %d bytes", maxExpression)
	}
	err = p.act(ctx, func(ctx context.Context, b *browser) error {
		outcome, err := evaluate(ctx, b, source)
		if err == nil && outcome.Unstarted { // It did not compile as an expression.
			quoted, _ := json.Marshal(source)
			outcome, err = evaluate(ctx, b, "(0,eval)("+string(quoted)+")")
		}
		if err == nil {
			value, err = outcome.value(b.secrets)
		}
		return err
	})
	return value, err
}

type evaluationArgs struct {
	ID    int `json:"id"`
	Limit int `json:"limit"`
}

type evaluated struct {
	JSON, Error string
	Unstarted   bool
}

var (
	startEvaluation  = script.Op[evaluationArgs, script.None]{Name: "startEvaluation", Once: true}
	evaluationResult = script.Op[evaluationArgs, evaluated]{Name: "evaluationResult"}
)

func evaluate(ctx context.Context, b *browser, expression string) (outcome evaluated, err error) {
	// The first request finds the document, and any dialog. The expression can then run nowhere else.
	if err := b.scripts.Ask(ctx, script.Ping.With(script.None{}, nil)); err != nil {
		return outcome, err
	}
	b.evaluations++
	args := evaluationArgs{b.evaluations, maxResult}
	result := evaluationResult.With(args, &outcome)
	err = b.scripts.ResumeAwait(ctx, startEvaluation.With(args, nil).WithExpression(expression), result)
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

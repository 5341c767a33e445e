// Package assistant is a small reference Chief: the loop between a model and
// package chief, which is all that `liaison ask` adds. A host can start from it.
package assistant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/liaison/liaison/shared/chief"
)

// These stop a model that goes round in circles. Liaison's rate limits would
// too, but not before the model's bill had grown.
const (
	maxMoves = 16
	maxCalls = 48
)

var errEndless = fmt.Errorf("the model had not answered after %d rounds or %d tool calls, so it was stopped", maxMoves, maxCalls)

// Model starts a conversation, with the tools of package chief on offer.
type Model func(system, question string) (Conversation, error)

// Conversation gets a model's next move, given the results of its last move's
// calls, in their order. It keeps the history in its provider's own form.
type Conversation func(ctx context.Context, results []chief.Result) (Move, error)

// Move is a model's reply: tool calls, or else its answer.
type Move struct {
	Text  string
	Calls []chief.ToolCall
	// Cut says that the model ran out of tokens partway.
	Cut bool
}

// Ask puts a question to a model, and runs its tool calls until it answers.
// Even after an error, the turn's receipt says what was done.
func Ask(ctx context.Context, model Model, turn *chief.Turn, question string) (string, error) {
	briefing, err := turn.Briefing(ctx)
	if err != nil {
		return "", err
	}
	system := "You are Chief, an assistant at work. Answer briefly, in plain text. Today is " +
		time.Now().Format("Monday 2 January 2006") + ".\n\n" + briefing
	next, err := model(system, question)
	if err != nil {
		return "", err
	}
	var results []chief.Result
	calls := 0
	for range maxMoves {
		move, err := next(ctx, results)
		switch calls += len(move.Calls); {
		case err != nil:
			return "", fmt.Errorf("asking the model: %w", err)
		case move.Cut:
			// Its calls are dropped: half a call could be a different one.
			return move.Text, errors.New("the model ran out of tokens before it had finished")
		case len(move.Calls) == 0:
			return move.Text, nil
		case calls > maxCalls:
			return "", errEndless
		}
		results = nil
		for _, call := range move.Calls {
			results = append(results, turn.Run(ctx, call))
		}
	}
	return "", errEndless
}

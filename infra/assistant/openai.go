package assistant

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/liaison/liaison/shared/chief"
)

// OpenAI is a model behind any Chat Completions endpoint. The SDK reads
// OPENAI_BASE_URL and OPENAI_API_KEY, unless options say otherwise.
func OpenAI(name string, options ...option.RequestOption) Model {
	// One service rather than openai.NewClient keeps the others out of the binary.
	chat := openai.NewChatCompletionService(append(openai.DefaultClientOptions(), options...)...)
	return func(system, question string) (Conversation, error) {
		c := &completions{chat: chat, request: openai.ChatCompletionNewParams{
			Model:    name,
			Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(system), openai.UserMessage(question)},
		}}
		for _, tool := range chief.Tools() {
			function := openai.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
			if err := json.Unmarshal(tool.InputSchema, &function.Parameters); err != nil {
				return nil, err
			}
			c.request.Tools = append(c.request.Tools, openai.ChatCompletionFunctionTool(function))
		}
		return c.next, nil
	}
}

type completions struct {
	chat    openai.ChatCompletionService
	request openai.ChatCompletionNewParams
	// asked is the last move's calls.
	asked []openai.ChatCompletionMessageToolCallUnion
}

func (c *completions) next(ctx context.Context, results []chief.Result) (Move, error) {
	for i, result := range results {
		c.request.Messages = append(c.request.Messages, openai.ToolMessage(result.Text(), c.asked[i].ID))
	}
	reply, err := c.chat.New(ctx, c.request)
	if err != nil {
		return Move{}, err
	}
	if len(reply.Choices) == 0 {
		return Move{}, errors.New("the reply holds no message")
	}
	message := reply.Choices[0].Message
	c.request.Messages, c.asked = append(c.request.Messages, message.ToParam()), message.ToolCalls
	move := Move{Text: message.Content + message.Refusal, Cut: reply.Choices[0].FinishReason == "length"}
	for _, call := range c.asked {
		move.Calls = append(move.Calls, chief.ToolCall{Name: call.Function.Name, Arguments: []byte(call.Function.Arguments)})
	}
	return move, nil
}

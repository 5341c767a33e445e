package assistant

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/chief"
)

// Bedrock is a model or an inference profile behind Bedrock's Converse API.
func Bedrock(id string, settings aws.Config) Model {
	bedrock := bedrockruntime.NewFromConfig(settings)
	return func(system, question string) (Conversation, error) {
		c := &converse{bedrock: bedrock, request: bedrockruntime.ConverseInput{
			ModelId:    &id,
			System:     []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: system}},
			ToolConfig: &types.ToolConfiguration{},
		}}
		c.tell(&types.ContentBlockMemberText{Value: question})
		for _, tool := range chief.Tools() {
			var schema any
			if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
				return nil, err
			}
			c.request.ToolConfig.Tools = append(c.request.ToolConfig.Tools, &types.ToolMemberToolSpec{Value: types.ToolSpecification{
				Name: &tool.Name, Description: &tool.Description,
				InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(schema)},
			}})
		}
		return c.next, nil
	}
}

type converse struct {
	bedrock *bedrockruntime.Client
	request bedrockruntime.ConverseInput
	// asked is the ids of the last move's calls.
	asked []*string
}

func (c *converse) tell(blocks ...types.ContentBlock) {
	c.request.Messages = append(c.request.Messages, types.Message{Role: types.ConversationRoleUser, Content: blocks})
}

func (c *converse) next(ctx context.Context, results []chief.Result) (Move, error) {
	// Converse wants all of a move's results in one message. Their status field
	// is left out, as only some models take it and the text says as much.
	var blocks []types.ContentBlock
	for i, result := range results {
		blocks = append(blocks, &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{
			ToolUseId: c.asked[i],
			Content:   []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: result.Text()}},
		}})
	}
	if blocks != nil {
		c.tell(blocks...)
	}
	reply, err := c.bedrock.Converse(ctx, &c.request)
	if err != nil {
		return Move{}, err
	}
	message, ok := reply.Output.(*types.ConverseOutputMemberMessage)
	if !ok {
		return Move{}, errors.New("the reply holds no message")
	}
	c.request.Messages, c.asked = append(c.request.Messages, message.Value), nil
	move := Move{Cut: reply.StopReason == types.StopReasonMaxTokens}
	for _, block := range message.Value.Content {
		switch block := block.(type) {
		case *types.ContentBlockMemberText:
			move.Text += block.Value
		case *types.ContentBlockMemberToolUse:
			call := chief.ToolCall{Name: aws.ToString(block.Value.Name)}
			if block.Value.Input != nil {
				if call.Arguments, err = block.Value.Input.MarshalSmithyDocument(); err != nil {
					return Move{}, err
				}
			}
			move.Calls, c.asked = append(move.Calls, call), append(c.asked, block.Value.ToolUseId)
		}
	}
	return move, nil
}

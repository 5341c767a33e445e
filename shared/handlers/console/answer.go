package console

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// answer is an app's own words. Pages show it only in a frame that says so.
type answer struct {
	Source, Text string
	// Whole is all of the answer as JSON, where Text is only its readable part.
	Whole string
}

func answerOf(outside *api.Outside, name string) *answer {
	if outside == nil {
		return nil
	}
	a := &answer{Source: cmp.Or(name, outside.Source)}
	var whole []string
	for _, value := range [][]byte{outside.Result, outside.Error, outside.Questions} {
		if len(value) > 0 {
			whole = append(whole, indent(value))
		}
	}
	a.Text = strings.Join(whole, "\n")
	if text := textContent(outside.Result); text != "" {
		a.Text, a.Whole = text, a.Text
	}
	return a
}

// textContent is what an MCP result says in text, or nothing for any other result.
func textContent(result []byte) string {
	var mcp struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	if json.Unmarshal(result, &mcp) != nil {
		return ""
	}
	var blocks []string
	for _, block := range mcp.Content {
		if block.Text != "" {
			blocks = append(blocks, indent(jsontext.Value(block.Text)))
		}
	}
	return strings.Join(blocks, "\n\n")
}

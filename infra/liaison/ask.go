package main

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/liaison/liaison/infra/assistant"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/chief"
)

func init() { register[askCmd](groupUse, "ask", "Ask a model to do something with your apps.") }

const modelHelp = `Choose a model that can use tools, with --model or LIAISON_MODEL:

  Amazon Bedrock, with your AWS credentials or those of --model-profile:
    export LIAISON_MODEL=bedrock:MODEL_OR_INFERENCE_PROFILE_ID

  OpenAI:
    export LIAISON_MODEL=openai:MODEL OPENAI_API_KEY=KEY

  Any OpenAI-compatible endpoint, such as Ollama's:
    export LIAISON_MODEL=openai:MODEL OPENAI_BASE_URL=http://127.0.0.1:11434/v1`

type askCmd struct {
	Question     []string      `arg:"" sep:"none" help:"What you want, in your own words."`
	Model        string        `env:"LIAISON_MODEL" placeholder:"PROVIDER:MODEL" help:"The model."`
	ModelProfile string        `env:"LIAISON_MODEL_PROFILE" placeholder:"NAME" help:"AWS profile for Bedrock, if it is not the one for Liaison."`
	Timeout      time.Duration `default:"5m" help:"When to stop waiting for the answer."`
}

func (c *askCmd) Help() string { return modelHelp }

type askReply struct {
	// Answer is the model's words. Receipt is Liaison's.
	Answer  string        `json:"answer"`
	Receipt chief.Receipt `json:"receipt"`
	Turn    string        `json:"turn"`
}

func (c *askCmd) Run(ctx context.Context, s *session) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	model, err := c.model(ctx)
	if err != nil {
		return err
	}
	liaison, err := s.client(ctx)
	if err != nil {
		return err
	}
	// No history outlives the command, so each question is a turn of its own.
	reply := askReply{Turn: "ask-" + strings.ToLower(rand.Text())}
	turn := chief.NewTurn(liaison, reply.Turn)
	reply.Answer, err = assistant.Ask(ctx, model, turn, strings.Join(c.Question, " "))
	reply.Receipt = turn.Receipt()

	status := api.Succeeded
	if err != nil {
		s.warn(err.Error())
		status = api.Failed
	}
	// What is left open matters more to a script than how the model ended.
	for _, open := range []api.Status{api.NeedsInput, api.PendingApproval, api.Approved, api.Running, api.Unknown} {
		if slices.ContainsFunc(reply.Receipt, func(e chief.Entry) bool { return e.Status == open }) {
			status = open
		}
	}
	return s.outcome(reply, status, func(p *page) {
		p.quote(reply.Answer)
		p.receipt(reply.Receipt)
	})
}

func (c *askCmd) model(ctx context.Context) (assistant.Model, error) {
	switch provider, name, _ := strings.Cut(strings.TrimSpace(c.Model), ":"); {
	case provider == "":
		return nil, usageError("no model is configured. " + modelHelp)
	case provider == "openai" && name != "":
		if os.Getenv("OPENAI_API_KEY")+os.Getenv("OPENAI_BASE_URL") == "" {
			return nil, usageError("neither OPENAI_API_KEY nor OPENAI_BASE_URL is set. " + modelHelp)
		}
		return assistant.OpenAI(name), nil
	case provider == "bedrock" && name != "":
		settings, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(c.ModelProfile))
		if err == nil && settings.Region == "" {
			err = usageError("Bedrock needs a region: set AWS_REGION, or one in the AWS profile")
		}
		return assistant.Bedrock(name, settings), err
	default:
		return nil, usageError("the model must be bedrock:MODEL or openai:MODEL. " + modelHelp)
	}
}

func (p *page) receipt(receipt chief.Receipt) {
	if p.text.Len() > 0 {
		p.line("")
	}
	p.line("Receipt, from Liaison:")
	if len(receipt) == 0 {
		p.line("  No app was called.")
	}
	for _, entry := range receipt {
		if entry.What == "" {
			p.line("  %s", entry.Verdict())
		} else {
			p.line("  %s: %s", entry.What, entry.Verdict())
		}
		switch {
		case entry.Status == api.PendingApproval:
			p.line("    %s", entry.Approval.URL)
		case entry.Status != api.Succeeded:
			p.line("    %s", entry.Message)
		}
	}
}

// Package bridge publishes events to an Amazon EventBridge bus.
package bridge

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/leaves/events"
)

// Source is the source of every event. Its detail-type is the event's type.
const Source = "liaison"

// attempts bounds the tries for an entry that fails inside a successful reply,
// which the SDK does not retry.
const attempts = 3

// Publisher is an events.Publisher on one bus. It needs events:PutEvents.
type Publisher struct {
	client *eventbridge.Client
	bus    string
}

// New uses the bus with this name or ARN.
func New(client *eventbridge.Client, bus string) *Publisher { return &Publisher{client, bus} }

// Publish implements events.Publisher.
func (p *Publisher) Publish(ctx context.Context, e events.Event) error {
	detail, err := json.Marshal(e)
	if err != nil {
		return err
	}
	input := &eventbridge.PutEventsInput{Entries: []types.PutEventsRequestEntry{{
		EventBusName: &p.bus, Source: new(Source), DetailType: new(string(e.Type)), Detail: new(string(detail)),
	}}}
	var reason string
	for range attempts {
		out, err := p.client.PutEvents(ctx, input)
		if err != nil {
			return fmt.Errorf("publish %s: %w", e.Type, err)
		}
		if out.FailedEntryCount == 0 {
			return nil
		}
		for _, entry := range out.Entries {
			reason = aws.ToString(entry.ErrorCode)
		}
	}
	return fmt.Errorf("publish %s: EventBridge did not take the event: %s", e.Type, reason)
}

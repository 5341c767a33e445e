// Package dynamo is the store on DynamoDB. Each table has a string partition
// key "pk", a string sort key "sk", and "ttl" as its time-to-live attribute.
package dynamo

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

// Store implements store.Store. Its methods need these IAM actions:
//
//	Get, Usage   GetItem          Put          PutItem
//	BatchGet     BatchGetItem     Delete       DeleteItem
//	Query        Query            BatchWrite   BatchWriteItem
//	Admit        UpdateItem, GetItem and PutItem
type Store struct {
	client *dynamodb.Client
	names  map[store.Table]string
}

// New uses the tables with these names. Timeouts and retries are the client's;
// every request here is safe to retry.
func New(client *dynamodb.Client, names map[store.Table]string) *Store {
	return &Store{client, names}
}

func (s *Store) table(t store.Table) *string { return new(s.names[t]) }

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, key store.Key) (store.Item, error) {
	found, err := s.get(ctx, key)
	if err != nil {
		return store.Item{}, err
	}
	if len(found) == 0 {
		return store.Item{Key: key}, store.ErrNotFound
	}
	return decodeItem(key.Table, found)
}

func (s *Store) get(ctx context.Context, key store.Key) (row, error) {
	if err := rules.CheckKey(key); err != nil {
		return nil, err
	}
	out, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: s.table(key.Table), Key: encodeKey(key), ConsistentRead: new(true),
	})
	if err != nil {
		return nil, err
	}
	return out.Item, nil
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, item store.Item, cond store.Cond) error {
	if err := rules.CheckItem(item); err != nil {
		return err
	}
	return s.put(ctx, item.Table, encodeItem(item), cond)
}

func (s *Store) put(ctx context.Context, table store.Table, item row, cond store.Cond) error {
	in := &dynamodb.PutItemInput{TableName: s.table(table), Item: item}
	if cond.Checked {
		expression, values := condition(cond)
		in.ConditionExpression = new(expression + " OR rev = :own")
		in.ExpressionAttributeValues = row{":own": item["rev"]}
		if values != nil {
			in.ExpressionAttributeValues[":rev"] = values[":rev"]
		}
	}
	_, err := s.client.PutItem(ctx, in)
	return conflict(err)
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, key store.Key, cond store.Cond) error {
	if err := rules.CheckKey(key); err != nil {
		return err
	}
	in := &dynamodb.DeleteItemInput{TableName: s.table(key.Table), Key: encodeKey(key)}
	if cond.Checked {
		expression, values := condition(cond)
		in.ConditionExpression, in.ExpressionAttributeValues = &expression, values
	}
	_, err := s.client.DeleteItem(ctx, in)
	return conflict(err)
}

func condition(cond store.Cond) (string, row) {
	if cond.Rev == "" {
		return "attribute_not_exists(pk)", nil
	}
	return "rev = :rev", row{":rev": text(cond.Rev)}
}

func conflict(err error) error {
	if _, failed := errors.AsType[*types.ConditionalCheckFailedException](err); failed {
		return store.ErrConflict
	}
	return err
}

// Query implements store.Store.
func (s *Store) Query(ctx context.Context, q store.Query) (store.Page, error) {
	if err := rules.CheckKey(store.Key{Table: q.Table, PK: q.PK, SK: "-"}); err != nil {
		return store.Page{}, err
	}
	r := rules.RangeOf(q)
	if r.Empty() {
		return store.Page{}, nil
	}
	in := s.queryInput(q, r)
	var page store.Page
	for {
		out, err := s.client.Query(ctx, in)
		if err != nil {
			return store.Page{}, err
		}
		page.More = len(out.LastEvaluatedKey) > 0
		for _, found := range out.Items {
			it, err := decodeItem(q.Table, found)
			if err != nil {
				return store.Page{}, err
			}
			if it.SK != q.After && it.SK != r.To {
				page.Items = append(page.Items, it)
			}
		}
		if q.Limit > 0 && len(page.Items) > q.Limit {
			page = store.Page{Items: page.Items[:q.Limit], More: true}
		}
		if len(page.Items) > 0 || !page.More {
			return page, nil
		}
		in.ExclusiveStartKey = out.LastEvaluatedKey
	}
}

// queryInput asks for the range with both its ends, as BETWEEN is the only way
// to give two. Query drops the ends that the range excludes.
func (s *Store) queryInput(q store.Query, r rules.Range) *dynamodb.QueryInput {
	expression, values := "pk = :pk", row{":pk": text(q.PK)}
	from := max(q.Prefix, q.After)
	switch {
	case from != "" && r.To != "":
		expression += " AND sk BETWEEN :from AND :to"
		values[":from"], values[":to"] = text(from), text(r.To)
	case from != "":
		expression += " AND sk >= :from"
		values[":from"] = text(from)
	case r.To != "":
		expression += " AND sk < :to"
		values[":to"] = text(r.To)
	}
	in := &dynamodb.QueryInput{
		TableName: s.table(q.Table), KeyConditionExpression: &expression, ExpressionAttributeValues: values,
		ConsistentRead: new(true), ScanIndexForward: new(!q.Descending),
	}
	if q.Limit > 0 {
		// One more for each end, and one to learn whether the page is the last.
		in.Limit = new(int32(min(q.Limit, rules.MaxPage)) + 3) //nolint:gosec // min bounds it
	}
	return in
}

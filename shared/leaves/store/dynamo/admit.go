package dynamo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

const (
	// quotaPrefix keeps a quota's list apart from the item's other attributes.
	quotaPrefix = "q:"
	// trimAt is how many dead entries are worth a write to remove: 20 calls'
	// worth, which keeps a quiet workspace's item within one write unit.
	trimAt = 40
)

// Admit implements store.Store, as one conditional update: a quota has room if
// the entry at its limit is missing or has left the window.
func (s *Store) Admit(ctx context.Context, a store.Admission) (store.Verdict, error) {
	if err := rules.CheckAdmission(a); err != nil {
		return store.Verdict{}, err
	}
	var verdict store.Verdict
	err := untilProcessed(ctx, func() (bool, error) {
		out, err := s.client.UpdateItem(ctx, s.admitInput(a))
		if err = conflict(err); err == nil {
			s.trim(ctx, a, out.Attributes)
			verdict.Admitted = true
			return true, nil
		} else if !errors.Is(err, store.ErrConflict) {
			return false, err
		}
		// A refusal does not say which quota was full. If none is by now, a
		// caller with a later clock has trimmed the item: ask again.
		item, err := s.get(ctx, a.Key)
		if refusal := decodeWindows(item).Judge(a); !refusal.Admitted {
			verdict = refusal
			return true, nil
		}
		return false, err
	})
	return verdict, err
}

func (s *Store) admitInput(a store.Admission) *dynamodb.UpdateItemInput {
	names := map[string]string{"#ttl": "ttl"}
	updates := []string{"rev = :rev", "v = :v", "#ttl = :ttl"}
	var conditions []string
	for i, q := range a.Quotas {
		name := fmt.Sprintf("#q%d", i)
		names[name] = quotaPrefix + q.Name
		updates = append(updates, fmt.Sprintf("%s = list_append(:now, if_not_exists(%[1]s, :none))", name))
		conditions = append(conditions, fmt.Sprintf("(attribute_not_exists(%s[%d]) OR %[1]s[%[2]d] <= :cut)", name, q.Limit-1))
	}
	return &dynamodb.UpdateItemInput{
		TableName: s.table(a.Key.Table), Key: encodeKey(a.Key),
		UpdateExpression:         new("SET " + strings.Join(updates, ", ")),
		ConditionExpression:      new(strings.Join(conditions, " AND ")),
		ExpressionAttributeNames: names,
		ExpressionAttributeValues: row{
			":rev": text(store.NewRev()), ":v": number(store.Format), ":ttl": number(rules.Expiry(a).Unix()),
			":now": list(a.Now.UnixMicro()), ":none": list(), ":cut": number(rules.Cut(a)),
		},
		ReturnValues: types.ReturnValueAllNew,
	}
}

// trim rewrites the item without its dead entries, unless it has changed. The
// slot is already taken, so on any failure it leaves the job to a later caller.
func (s *Store) trim(ctx context.Context, a store.Admission, item row) {
	windows := decodeWindows(item)
	if windows.Trim(rules.Cut(a)) < trimAt {
		return
	}
	trimmed := encodeItem(store.Item{Key: a.Key, Rev: store.NewRev(), Expires: rules.Expiry(a)})
	for name, times := range windows {
		trimmed[quotaPrefix+name] = list(times...)
	}
	_ = s.put(ctx, a.Key.Table, trimmed, store.IfRev(textOf(item["rev"])))
}

// Usage implements store.Store.
func (s *Store) Usage(ctx context.Context, a store.Admission) ([]int, error) {
	item, err := s.get(ctx, a.Key)
	if err != nil {
		return nil, err
	}
	return decodeWindows(item).Usage(a), nil
}

func list(times ...int64) types.AttributeValue {
	values := make([]types.AttributeValue, len(times))
	for i, at := range times {
		values[i] = number(at)
	}
	return &types.AttributeValueMemberL{Value: values}
}

func decodeWindows(item row) rules.Windows {
	windows := rules.Windows{}
	for attribute, value := range item {
		name, isQuota := strings.CutPrefix(attribute, quotaPrefix)
		if times, ok := value.(*types.AttributeValueMemberL); ok && isQuota {
			for _, at := range times.Value {
				windows[name] = append(windows[name], numberOf(at))
			}
		}
	}
	return windows
}

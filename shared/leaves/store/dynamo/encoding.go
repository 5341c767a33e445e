package dynamo

import (
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

type row = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

// textOf is empty for a missing attribute.
func textOf(v types.AttributeValue) string {
	if s, ok := v.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// numberOf is zero for a missing attribute.
func numberOf(v types.AttributeValue) (n int64) {
	if digits, ok := v.(*types.AttributeValueMemberN); ok {
		n, _ = strconv.ParseInt(digits.Value, 10, 64)
	}
	return n
}

func encodeKey(k store.Key) row { return row{"pk": text(k.PK), "sk": text(k.SK)} }

func encodeItem(it store.Item) row {
	r := encodeKey(it.Key)
	r["rev"], r["v"] = text(it.Rev), number(store.Format)
	if len(it.Data) > 0 {
		r["data"] = &types.AttributeValueMemberB{Value: it.Data}
	}
	if it.Parts != 0 {
		r["parts"] = number(int64(it.Parts))
	}
	if !it.Expires.IsZero() {
		r["ttl"] = number(it.Expires.Unix())
	}
	for _, a := range it.Attrs {
		if a.Number {
			r[a.Name] = &types.AttributeValueMemberN{Value: a.Value}
		} else {
			r[a.Name] = text(a.Value)
		}
	}
	return r
}

func decodeItem(table store.Table, r row) (store.Item, error) {
	it := store.Item{
		Key: store.Key{Table: table, PK: textOf(r["pk"]), SK: textOf(r["sk"])},
		Rev: textOf(r["rev"]), Parts: int(numberOf(r["parts"])),
	}
	if data, ok := r["data"].(*types.AttributeValueMemberB); ok {
		it.Data = data.Value
	}
	if ttl := numberOf(r["ttl"]); ttl != 0 {
		it.Expires = time.Unix(ttl, 0)
	}
	for name, value := range r {
		if rules.Reserved(name) {
			continue
		}
		switch v := value.(type) {
		case *types.AttributeValueMemberS:
			it.Attrs = append(it.Attrs, store.Attr{Name: name, Value: v.Value})
		case *types.AttributeValueMemberN:
			it.Attrs = append(it.Attrs, store.Attr{Name: name, Value: v.Value, Number: true})
		}
	}
	return it, rules.CheckFormat(int(numberOf(r["v"])))
}

package api

import (
	"fmt"
	"io"
	"log/slog"
)

// Secret is a credential in transit. It marshals as its value, since it must
// cross the wire, but prints and logs as a mask.
type Secret string

const mask = "[secret]"

// Format implements fmt.Formatter for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, mask) }

// LogValue implements slog.LogValuer.
func (Secret) LogValue() slog.Value { return slog.StringValue(mask) }

package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
)

// series is a group of outcomes that share a colour.
type series struct {
	Label string
	Tone  tone
	Total int
}

// allSeries is in the order of a bar's parts, from the bottom.
var allSeries = []series{
	{Label: "Succeeded", Tone: good},
	{Label: "Waiting", Tone: info},
	{Label: "Stopped here", Tone: plain},
	{Label: "Failed or not sent", Tone: bad},
	{Label: "Unknown", Tone: warn},
}

// chart is stacked bars, measured in percent so that it needs no script to fit
// its width. The content policy allows attributes, but no inline style.
type chart struct {
	Total, Top, Middle int
	Bars               []bar
	Series             []series
	First, Last        moment
	// CountedSince is set if older calls were too many to count.
	CountedSince time.Time
}

type bar struct {
	X, Width string
	Title    string
	Parts    []barPart
}

type barPart struct {
	Y, Height string
	Tone      tone
}

func chartOf(summary api.AuditSummary) chart {
	c := chart{Series: slices.Clone(allSeries), CountedSince: summary.CountedSince}
	if len(summary.Buckets) == 0 {
		return c
	}
	style := "minute"
	if time.Duration(summary.StepS)*time.Second > time.Hour {
		style = "date"
	}
	c.First, c.Last = when(style, summary.Buckets[0].Start), when(style, summary.Buckets[len(summary.Buckets)-1].Start)

	tallest := 0
	stacks := make([]map[tone]int, len(summary.Buckets))
	for i, bucket := range summary.Buckets {
		stacks[i] = map[tone]int{}
		height := 0
		for status, calls := range bucket.Calls {
			stacks[i][toneOf(status)] += calls
			height += calls
		}
		c.Total, tallest = c.Total+height, max(tallest, height)
	}
	c.Middle = roundUp((tallest + 1) / 2)
	c.Top = 2 * c.Middle

	const filled = 0.72 // of each bar's slot
	slot := 1 / float64(len(stacks))
	for i, stack := range stacks {
		b := bar{X: percent((float64(i) + (1-filled)/2) * slot), Width: percent(filled * slot)}
		says, height := []string{when(style, summary.Buckets[i].Start).Text}, 0
		for j, s := range c.Series {
			if calls := stack[s.Tone]; calls > 0 {
				height += calls
				c.Series[j].Total += calls
				b.Parts = append(b.Parts, barPart{percent(1 - float64(height)/float64(c.Top)), percent(float64(calls) / float64(c.Top)), s.Tone})
				says = append(says, s.Label+": "+number(calls))
			}
		}
		b.Title = strings.Join(says, "\n")
		c.Bars = append(c.Bars, b)
	}
	return c
}

// toneOf is a call's series. One that is approved is still waiting to run.
func toneOf(status api.Status) tone {
	if status == api.Approved {
		return info
	}
	return badgeOf(status).Tone
}

// roundUp raises n to a number with one significant digit, and at least 1.
func roundUp(n int) int {
	unit := 1
	for n > 10*unit {
		unit *= 10
	}
	return max(1, (n+unit-1)/unit*unit)
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

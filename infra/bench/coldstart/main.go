// Coldstart prints each function's size, and its time from exec to its first
// reply as a ratio to an empty handler's. The payload is one that every function
// refuses by itself, so the time holds no request to AWS.
package main

import (
	"context"
	"debug/buildinfo"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/liaison/liaison/infra/lambdatest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// The yardsticks, and how many times their start a function may take.
const (
	withDynamo, withDynamoTarget = "withdynamo", 1.4
	withAll, callTarget          = "withall", 1.25
)

func main() {
	rounds := flag.Int("rounds", 21, "starts of each function, taken in turn")
	flag.Parse()
	if err := run(context.Background(), *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, rounds int) error {
	dir, err := lambdatest.Build(ctx, "./functions/...", "./infra/bench/coldstart/"+withDynamo, "./infra/bench/coldstart/"+withAll)
	if err != nil {
		return err
	}
	names := []string{withDynamo, withAll}
	for _, a := range api.Actions() {
		names = append(names, a.Name)
	}
	times := map[string][]time.Duration{}
	for range max(rounds, 1) {
		for _, name := range names {
			took, err := firstReply(ctx, filepath.Join(dir, name))
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			times[name] = append(times[name], took)
		}
	}
	return report(dir, names, func(name string) float64 {
		slices.Sort(times[name])
		return times[name][len(times[name])/2].Seconds() * 1000
	})
}

func firstReply(ctx context.Context, binary string) (time.Duration, error) {
	env := []string{"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=bench", wiring.BaseURL + "=https://liaison.example.com"}
	for _, name := range slices.Concat(wiring.Resources, []string{wiring.AuditTableARN, wiring.Exports, wiring.ExportDays}) {
		env = append(env, name+"=1")
	}
	began := time.Now()
	e, err := lambdatest.Start(binary, env, time.Minute, io.Discard)
	if err != nil {
		return 0, err
	}
	defer e.Close()
	_, err = e.Invoke(ctx, []byte("[]"))
	return time.Since(began), err
}

func report(dir string, names []string, median func(name string) float64) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "FUNCTION\tMiB\tMS\tRATIO\tTO\tTARGET")
	for _, name := range names {
		path := filepath.Join(dir, name)
		file, err := os.Stat(path)
		if err != nil {
			return err
		}
		info, err := buildinfo.ReadFile(path)
		if err != nil {
			return err
		}
		yardstick, target := withDynamo, withDynamoTarget
		if slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return strings.HasSuffix(m.Path, "/mcp-go") }) {
			yardstick, target = withAll, callTarget
		}
		ratio, verdict := median(name)/median(yardstick), ""
		switch {
		case name == yardstick, yardstick == withAll && name != api.Call.Name:
		case ratio <= target:
			verdict = fmt.Sprintf("%.2f met", target)
		default:
			verdict = fmt.Sprintf("%.2f MISSED", target)
		}
		_, _ = fmt.Fprintf(w, "%s\t%.1f\t%.1f\t%.2f\t%s\t%s\n", name, float64(file.Size())/(1<<20), median(name), ratio, yardstick, verdict)
	}
	return w.Flush()
}

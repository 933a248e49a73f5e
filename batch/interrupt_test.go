package batch_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnInterruptedResumeLeavesTheWholeOutput(t *testing.T) {
	service, err := batch.Open(filepath.Join(t.TempDir(), "sheaf.db"), batch.Options{})
	must(t, err)
	defer service.Close()
	var items []job.Item
	for i := range 10_000 {
		items = append(items, job.NewItem(fmt.Sprint("no URL ", i)))
	}
	settings, destination := job.Defaults(), job.Destination{File: filepath.Join(t.TempDir(), "out.jsonl")}
	settings.SkipInvalid = true
	draft, err := batch.Check(batch.Items(items...), settings)
	must(t, err)
	j, err := service.Submit(draft, destination)
	must(t, err)
	claim, err := service.Claim(j)
	must(t, err)
	defer claim.Release()

	work := func(stopAfter int) string {
		target, err := output.Reserve(destination, nil)
		must(t, err)
		defer target.Release()
		sink, err := target.Begin(settings.Shape)
		must(t, err)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		_, err = service.Work(ctx, claim, batch.WorkOptions{Sink: sink, Observe: func(*job.Result) {
			if stopAfter--; stopAfter == 0 {
				interrupt()
			}
		}})
		must(t, err)
		content, err := os.ReadFile(destination.File)
		must(t, err)
		return string(content)
	}
	if whole, after := work(-1), work(100); whole == "" || after != whole {
		t.Fatalf("%d bytes became %d", len(whole), len(after))
	}
}

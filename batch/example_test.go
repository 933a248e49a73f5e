package batch_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<html><h1>Page %s</h1></html>", r.URL.Path[1:])
	}))
	defer site.Close()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	service, err := batch.Open(filepath.Join(dir, "sheaf.db"), batch.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer service.Close()

	draft, err := batch.Check(batch.Items(job.NewItem(site.URL+"/one"), job.NewItem(site.URL+"/two")), job.Defaults())
	if err != nil {
		log.Panic(err)
	}
	submitted, err := service.Submit(draft, job.Destination{Ordered: true})
	if err != nil {
		log.Panic(err)
	}
	claim, err := service.Claim(submitted)
	if err != nil {
		log.Panic(err)
	}
	defer claim.Release()

	sink := batch.SinkFunc(func(r *job.Result) error {
		_, err := fmt.Printf("%d %s %s\n", r.Seq, r.Status, r.Content.Markdown)
		return err
	})
	finished, err := service.Work(context.Background(), claim, batch.WorkOptions{Sink: sink})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(finished.Status)
	// Output:
	// 0 succeeded # Page one
	// 1 succeeded # Page two
	// completed
}

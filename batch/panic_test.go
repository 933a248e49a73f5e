package batch_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// A faultyBrowser panics in a request, and in the conversion of a page that needs a browser.
type faultyBrowser struct{}

func (faultyBrowser) Available() *job.Failure { panic("in a conversion") }
func (faultyBrowser) Tabs() int               { return 1 }
func (faultyBrowser) EndJob(string)           {}
func (faultyBrowser) Close()                  {}

func (faultyBrowser) Load(context.Context, string, fetcher.Request) (fetcher.Step, error) {
	panic("in a request")
}

func TestAPanicCostsItsItemOnly(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/app" {
			fmt.Fprint(w, `<!doctype html><script src="/app.js"></script><div id="root"></div>`)
		} else {
			fmt.Fprint(w, "A page")
		}
	}))
	defer site.Close()
	service, err := batch.Open(filepath.Join(t.TempDir(), "sheaf.db"), batch.Options{Browser: func(*fetcher.Fetcher) batch.Browser { return faultyBrowser{} }})
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	rendered := job.NewItem(site.URL)
	rendered.Overrides = `{"render":"always"}`
	var items []job.Item
	for range 20 {
		items = append(items, job.NewItem(site.URL+"/app"), rendered, job.NewItem(site.URL))
	}
	draft, err := batch.Check(batch.Items(items...), job.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]int{}
	err = service.Scrape(t.Context(), draft, batch.SinkFunc(func(r *job.Result) error {
		if r.Failure != nil {
			got[r.Failure.Message]++
		} else {
			got[string(r.Content.Markdown)]++
		}
		return nil
	}))
	const fault = "the page set off a fault in sheaf: "
	if want := map[string]int{"A page": 20, fault + "in a conversion": 20, fault + "in a request": 20}; err != nil || !maps.Equal(got, want) {
		t.Fatalf("got %v and %v, want %v", got, err, want)
	}
}

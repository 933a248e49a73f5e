package browser

import (
	"fmt"
	"sync/atomic"
	"testing"
)

// BenchmarkLoad keeps every tab busy with a small app that asks for its data once.
func BenchmarkLoad(b *testing.B) {
	s := newSite(b, map[string]string{"/": `<script src="/app.js"></script>`})
	s.answer("/app.js", 200, `fetch("/after/10ms").then(r => r.text()).then(say)`, "Cache-Control", "max-age=3600", "Content-Type", "text/javascript")
	for _, tab := range []string{"kept", "new"} {
		b.Run(tab, func(b *testing.B) {
			r := newRigWith(b, Options{})
			var pages atomic.Int32
			load := func() {
				n, jobID := pages.Add(1), "job"
				if tab == "new" {
					jobID = fmt.Sprint(n)
				}
				r.loadFor(jobID, r.request(fmt.Sprint(s.URL, "/", n), "")).shows("said:late")
			}
			together(load, load, load, load, load, load, load, load)
			b.SetParallelism(4)
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					load()
				}
			})
			b.StopTimer()
		})
	}
}

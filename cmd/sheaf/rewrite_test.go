//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestARunThatFailsBeforeItsFirstResultLeavesTheEarlierOutput(t *testing.T) {
	for _, form := range effort(outputForms()[1:5], outputForms()) {
		t.Run(form.flags[1], func(t *testing.T) {
			h := newHome(t)
			s := newSite(t, serveNoise(100))
			h.run(0, append([]string{"run", h.write("urls.txt", s.urls(3)...)}, form.flags...)...)
			earlier := h.read(form.file)
			h.env = append(h.env, "TMPDIR="+h.path("gone")) // where a large page would be kept
			h.run(1, append([]string{"run", newSite(t, serveNoise(5<<20)).URL}, form.flags...)...)
			equal(t, "the output is as it was", h.read(form.file) == earlier, true)
		})
	}
}

func TestAResumeOnADamagedDatabaseLeavesTheOnlyGoodCopy(t *testing.T) {
	for _, form := range effort(outputForms()[:2], outputForms()) {
		t.Run(form.flags[1], func(t *testing.T) {
			h := newHome(t)
			const items, length = 600, 100 // more than is read at once
			s := newSite(t, serveNoise(length))
			h.run(0, append([]string{"run", h.write("urls.txt", s.urls(items)...)}, form.flags...)...)
			content := []byte(h.read("data/sheaf/sheaf.db"))
			clear(content[strings.LastIndex(string(content), s.urls(items)[items-1])/8192*8192:][:8192])
			h.putDatabase(content)
			h.run(1, "resume", "last").says("damaged")
			holdsNoise(t, form.read(h), items, length)
		})
	}
}

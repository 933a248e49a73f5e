package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// The test binary is the Colly peer when compare starts it as that.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == collyCommand {
		main()
		return
	}
	os.Exit(m.Run())
}

func TestSheafAndAPeerGetEveryPageOfATinyScenario(t *testing.T) {
	dir := t.TempDir()
	sheaf := filepath.Join(dir, "sheaf")
	if out, err := exec.Command("go", "build", "-C", "../..", "-o", sheaf, "./cmd/sheaf").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	var saved bytes.Buffer
	zipper := gzip.NewWriter(&saved)
	_, _ = zipper.Write([]byte("<h1>A saved page</h1>")) // into memory
	zipper.Close()
	if err := os.WriteFile(filepath.Join(dir, "1.html.gz"), saved.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"small"}, {"-corpus", dir, "markdown"}} {
		var out strings.Builder
		if err := run(t.Context(), append([]string{"-sheaf", sheaf, "-peers", "colly", "-runs", "1", "-urls", "40"}, args...), &out); err != nil {
			t.Fatal(err)
		}
		// 40 pages from 40 requests, and none throttled.
		if !regexp.MustCompile(`(?s)\nsheaf( +[\d.]+){3} +40 +40 +0 .*\ncolly( +[\d.]+){3} +40 +40 +0 .*the speed of colly`).MatchString(out.String()) {
			t.Errorf("%v gives\n%s", args, &out)
		}
	}

	// An app that no browser has drawn is not a page.
	err := run(t.Context(), []string{"-peers", "colly", "-urls", "2", "apps"}, &strings.Builder{})
	if err == nil || !strings.Contains(err.Error(), "no page") {
		t.Errorf("Colly on apps: %v", err)
	}
}

func TestTheFloorIsTheLongestOfItsThreeBounds(t *testing.T) {
	many := make([]webHost, 128)
	for i := range many {
		many[i] = webHost{healthy, 8, time.Second}
	}
	for want, hosts := range map[time.Duration][]webHost{
		10 * time.Second: {{healthy, 80, time.Second}, {dead, 900, time.Second}, {hanging, 900, time.Second}},
		2 * time.Second:  {{limited, 25, time.Millisecond}},
		16 * time.Second: many,
	} {
		if _, floor := floorOf(hosts); floor != want {
			t.Errorf("the floor is %s, want %s", floor, want)
		}
	}
}

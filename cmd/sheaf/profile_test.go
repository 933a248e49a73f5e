package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sheaf/sheaf/cmd/internal/cli"
)

var pgoCorpus = flag.String("pgo-corpus", "", "write default.pgo from jobs on the NAME.html.gz in this folder")

// profileInto is the variable that names the file for a process's CPU profile.
const profileInto = "PROFILE_INTO"

func mainWithProfile(name string) {
	file, err := os.Create(name)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	code := cli.Main()
	pprof.StopCPUProfile()
	os.Exit(code)
}

// corpusURLs serves a folder of gzipped pages. They point at real sites, so no browser may get them.
func corpusURLs(t testing.TB, folder string) []string {
	files, err := filepath.Glob(filepath.Join(folder, "*.html.gz"))
	must(t, err)
	return newSite(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Encoding", "gzip")
		http.ServeFile(w, r, files[pageNumber(r)])
	}).urls(len(files))
}

// TestMakeProfile writes the profile that guides the compiler.
func TestMakeProfile(t *testing.T) {
	if *pgoCorpus == "" {
		t.Skip("give -pgo-corpus to write default.pgo")
	}
	h := newHome(t)
	h.env = append(h.env, profileInto+"=cpu.prof")
	h.write("real.txt", corpusURLs(t, *pgoCorpus)...)
	h.write("small.txt", manyURLs(t, 100_000)...)
	var profiles []*profile.Profile
	for _, job := range []string{"real.txt", "real.txt", "real.txt -f html", "real.txt -f html", "real.txt -f text,links,metadata --main-content", "small.txt", "small.txt -f html"} {
		if p := h.start(strings.Fields(fmt.Sprint("run ", job, " --render never -o out.jsonl"))...); p.wait() != 0 && p.wait() != 3 {
			t.Fatal(p.stderr.String())
		}
		one, err := profile.ParseData([]byte(h.read("cpu.prof")))
		must(t, err)
		profiles = append(profiles, one)
	}
	all, err := profile.Merge(profiles)
	must(t, err)
	// The compiler goes by the names of functions, so the paths of this machine can go.
	for _, function := range all.Function {
		function.Filename = path.Base(function.Filename)
	}
	for _, mapping := range all.Mapping {
		mapping.File = ""
	}
	var packed bytes.Buffer
	must(t, all.Write(&packed))
	must(t, os.WriteFile("default.pgo", packed.Bytes(), 0o644))
}

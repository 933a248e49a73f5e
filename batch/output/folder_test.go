package output

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

type indexLine struct {
	Files  map[string]string
	Result map[string]json.RawMessage
}

func writeFolder(t *testing.T, dir string, results ...job.Result) (index []indexLine) {
	t.Helper()
	check(t, write(t, job.Destination{Dir: dir}, job.Shape{}, results...))
	for line := range strings.Lines(readFile(t, dir, indexName)) {
		var entry indexLine
		check(t, json.Unmarshal([]byte(line), &entry))
		index = append(index, entry)
	}
	if len(index) != len(results) {
		t.Fatalf("the index has %d lines for %d results", len(index), len(results))
	}
	return index
}

func TestFolderHasAReadableFileForEachFormat(t *testing.T) {
	dir, r, image := t.TempDir(), page(0, "https://Shop.com:81/Caf%C3%A9/1?p=2", "m"), page(1, "https://shop.com/a.PNG?v=1", "")
	r.Content.HTML, r.Content.Data, image.Content = []byte("h"), []byte(`{"a":1}`), job.Content{Binary: []byte{255}}
	index := writeFolder(t, dir, r, image, job.Result{URL: "word", Status: job.ItemSkipped})
	for _, c := range []struct {
		line                  int
		format, name, content string
	}{
		{0, "markdown", `shop.com_81/café-1-p-2-\w{10}\.md`, "m"},
		{0, "html", `shop.com_81/café-1-p-2-\w{10}\.html`, "h"},
		{0, "data", `shop.com_81/café-1-p-2-\w{10}\.data\.json`, `{"a":1}`},
		{1, "base64", `shop.com/a-png-v-1-\w{10}\.png`, "\xff"},
	} {
		if name := index[c.line].Files[c.format]; !regexp.MustCompile("^"+c.name+"$").MatchString(name) || readFile(t, dir, name) != c.content {
			t.Errorf("%s is in %q", c.format, name)
		}
	}
	if len(index[0].Result) != 1 || string(index[0].Result["data"]) != `{"a":1}` || index[2].Files != nil {
		t.Errorf("the index is %+v", index)
	}
	if again := writeFolder(t, dir, image); again[0].Files["base64"] != index[1].Files["base64"] {
		t.Errorf("another job named the page %v", again[0].Files)
	}
}

func TestHostileURLsGetAFileEach(t *testing.T) {
	var results []job.Result
	for i, url := range []string{"a.com", "a.com/", "a.com/", "a.com/", "a.com/index", "a.com/X", "a.com/x", "a.com/x/", "a.com/x#y", "a.com/x?",
		"a.com/..%2f..%2f..%2fout", `a.com/%5c..%5c%00%0a%22`, "a.com/" + strings.Repeat("長", 900), "a.com/" + strings.Repeat("長", 901),
		"../x", "./x", "index.jsonl/", "INDEX.JSONL./", "con/nul", "[::1]:81/", strings.Repeat("a.", 200) + "com/"} {
		results = append(results, page(i, "https://"+url, strconv.Itoa(i)))
	}
	parent, seen := t.TempDir(), map[string]bool{}
	for i, line := range writeFolder(t, filepath.Join(parent, "out"), results...) {
		name := line.Files["markdown"]
		if seen[strings.ToLower(name)] || readFile(t, parent, "out", name) != strconv.Itoa(i) {
			t.Errorf("%.40s shares %s", results[i].URL, name)
		}
		seen[strings.ToLower(name)] = true
	}
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("beside the folder: %v", entries)
	}
}

func FuzzFileNamesArePortableAndInsideTheFolder(f *testing.F) {
	for _, seed := range []string{"a.com/x.pdf", "../..", "con.com/%2e%2e%2f", "index.jsonl/a.b\\c", "-./İ.K"} {
		f.Add(seed)
	}
	portable := regexp.MustCompile(`^[\pL\p{Nd}_]([\pL\p{Nd}_.-]{0,110}[\pL\p{Nd}_])?/[\pL\p{Nd}_-]{1,120}\.[\pL\p{Nd}]{1,5}$`)
	f.Fuzz(func(t *testing.T, rest string) {
		r := page(0, "https://"+rest, "")
		name := (&Folder{taken: map[uint64]struct{}{}}).stem(&r) + extension(job.Base64, r.URL)
		host, _, _ := strings.Cut(name, "/")
		if !portable.MatchString(name) || !filepath.IsLocal(name) || host == indexName || isDeviceName(host) {
			t.Fatalf("%q is named %q", r.URL, name)
		}
	})
}

func TestLinksInTheFolderLeadNowhereOutside(t *testing.T) {
	r := page(0, "https://a.com/x", "page")
	name := writeFolder(t, t.TempDir(), r)[0].Files["markdown"]
	for _, link := range []string{name, "a.com"} {
		dir, outside := t.TempDir(), t.TempDir()
		check(t, os.Mkdir(filepath.Join(outside, "a.com"), 0o700))
		check(t, os.WriteFile(filepath.Join(outside, name), []byte("mine"), 0o600))
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, link)), 0o700))
		if err := os.Symlink(filepath.Join(outside, link), filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
		if err := write(t, job.Destination{Dir: dir}, job.Shape{}, r); err == nil || readFile(t, outside, name) != "mine" {
			t.Errorf("through %s: got %v, and the file outside holds %q", link, err, readFile(t, outside, name))
		}
	}
}

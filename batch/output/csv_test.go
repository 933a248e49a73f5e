package output

import (
	"bytes"
	"encoding/csv"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func TestCSVHasAColumnForEachFormatAndField(t *testing.T) {
	now := time.Date(2027, 1, 2, 6, 0, 0, 0, time.UTC)
	shape := job.Shape{Formats: []job.Format{job.Markdown, job.Links}, Extract: job.Fields{{Name: "title"}, {Name: "tags"}}}
	path := filepath.Join(t.TempDir(), "out.csv")
	check(t, write(t, job.Destination{File: path}, shape,
		job.Result{ExternalID: "007", URL: "u", FinalURL: "f", Status: job.ItemSucceeded, Change: job.New, Attempts: 1, HTTPStatus: 200,
			ContentType: "text/html", Warnings: []string{"v", "w"}, FinishedAt: now, Meta: []byte(`{"n":1}`),
			Content: job.Content{Markdown: []byte("é, \"b\"\nc"), Links: []byte(`["l"]`), Data: []byte(`{"title":"=T","tags":["a"]}`)}},
		job.Result{Seq: 1, URL: "u", Status: job.ItemFailed, Attempts: 3, Failure: job.Fail(job.CodeTimeout, "slow\xff"), FinishedAt: now},
		job.Result{Seq: 2, URL: "u", Status: job.ItemSucceeded, FinishedAt: now,
			Content: job.Content{Text: []byte("t"), Data: []byte(`{"title":null,"own":1}`), Binary: []byte{255}}},
	))
	got, err := csv.NewReader(strings.NewReader(readFile(t, path))).ReadAll()
	check(t, err)
	var want [][]string
	for _, row := range []string{
		"seq|external_id|url|final_url|status|change|attempts|http_status|content_type|error_code|error_message|warnings|finished_at|meta|markdown|links|data.title|data.tags|other",
		"0|007|u|f|succeeded|new|1|200|text/html|||v\nw|2027-01-02T06:00:00Z|{\"n\":1}|é, \"b\"\nc|[\"l\"]|'=T|[\"a\"]|",
		"1||u||failed||3|||ERR::UPSTREAM::TIMEOUT|slow\ufffd||2027-01-02T06:00:00Z||||||",
		`2||u||succeeded||0||||||2027-01-02T06:00:00Z||||||{"text":"t","data":{"title":null,"own":1},"base64":"/w=="}`,
	} {
		want = append(want, strings.Split(row, "|"))
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestOnlyWhatCouldBeAFormulaIsMarkedAsText(t *testing.T) {
	for cell, want := range map[string]bool{"=1+1": true, "+cmd": true, "-1+1": true, "@SUM(A1)": true, "\n =1": true, "\tx": true, "＝1": true,
		"-19.99": false, "+49": false, "a=b": false, "": false} {
		if isFormula([]byte(cell)) != want {
			t.Errorf("%q: want %v", cell, want)
		}
	}
}

func FuzzCellIsReadBackAndNeverAFormula(f *testing.F) {
	for _, seed := range []string{"", `"`, "a,b\r\nc", `=HYPERLINK("x")`, "-5", " -5", "\x00@a", "- item"} {
		f.Add(seed)
	}
	signed, number := regexp.MustCompile(`^[\x00- ]*[=+@-]`), regexp.MustCompile(`^[\x00- ]*[+-][0-9.]+$`)
	f.Fuzz(func(t *testing.T, cell string) {
		line := endRow(appendCell(appendCell(nil, []byte(cell)), []byte("next")))
		row, err := csv.NewReader(bytes.NewReader(line)).Read()
		want := strings.ReplaceAll(cell, "\r\n", "\n") // as the reader does
		if err != nil || len(row) != 2 || row[0] != want && row[0] != "'"+want || row[1] != "next" {
			t.Fatalf("%q was read back as %q, %v", cell, row, err)
		}
		if signed.MatchString(row[0]) && !number.MatchString(row[0]) {
			t.Fatalf("%q is a formula", row[0])
		}
	})
}

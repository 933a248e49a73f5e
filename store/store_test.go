package store

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/batch/job"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func openNew(t testing.TB) *Store { return openAt(t, filepath.Join(t.TempDir(), "sheaf.db")) }

// items yields n items from a seq on, and then err if that is not nil.
func items(from, n int64, err error) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		for seq := from; seq < from+n; seq++ {
			if !yield(job.Item{Seq: seq, URL: fmt.Sprint("https://a.test/", seq), Host: "a.test", ExternalID: "id", Meta: []byte(`{"a":1}`)}, nil) {
				return
			}
		}
		if err != nil {
			yield(job.Item{}, err)
		}
	}
}

func grow(n int64) func(*job.Job) error {
	return func(j *job.Job) error {
		j.NextSeq, j.Progress.Total = j.NextSeq+n, j.Progress.Total+n
		return nil
	}
}

func newJob(t testing.TB, s *Store, id string, n int64) job.Job {
	t.Helper()
	j := job.Job{ID: id, Status: job.Queued, Settings: job.Defaults(), SubmittedAt: time.Now()}
	must(t, s.CreateJob(&j))
	j, err := s.AddItems(&j, items(0, n, nil), grow(n))
	must(t, err)
	return j
}

func success(seq int64) *Record {
	return &Record{Result: job.Result{Seq: seq, Status: job.ItemSucceeded, FinishedAt: time.Now()}}
}

func TestTheFileIsTheOneNamedAndHasItsPragmas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a #1 %41", "b&c.db")
	s := openAt(t, path)
	newJob(t, s, "a", 1)
	for pragma, want := range map[string]string{
		"journal_mode": "wal", "synchronous": "1", "auto_vacuum": "2", "page_size": "8192", "secure_delete": "2", "busy_timeout": "60000",
		"wal_autocheckpoint": "1024", "journal_size_limit": "67108864",
	} {
		var got string
		if must(t, s.writer.QueryRow("PRAGMA "+pragma).Scan(&got)); got != want {
			t.Errorf("%s is %s, want %s", pragma, got, want)
		}
	}
	must(t, s.Close())
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		t.Errorf("nothing was written to %s: %v", path, err)
	}
}

func TestManyCanOpenANewFileAndWriteAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sheaf.db")
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			s, err := Open(path)
			if err != nil {
				return err
			}
			defer s.Close()
			j := job.Job{ID: fmt.Sprint(i), Status: job.Queued, SubmittedAt: time.Now()}
			if err = s.CreateJob(&j); err == nil {
				_, err = s.AddItems(&j, items(0, 20, nil), grow(20))
			}
			for seq := int64(0); seq < 20 && err == nil; seq++ {
				_, err = s.Commit(j.No, []*Record{success(seq)})
			}
			return err
		})
	}
	must(t, group.Wait())
	jobs, err := openAt(t, path).Jobs("", 100, 100)
	if err != nil || len(jobs) != 8 || jobs[0].Status != job.Completed {
		t.Errorf("got %d jobs, %v", len(jobs), err)
	}
}

func TestAFileThatIsNotOursIsRefusedUntouched(t *testing.T) {
	for setup, want := range map[string]string{
		"CREATE TABLE notes (text)": "another program",
		fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 999", applicationID): "a newer sheaf",
	} {
		path := filepath.Join(t.TempDir(), "other.db")
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.Exec(setup)
		must(t, errors.Join(err, db.Close()))
		before, _ := os.ReadFile(path)
		_, err = Open(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(before, after) {
			t.Errorf("got %v, want %q and the file as it was", err, want)
		}
	}
}

func TestARecordComesBackAsItWasCommitted(t *testing.T) {
	s := openNew(t)
	j := newJob(t, s, "a", 2)
	var sent bytes.Buffer
	zip := gzip.NewWriter(&sent)
	fmt.Fprint(zip, "<p>page")
	zip.Close()
	want := Record{
		Result: job.Result{
			JobID: "a", Seq: 1, URL: "https://a.test/1", ExternalID: "id", Meta: []byte(`{"a":1}`), Status: job.ItemFailed, Attempts: 2,
			FinalURL: "https://a.test/1", HTTPStatus: 200, ContentType: "text/html", Engine: job.EngineFetch, Credits: 5, Bytes: 7, Duration: time.Second,
			Content: job.Content{Markdown: []byte{}, HTML: []byte("<p>page"), Binary: []byte{0, 0xff}}, Failure: job.Fail(job.CodeChallenge, "no"),
			Warnings: []string{"odd"}, Change: job.Changed, FinishedAt: time.UnixMilli(1e12),
		},
		PageKey: -3, Validators: Validators{`"e"`, "date", 9},
	}
	var codec Codec
	must(t, codec.Pack(&want, sent.Bytes()))
	j, err := s.Commit(j.No, []*Record{&want})
	must(t, err)
	page, err := s.ResultsAfter(&j, 0, j.LastCommit)
	must(t, err)
	if must(t, codec.Unpack(&page[0])); !reflect.DeepEqual(page[0], want) {
		t.Errorf("got  %+v\nwant %+v", page[0], want)
	}
	if listing, err := s.Listing(&j, 0, 9); err != nil || len(listing) != 2 || listing[0].Status != "" {
		t.Errorf("got the listing %+v, %v", listing, err)
	}
}

func TestAnItemEndsOnceAndTheLastResultFinishesTheJob(t *testing.T) {
	s := openNew(t)
	j := newJob(t, s, "a", 2)
	_, err := s.Commit(j.No, []*Record{success(0)})
	must(t, err)
	if _, err := s.Commit(j.No, []*Record{success(1), success(0)}); err == nil {
		t.Fatal("a second result for an item was stored")
	}
	j, err = s.Commit(j.No, []*Record{success(1)})
	if err != nil || j.Status != job.Completed || j.Progress.Succeeded != 2 || j.LastCommit != 2 {
		t.Errorf("got %+v, %v", j, err)
	}
}

func TestABrokenImportOrAppendLeavesNothingToSee(t *testing.T) {
	s, broken := openNew(t), errors.New("broken")
	j := job.Job{ID: "half", SubmittedAt: time.Now()}
	must(t, s.CreateJob(&j))
	if _, err := s.AddItems(&j, items(0, chunkItems+1, broken), grow(1)); !errors.Is(err, broken) {
		t.Fatal(err)
	}
	if _, err := s.Find("half"); !errors.Is(err, ErrNoJob) {
		t.Errorf("the half-made job shows: %v", err)
	}
	rows := func() (n int) {
		_, err := s.Sweep()
		must(t, errors.Join(err, s.readers.QueryRow("SELECT count(*) FROM items").Scan(&n)))
		return n
	}
	lock, err := s.LockJob("half", 0)
	must(t, err)
	whileImporting := rows()
	lock.Release()
	if after := rows(); whileImporting != chunkItems || after != 0 {
		t.Errorf("a sweep left %d rows during the import, and %d after", whileImporting, after)
	}

	j = newJob(t, s, "open", 1)
	_, _ = s.AddItems(&j, items(1, chunkItems, broken), grow(1))
	j, err = s.AddItems(&j, items(1, 1, nil), grow(1))
	must(t, err)
	if pending, err := s.Pending(&j, 0, 10); err != nil || len(pending) != 2 || rows() != 2 {
		t.Errorf("got %d pending items, %v", len(pending), err)
	}
}

func TestAJobIsFoundByIDPrefixOrLast(t *testing.T) {
	s := openNew(t)
	newJob(t, s, "abc", 1)
	newJob(t, s, "abd", 1)
	for ref, want := range map[string]string{"abc": "abc", "last": "abd", "ab": "", "a%": "", "": "", "x": ""} {
		if j, err := s.Find(ref); j.ID != want || (want == "") != errors.Is(err, ErrNoJob) {
			t.Errorf("%q: got %q, %v", ref, j.ID, err)
		}
	}
}

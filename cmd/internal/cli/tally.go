package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/batch/job"
)

// A tally gathers, from each result of a job, what the summary tells beyond the counters.
type tally struct {
	causes    job.Causes
	invalid   int64
	changes   map[job.Change]int64
	unmatched []string // the job's fields that have had no value yet
	extracted int64    // pages with fields
	// landings counts the commonest final URLs of redirected items, in bounded memory (the Misra-Gries summary).
	landings map[string]int64
}

func newTally(j *job.Job) *tally {
	t := &tally{changes: map[job.Change]int64{}, landings: map[string]int64{}}
	for _, field := range j.Settings.Extract {
		t.unmatched = append(t.unmatched, field.Name)
	}
	return t
}

func (t *tally) add(r *job.Result) {
	if t.causes.Add(r); r.Status == job.ItemSkipped && r.Failure != nil {
		t.invalid++
	}
	if r.Change != "" {
		t.changes[r.Change]++
	}
	if r.Status == job.ItemSucceeded && r.FinalURL != r.URL {
		t.addLanding(r)
	}
	var values map[string]json.RawMessage
	if len(t.unmatched) > 0 && json.Unmarshal(r.Content.Data, &values) == nil {
		t.extracted++
		t.unmatched = slices.DeleteFunc(t.unmatched, func(name string) bool {
			value := string(values[name])
			return value != "" && value != "null" && value != "[]"
		})
	}
}

func (t *tally) addLanding(r *job.Result) {
	const tracked = 64
	asked, err := job.ParseURL(r.URL)
	if err == nil && asked.String() == r.FinalURL {
		return
	}
	// A login page usually carries the page that was asked for in its query.
	landing := r.FinalURL
	if final, err := job.ParseURL(landing); err == nil && final.Path() != asked.Path() {
		landing = final.Origin() + final.Path()
	}
	if t.landings[landing]++; len(t.landings) > tracked {
		for url := range t.landings {
			if t.landings[url]--; t.landings[url] == 0 {
				delete(t.landings, url)
			}
		}
	}
}

// topCauses gives a line for each of the commonest causes of failure.
func (t *tally) topCauses() (lines []string) {
	const shown = 5
	causes := t.causes.Sorted()
	for _, cause := range causes[:min(len(causes), shown)] {
		example := cause.Latest()
		line := fmt.Sprintf("%s × %s: %.200s", humanize.Comma(cause.Count), cause.Code, example.Message)
		if example.URL != "" {
			line += fmt.Sprintf(" (%.100s)", example.URL)
		}
		lines = append(lines, line)
	}
	if len(causes) > shown {
		lines = append(lines, "and "+count(len(causes)-shown, "more cause"))
	}
	return lines
}

// doubts gives a line for each sign that the successes are not what the user wanted.
func (t *tally) doubts(succeeded int64) (lines []string) {
	if t.extracted > 0 {
		for _, name := range t.unmatched {
			lines = append(lines, fmt.Sprintf("the field %q matched on no page; try its selector with \"sheaf convert\"", name))
		}
	}
	for _, url := range slices.Sorted(maps.Keys(t.landings)) {
		if n := t.landings[url]; n >= 3 && n*10 >= succeeded {
			lines = append(lines, fmt.Sprintf("%s ended at %.100s; if that is a login or consent page, --require fails such pages", count(n, "URL"), url))
		}
	}
	return lines
}

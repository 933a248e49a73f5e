package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

// outputFlags say where results go.
type outputFlags struct {
	cmd   *cobra.Command
	given job.Destination
}

func addOutputFlags(cmd *cobra.Command) *outputFlags {
	f, flags := &outputFlags{cmd: cmd}, cmd.Flags()
	flags.StringVarP(&f.given.File, "output", "o", "", "write to this `FILE`: .jsonl, .jsonl.gz, .jsonl.zst or .csv (default: stdout)")
	flags.StringVar(&f.given.Dir, "output-dir", "", "write a file for each page and format into this `FOLDER`")
	flags.BoolVar(&f.given.Ordered, "ordered", false, "write results in input order")
	flags.BoolVar(&f.given.OnlyChanged, "only-changed", false, "leave out the pages that --since finds unchanged")
	cmd.MarkFlagsMutuallyExclusive("output", "output-dir")
	return f
}

// destination lays the flags that were given over d. It refuses to write over one of the files in use.
func (f *outputFlags) destination(d job.Destination, settings *job.Settings, inUse ...string) (_ job.Destination, err error) {
	changed := f.cmd.Flags().Changed
	switch {
	case changed("output") && f.given.File == "" || changed("output-dir") && f.given.Dir == "":
		return d, usagef("the name of the output is empty")
	case f.given.File == "-" || f.given.File == "/dev/stdout":
		d.File, d.Dir = "", ""
	case f.given.File != "":
		if err := output.CheckName(f.given.File); err != nil {
			return d, usagef("--output: %w", err)
		}
		d.Dir = ""
		d.File, err = filepath.Abs(f.given.File)
	case f.given.Dir != "":
		d.File = ""
		d.Dir, err = filepath.Abs(f.given.Dir)
	}
	if changed("ordered") {
		d.Ordered = f.given.Ordered
	}
	if changed("only-changed") {
		d.OnlyChanged = f.given.OnlyChanged
	}
	if d.OnlyChanged && settings.Since == "" {
		return d, usagef("--only-changed needs a job with --since")
	}
	for _, path := range inUse {
		if d.Path() != "" && sameFile(output.MainFile(d), path) {
			return d, usagef("the output would overwrite %s; give it another name", path)
		}
	}
	return d, err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA != nil || errB != nil {
		absolute, _ := filepath.Abs(b)
		return a == absolute
	}
	return first.Mode().IsRegular() && os.SameFile(first, second)
}

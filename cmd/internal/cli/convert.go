package cli

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render"
	"github.com/sheaf/sheaf/tui"
)

type convertOptions struct {
	settings         settingFlags
	url, contentType string
	asJSON           bool
}

func (a *app) convertCommand() *cobra.Command {
	var o convertOptions
	cmd := &cobra.Command{
		Use:   "convert FILE|-",
		Short: "Convert a saved page, with no job",
		Long: `Gives a saved page, gzipped or not, the formats that a job would. It is the quick way to try selectors.
One format, or fields alone, is printed bare. Several are printed as the "result" object of a result line.`,
		Example: `  sheaf convert page.html --main-content --url https://example.com/page
  sheaf convert page.html --extract title=h1 --extract next=a.next@href
  curl -s https://example.com | sheaf convert - -f text,links`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.convert(args[0], &o) },
	}
	o.settings = addSettingFlags(cmd.Flags(), func(s *job.Setting) bool { return shapeSettings(s) || s.Key == "max_page_bytes" }, true)
	cmd.Flags().StringVar(&o.url, "url", "", "the `URL` that the page came from, to make its links absolute")
	cmd.Flags().StringVar(&o.contentType, "content-type", "", "the page's `TYPE`, such as \"text/html; charset=gbk\" (default: detected)")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print an object even for one format")
	return cmd
}

func (a *app) convert(name string, o *convertOptions) error {
	given, err := o.settings.patch()
	if err != nil {
		return err
	}
	settings, err := a.settings(job.Defaults(), given)
	if err != nil {
		return err
	}
	if given.Sets("extract") && !given.Sets("formats") {
		settings.Formats = nil
	}
	plan, err := render.Compile(settings.Shape)
	if err != nil {
		return usageError{err}
	}
	page := render.Page{ContentType: o.contentType}
	if page.ContentType == "" {
		// The system's table adds a charset of its own, which would beat the page's.
		page.ContentType, _, _ = strings.Cut(mime.TypeByExtension(filepath.Ext(strings.TrimSuffix(name, ".gz"))), ";")
	}
	if o.url != "" {
		u, err := job.ParseTyped(o.url)
		if err != nil {
			return usagef("--url: %w", err)
		}
		page.URL = u.String()
	}
	if page.Body, err = a.readPage(name, settings.MaxPageBytes); err != nil {
		return err
	}
	converted, failure := render.New().Render(page, plan)
	if failure != nil {
		a.warn("%v", failure)
		return exitPartial
	}
	for _, warning := range converted.Warnings {
		a.notice("%s", warning)
	}
	for _, field := range converted.Unmatched {
		a.notice("the field %q matched nothing", field)
	}
	return a.printContent(&converted.Content, o.asJSON)
}

func (a *app) readPage(name string, limit job.Size) (body []byte, err error) {
	source := a.stdin
	if name != "-" {
		if source, err = os.Open(name); err != nil {
			return nil, usageError{err}
		}
		defer source.Close()
	}
	body, err = io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if gunzip, notGzip := gzip.NewReader(bytes.NewReader(body)); err == nil && notGzip == nil && len(body) <= int(limit) {
		body, err = io.ReadAll(io.LimitReader(gunzip, int64(limit)+1))
	}
	if err != nil {
		return nil, usagef("%s: %w", name, err)
	}
	if len(body) > int(limit) {
		return nil, usagef("%s is larger than %s; raise --max-page-bytes to convert it", name, limit)
	}
	return body, nil
}

func (a *app) printContent(content *job.Content, asJSON bool) error {
	var present []job.Part
	for _, part := range content.Parts() {
		if *part.Bytes != nil {
			present = append(present, part)
		}
	}
	var text []byte
	if asJSON || len(present) != 1 || present[0].Kind == job.BinaryPart {
		text = content.AppendJSON(nil)
	} else {
		text = bytes.TrimSuffix(*present[0].Bytes, []byte("\n"))
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(a.stdout)
	if isTerminal(a.stdout) {
		for line := range bytes.SplitSeq(text, []byte("\n")) {
			_, _ = out.WriteString(tui.Printable(strings.TrimSuffix(string(line), "\r")) + "\n")
		}
	} else {
		_, _ = out.Write(text)
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/gocolly/colly/v2"
	"github.com/gocolly/colly/v2/queue"
)

// collyCommand makes this program the Colly peer, which compare starts as a process of its own.
const collyCommand = "scrape-with-colly"

// scrapeWithColly takes a list, an output, a format and a timeout. It uses Colly's queue, limits and retries, and html-to-markdown's stock plugins.
func scrapeWithColly(args []string) error {
	if len(args) != 4 {
		return errors.New("want LIST OUTPUT FORMAT TIMEOUT")
	}
	list, listErr := os.ReadFile(args[0])
	file, fileErr := os.Create(args[1])
	timeout, timeoutErr := time.ParseDuration(args[3])
	if err := cmp.Or(listErr, fileErr, timeoutErr); err != nil {
		return err
	}
	defer file.Close()

	collector := colly.NewCollector(colly.AllowURLRevisit(), colly.ParseHTTPErrorResponse())
	collector.WithTransport(&http.Transport{MaxIdleConnsPerHost: perHost})
	collector.SetRequestTimeout(timeout)
	pending, err := enqueue(collector, strings.Fields(string(list)))
	if err != nil {
		return err
	}
	out := &collyOutput{lines: bufio.NewWriterSize(file, 1<<20)}
	if args[2] == "markdown" {
		out.markdown = converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
	}
	collector.OnError(func(r *colly.Response, _ error) { tryAgain(r) })
	collector.OnResponse(func(r *colly.Response) {
		if r.StatusCode == http.StatusOK {
			out.write(r.Request.URL.String(), r.Body)
		} else {
			tryAgain(r)
		}
	})
	return cmp.Or(pending.Run(collector), out.lines.Flush())
}

// enqueue gives each host a rule of its own, as Colly shares one rule's parallelism among all the hosts that it matches.
func enqueue(collector *colly.Collector, urls []string) (*queue.Queue, error) {
	pending, err := queue.New(concurrency, &queue.InMemoryQueueStorage{MaxSize: len(urls) + 1})
	if err != nil {
		return nil, err
	}
	ruled := map[string]bool{}
	for _, address := range urls {
		parsed, err := url.Parse(address)
		if err == nil && !ruled[parsed.Host] {
			ruled[parsed.Host], err = true, collector.Limit(&colly.LimitRule{DomainGlob: parsed.Host, Parallelism: perHost})
		}
		if err = cmp.Or(err, pending.AddURL(address)); err != nil {
			return nil, err
		}
	}
	return pending, nil
}

func tryAgain(r *colly.Response) {
	failures, _ := r.Ctx.GetAny("failures").(int)
	if failures++; failures >= tries {
		return
	}
	r.Ctx.Put("failures", failures)
	if r.Headers != nil {
		seconds, _ := strconv.Atoi(r.Headers.Get("Retry-After"))
		time.Sleep(time.Duration(seconds) * time.Second)
	}
	_ = r.Request.Retry() // its failure comes back here
}

type collyOutput struct {
	markdown *converter.Converter // nil for html
	mu       sync.Mutex
	lines    *bufio.Writer
}

// write leaves out a page that cannot be converted, which then counts as lost.
func (o *collyOutput) write(address string, content []byte) {
	var err error
	if o.markdown != nil {
		content, err = o.markdown.ConvertReader(bytes.NewReader(content), converter.WithDomain(address))
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err != nil || encoder.Encode(struct {
		URL     string `json:"url"`
		Content string `json:"content"`
	}{address, string(content)}) != nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.lines.Write(line.Bytes()) // Flush reports a failure
}

// Package cli is sheaf's command line: a file for each command, and the wiring, signals and exit codes that they share.
package cli

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/browser"
)

// An app is one invocation.
type app struct {
	stdin   *os.File
	stdout  *os.File
	help    *bufio.Writer // stdout for cobra, which drops some write errors; this keeps the first
	stderr  *heldWriter
	signals *signals

	// The global flags.
	db, configPath string
	browser        browser.Options
	progress       progressMode
	quiet          bool

	config config
}

// Main runs the command that the process was started with, and returns its exit code.
func Main() int {
	defer runtime.KeepAlive(tuneRuntime())

	a := &app{stdin: os.Stdin, stdout: os.Stdout, help: bufio.NewWriter(os.Stdout), stderr: &heldWriter{out: os.Stderr}}
	a.signals = watchSignals()
	started := false
	root := a.rootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		started = true
		return a.loadConfig(cmd)
	}
	cmd, err := root.ExecuteC()
	if flushErr := a.help.Flush(); flushErr != nil {
		err = flushErr
	} else if err != nil && !started {
		err = usageError{fmt.Errorf("%s\nsee \"%s --help\"", strings.TrimSpace(err.Error()), cmd.CommandPath())}
	}
	return a.exit(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sheaf",
		Short: "Turn lists of URLs into JSON Lines, politely, and without losing a page",
		Example: `  sheaf demo
  sheaf run urls.txt -o pages.jsonl
  cat urls.txt | sheaf run -f text,links | jq -r .result.text`,
		Version:       job.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.help)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("sheaf {{.Version}}\n")
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(suggestFlag)
	flags := root.PersistentFlags()
	flags.StringVar(&a.db, "db", "", "the database `FILE` (default: in your data folder)")
	flags.StringVar(&a.configPath, "config", "", "the config `FILE` (default: sheaf/config.toml in your config folder)")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print nothing on stderr unless something goes wrong")

	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	cobra.EnableCommandSorting = false
	group("work", "Scrape:", a.runCommand(), a.resumeCommand(), a.retryCommand(), a.submitCommand(), a.quoteCommand(), a.convertCommand(), a.demoCommand())
	group("look", "Look at jobs:", a.listCommand(), a.statusCommand(), a.resultsCommand(), a.waitCommand(), a.watchCommand())
	group("steer", "Steer jobs:", a.pauseCommand(), a.cancelCommand(), a.appendCommand(), a.closeCommand(), a.deleteCommand(), a.gcCommand())
	group("serve", "Serve the API:", a.serveCommand(), a.keysCommand(), a.webhooksCommand())
	root.AddCommand(a.doctorCommand(), a.manCommand(), a.versionCommand())
	completionCommand(root)
	a.addCompletions(root)
	return root
}

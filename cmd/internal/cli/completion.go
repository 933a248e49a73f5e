package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/tui"
)

// flagValues are what the shell offers for a flag.
var flagValues = map[string]string{
	"format": "markdown html text links metadata screenshot", "render": "auto never always", "block": "images fonts media stylesheets scripts none",
	"status": "succeeded failed skipped cancelled", "input-format": "text json jsonl csv tsv sitemap", "progress": "auto plain json none",
	"scope": "batch scrape read", "keep": "24h 72h 7d forever",
	"webhook-events": "batch.completed batch.failed batch.cancelled batch.item.completed batch.started",
}

// addCompletions teaches the shell the jobs and the flag values of cmd and the commands under it.
func (a *app) addCompletions(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.addCompletions(sub)
	}
	if strings.Contains(cmd.Use, "JOB") {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 && !strings.Contains(cmd.Use, "JOB...") {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeJob(cmd, args, typed)
		}
	}
	// Each of these fails only for a flag that the command does not have.
	for name, values := range flagValues {
		_ = cmd.RegisterFlagCompletionFunc(name, completeList(strings.Fields(values)))
	}
	_ = cmd.RegisterFlagCompletionFunc("since", a.completeJob)
	_ = cmd.MarkFlagDirname("output-dir")
}

// completeList completes the last of several values that are separated by commas.
func completeList(values []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		before := typed[:strings.LastIndexByte(typed, ',')+1]
		for _, value := range values {
			if strings.HasPrefix(before+value, typed) && !slices.Contains(strings.Split(before, ","), value) {
				offers = append(offers, before+value)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeJob(cmd *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
	// The shell has no place for errors, and pressing Tab must not make a database.
	_ = a.loadConfig(cmd)
	if _, err := os.Stat(a.dbPath()); err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	_ = a.withService(func(service *batch.Service) error {
		jobs, err := service.Jobs()
		offered := map[string]bool{"": true}
		for _, j := range jobs[:min(len(jobs), 200)] {
			for _, ref := range []string{"last", j.Settings.Name, j.ID} {
				if !offered[ref] && strings.HasPrefix(ref, typed) {
					offered[ref] = true
					offers = append(offers, cobra.CompletionWithDesc(ref, describeBriefly(&j)))
				}
			}
		}
		return err
	})
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func describeBriefly(j *job.Job) string {
	return tui.Printable(strings.TrimPrefix(fmt.Sprintf("%s, %s, %s", j.Settings.Name, j.Status, count(j.Progress.Total, "item")), ", "))
}

// completionCommand adapts cobra's own.
func completionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"})
	cmd.Short, cmd.Args = "Print a completion script for bash, zsh, fish or powershell", cobra.ArbitraryArgs
	cmd.Example = "  source <(sheaf completion bash)\n  sheaf completion fish > ~/.config/fish/completions/sheaf.fish"
	for _, shell := range cmd.Commands() {
		shell.Example = "  sheaf completion " + shell.Name()
	}
	refuseOtherWords(cmd)
}

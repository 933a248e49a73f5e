package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) keysCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "keys",
		Short:   "Create, list and revoke the API's keys",
		Example: "  KEY=$(sheaf keys create --name crm --allowance 50000)\n  sheaf keys list\n  sheaf keys revoke crm",
	}, a.createKeyCommand(), a.listKeysCommand(), a.revokeKeyCommand())
}

func (a *app) createKeyCommand() *cobra.Command {
	var key job.Key
	var scopes []string
	var allowance string
	cmd := &cobra.Command{
		Use:     "create [NAME]",
		Short:   "Make a key and print it, this once",
		Long:    "Makes a key and prints it, this once. A key with any limit, or without the scope read, sees only the jobs that it made.",
		Example: "  sheaf keys create dashboard --scope read",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			key.Name = cmp.Or(strings.Join(args, ""), key.Name)
			for _, scope := range scopes {
				if key.Scopes = append(key.Scopes, job.KeyScope(scope)); !slices.Contains(job.KeyScopes(), job.KeyScope(scope)) {
					return usagef("--scope: %q is none of batch, scrape, read", scope)
				}
			}
			if allowance != "" && (key.Allowance.UnmarshalJSON([]byte(allowance)) != nil || key.Allowance == 0) {
				return usagef("--allowance: want a number of credits above 0")
			}
			if key.MaxItems < 0 || key.MaxJobs < 0 || len(key.Scopes) == 0 {
				return usagef("a key needs a scope, and its limits cannot be negative")
			}
			return a.withService(func(service *batch.Service) error {
				secret, err := service.CreateKey(key)
				if err == nil {
					_, err = fmt.Fprintln(a.stdout, secret)
				}
				return err
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&key.Name, "name", "", "a `NAME` to know the key by")
	flags.StringSliceVar(&scopes, "scope", []string{"batch", "scrape", "read"}, "the `LIST` of what it may do")
	flags.StringVar(&allowance, "allowance", "", "the `CREDITS` that it may spend in a calendar month")
	flags.Int64Var(&key.MaxItems, "max-items", 0, "the most items, `N`, in one job")
	flags.IntVar(&key.MaxJobs, "max-jobs", 0, "the most unfinished jobs, `N`, at once")
	return cmd
}

func (a *app) listKeysCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the keys, with what they have spent this month",
		Example: "  sheaf keys list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.withService(func(service *batch.Service) error {
				keys, err := service.Keys()
				if err != nil {
					return err
				} else if asJSON {
					return printJSON(a.stdout, append([]job.Key{}, keys...))
				}
				rows := [][]string{{"ID", "NAME", "SCOPES", "SPENT", "HELD", "ALLOWANCE", "STATE"}}
				for _, k := range keys {
					allowance, state := "none", "made "+humanize.Time(k.CreatedAt)
					if k.Allowance > 0 {
						allowance = k.Allowance.String()
					}
					if !k.RevokedAt.IsZero() {
						state = "revoked"
					}
					rows = append(rows, []string{strconv.FormatInt(k.No, 10), cmp.Or(k.Name, "-"), strings.Trim(fmt.Sprint(k.Scopes), "[]"),
						k.Spent.String(), k.Held.String(), allowance, state})
				}
				return printTable(a.stdout, rows)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of objects")
	return cmd
}

func (a *app) revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke ID|NAME|KEY",
		Short:   "Make a key useless at once; its jobs go on",
		Example: "  sheaf keys revoke dashboard",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withService(func(service *batch.Service) error {
				keys, err := service.Keys()
				if err != nil {
					return err
				}
				bySecret, _ := service.KeyOf(args[0]) // most often it is no secret
				keys = slices.DeleteFunc(keys, func(k job.Key) bool {
					return !k.RevokedAt.IsZero() || k.No != bySecret.No && strconv.FormatInt(k.No, 10) != args[0] && k.Name != args[0]
				})
				if len(keys) != 1 {
					return usagef(`%s in use go by that; "sheaf keys list" shows their ids`, count(len(keys), "key"))
				}
				return service.RevokeKey(keys[0])
			})
		},
	}
}

// ensureKey makes the first key of a database, and prints it to w.
func (a *app) ensureKey(service *batch.Service, w io.Writer) error {
	keys, err := service.Keys()
	if err != nil || len(keys) > 0 {
		return err
	}
	secret, err := service.CreateKey(job.Key{Name: "first", Scopes: job.KeyScopes()})
	if err == nil {
		a.notice("made the API's first key; keep it, as it is shown only this once")
		_, err = fmt.Fprintln(w, secret)
	}
	return err
}

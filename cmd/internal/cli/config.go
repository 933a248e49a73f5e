package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch/input"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/browser"
)

// A config is what the config file and the variables say.
type config struct {
	file, variables job.Patch
	db              string
	browser         browser.Options
}

// loadConfig reads the config file and the variables, and fills in the global flags that were not given.
func (a *app) loadConfig(cmd *cobra.Command) (err error) {
	// Help, version and completion work whatever is wrong with the config.
	if cmd.GroupID == "" && cmd.Name() != "doctor" && (!cmd.HasParent() || cmd.Parent().GroupID == "") {
		return nil
	}
	if a.config.variables, err = settingsFromVariables(); err != nil {
		return err
	}
	if text := os.Getenv("SHEAF_QUIET"); text != "" && !cmd.Flags().Changed("quiet") {
		if a.quiet, err = job.ParseSwitch(text); err != nil {
			return usagef("SHEAF_QUIET: %w", err)
		}
	}
	if text := os.Getenv("SHEAF_PROGRESS"); text != "" && a.progress == "" && cmd.Flags().Lookup("progress") != nil {
		if err := a.progress.Set(text); err != nil {
			return usagef("SHEAF_PROGRESS: %w", err)
		}
	}
	named := cmp.Or(a.configPath, os.Getenv("SHEAF_CONFIG"))
	path := cmp.Or(named, filepath.Join(xdg.ConfigHome, "sheaf", "config.toml"))
	text, err := input.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) && named == "" {
		return nil
	}
	if err == nil {
		err = a.config.parse(path, text)
	}
	if err != nil {
		return usagef("config file %s: %w", path, err)
	}
	return nil
}

// parse reads TOML by way of JSON, so that each setting has one reader.
func (c *config) parse(path, text string) error {
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := placed.Position()
			return fmt.Errorf("line %d: %w", line, err)
		}
		return err
	}
	members := map[string]json.RawMessage{}
	own := map[string]*string{"db": &c.db, "browser": &c.browser.Path, "browser_url": &c.browser.URL}
	for key, value := range values {
		var err error
		if field := own[job.NormalKey(key)]; field == nil {
			members[key], err = json.Marshal(value)
		} else if *field, _ = value.(string); *field == "" {
			err = errors.New("want text in quotes")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	if rest, inHome := strings.CutPrefix(c.db, "~/"); inHome {
		c.db = filepath.Join(xdg.Home, rest)
	} else if c.db != "" && !filepath.IsAbs(c.db) {
		c.db = filepath.Join(filepath.Dir(path), c.db)
	}
	patch, err := job.ParseObject(members, job.InJob, "db", "browser", "browser_url")
	if err != nil {
		return err
	}
	c.file = patch
	scratch := job.Defaults()
	return patch.Apply(&scratch)
}

// settingsFromVariables reads SHEAF_ and the name of a flag or a key. A list has one value a line.
func settingsFromVariables() (patch job.Patch, err error) {
	known := []string{"db", "config", "quiet", "browser", "browser_url", "webhook_secret", "progress"}
	for _, setting := range job.Catalog() {
		for _, name := range slices.Compact([]string{setting.Key, job.NormalKey(setting.Flag)}) {
			known = append(known, name)
			variable := "SHEAF_" + strings.ToUpper(name)
			if value := strings.TrimSpace(os.Getenv(variable)); value != "" && name != "" {
				assignment, err := assign(&setting, variable, strings.Split(value, "\n"))
				if err != nil {
					return nil, err
				}
				patch = append(patch, assignment)
			}
		}
	}
	// Other programs set SHEAF_ variables too (Kubernetes does, for a service of that name), so only near misses are refused.
	for _, entry := range os.Environ() {
		variable, _, _ := strings.Cut(entry, "=")
		name, ours := strings.CutPrefix(strings.ToLower(variable), "sheaf_")
		if ours && !slices.Contains(known, name) {
			if nearest := job.Nearest(name, known); nearest != "" && levenshtein.ComputeDistance(name, nearest) <= min(2, len(name)/3) {
				return nil, usagef("%s: unknown variable; did you mean SHEAF_%s?", variable, strings.ToUpper(nearest))
			}
		}
	}
	return patch, nil
}

// settings lays the config file, the variables and then the given patches over base.
func (a *app) settings(base job.Settings, patches ...job.Patch) (job.Settings, error) {
	for _, patch := range append([]job.Patch{a.config.file, a.config.variables}, patches...) {
		// Credentials that were tied to some hosts must not follow when another source names other hosts.
		if len(base.HeaderHosts) > 0 && patch.Sets("header_hosts") {
			base.Headers = base.Headers.WithoutCredentials()
		}
		if err := patch.Apply(&base); err != nil {
			return base, err
		}
	}
	signWithVariable(&base)
	return base, nil
}

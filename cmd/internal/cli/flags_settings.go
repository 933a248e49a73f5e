package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/batch/input"
	"github.com/sheaf/sheaf/batch/job"
)

// settingFlags are the flags of some of the catalog's settings.
type settingFlags []*settingFlag

// A settingFlag only collects its values. They are checked when the patch is applied, because pflag would quote
// a bad value, secret or not.
type settingFlag struct {
	setting job.Setting
	texts   []string
}

func (f *settingFlag) String() string { return "" }

func (f *settingFlag) Set(text string) error {
	f.texts = append(f.texts, text)
	return nil
}

func (f *settingFlag) Type() string {
	if f.setting.Arg == "" {
		return "bool"
	}
	return f.setting.Arg
}

func allSettings(*job.Setting) bool          { return true }
func adjustableSettings(s *job.Setting) bool { return s.Adjustable }

func shapeSettings(s *job.Setting) bool {
	return slices.Contains([]string{"formats", "main_content", "include_tags", "exclude_tags", "extract", "require"}, s.Key)
}

// addSettingFlags defines a flag for each wanted setting. Help shows their defaults only if these apply.
func addSettingFlags(flags *pflag.FlagSet, wanted func(*job.Setting) bool, showDefaults bool) (added settingFlags) {
	flags.SortFlags = false
	defaults := job.Defaults()
	for _, setting := range job.Catalog() {
		if setting.Flag == "" || !wanted(&setting) {
			continue
		}
		value := &settingFlag{setting: setting}
		flag := flags.VarPF(value, setting.Flag, setting.Short, setting.Help)
		if setting.Arg == "" {
			flag.NoOptDefVal = "true"
		}
		if showDefaults && setting.Key != "user_agent" {
			flag.DefValue = setting.Show(&defaults)
		}
		added = append(added, value)
	}
	return added
}

// patch gives what the user has set.
func (flags settingFlags) patch() (patch job.Patch, err error) {
	for _, flag := range flags {
		if flag.texts != nil {
			assignment, err := assign(&flag.setting, "--"+flag.setting.Flag, flag.texts)
			if err != nil {
				return nil, err
			}
			patch = append(patch, assignment)
		}
	}
	return patch, nil
}

// assign puts the content of a file in the place of each @FILE, for the settings that take one.
func assign(setting *job.Setting, label string, texts []string) (job.Assignment, error) {
	assignment := job.Assignment{Setting: setting, Label: label}
	for _, text := range texts {
		path, isFile := strings.CutPrefix(text, "@")
		if !isFile || !slices.Contains([]string{"headers", "proxy", "extract", "actions"}, setting.Key) {
			assignment.Text = append(assignment.Text, text)
			continue
		}
		content, err := input.ReadText(path)
		if err != nil {
			return assignment, usagef("%s: %w", label, err)
		}
		values := fileValues(content)
		if len(values) == 0 {
			return assignment, usagef("%s: %s is empty", label, path)
		}
		assignment.Text = append(assignment.Text, values...)
	}
	return assignment, nil
}

// fileValues gives JSON whole, and otherwise each line that is neither blank nor a comment.
func fileValues(content string) (values []string) {
	if content = strings.TrimSpace(content); strings.IndexAny(content, "{[") == 0 {
		return []string{content}
	}
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			values = append(values, line)
		}
	}
	return values
}

// adjusted gives a stored job's settings with the limits, budgets and credentials of the flags. Variables and the config
// file do not count: they are defaults, and must not undo a flag that the job was made with.
func (flags settingFlags) adjusted(settings job.Settings) (job.Settings, error) {
	patch, err := flags.patch()
	if err == nil {
		err = patch.Apply(&settings)
	}
	signWithVariable(&settings)
	return settings, err
}

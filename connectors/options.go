package connectors

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// OptionError is an error in one option. It names the option so that the caller, who knows where each
// was written, can point at it.
type OptionError struct {
	Name string
	Err  *pgerr.Error
}

func (e *OptionError) Error() string { return e.Err.Error() }

// Unwrap returns the error that the user sees.
func (e *OptionError) Unwrap() error { return e.Err }

// InvalidOption reports that an option's value is unusable, with a hint at what would do.
func InvalidOption(name, value, hint string) error {
	err := pgerr.New(pgerr.InvalidParameterValue, "invalid value for option %q: %q", name, value)
	return &OptionError{name, err.Hintf("%s", hint)}
}

// Resolve checks options against a manifest and returns a copy with the defaults filled in and each
// choice spelled as the manifest spells it. A name such as fields.*.min stands for that option of any
// column. The errors are of type *OptionError.
func Resolve(manifest []Option, given map[string]string) (map[string]string, error) {
	manifest = expandColumns(manifest, given)
	// Unknown names come first: a required option that is missing has most likely been misspelled.
	if err := refuseUnknown(manifest, given); err != nil {
		return nil, err
	}
	resolved := make(map[string]string, len(manifest))
	for _, option := range manifest {
		value, ok := given[option.Name]
		switch {
		case ok && len(option.OneOf) > 0:
			i := slices.IndexFunc(option.OneOf, func(choice string) bool { return strings.EqualFold(choice, value) })
			if i < 0 {
				return nil, InvalidOption(option.Name, value, "Valid values are: "+strings.Join(option.OneOf, ", ")+".")
			}
			resolved[option.Name] = option.OneOf[i]
		case option.Required && value == "":
			err := pgerr.New(pgerr.InvalidParameterValue, "option %q is required", option.Name)
			return nil, &OptionError{option.Name, err.Hintf("%s", option.Doc)}
		case ok:
			resolved[option.Name] = value
		case option.Default != "":
			resolved[option.Name] = option.Default
		}
	}
	return resolved, nil
}

// expandColumns adds a copy of each option with a * for every column that the given names mention.
func expandColumns(manifest []Option, given map[string]string) []Option {
	expanded := slices.Clone(manifest)
	names := slices.Sorted(maps.Keys(given))
	for _, option := range manifest {
		prefix, suffix, perColumn := strings.Cut(option.Name, "*")
		for _, name := range names {
			dot := strings.LastIndexByte(name, '.')
			if !perColumn || dot <= len(prefix) || !strings.HasPrefix(name, prefix) {
				continue
			}
			if last := expanded[len(expanded)-1]; last.Name != name[:dot]+suffix {
				option.Name = name[:dot] + suffix
				expanded = append(expanded, option)
			}
		}
	}
	return expanded
}

func refuseUnknown(manifest []Option, given map[string]string) error {
	known := make([]string, len(manifest))
	for i, option := range manifest {
		known[i] = option.Name
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if slices.Contains(known, name) {
			continue
		}
		err := pgerr.New(pgerr.InvalidParameterValue, "unknown option %q", name).Suggest(name, known)
		if err.Hint == "" && len(known) > 0 {
			err = err.Hintf("Valid options are: %s.", strings.Join(known, ", "))
		}
		return &OptionError{name, err}
	}
	return nil
}

// SizeOption reads an option that is a positive number of bytes, with or without a unit.
func SizeOption(name, value string) (int64, error) {
	size, err := humanize.ParseBytes(value)
	if err != nil || int64(size) <= 0 {
		return 0, InvalidOption(name, value, "Give a size such as '500MB' or '10GiB'.")
	}
	return int64(size), nil
}

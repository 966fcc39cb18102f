package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

// localImage is the tag that `make image` gives a build when no registry is named.
const localImage = "druid-hooks:dev"

func imageFlag(command *cobra.Command, image *string) {
	command.Flags().StringVar(image, "image", cmp.Or(os.Getenv("DRUID_HOOKS_IMAGE"), localImage),
		"druid-hooks' own image, for the pods that it runs (or set DRUID_HOOKS_IMAGE)")
}

// choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value   string
	allowed []string
}

func choiceFlag(command *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	command.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// logFlags adds the logging flags, and gives a way to make the logger once they are parsed.
func logFlags(command *cobra.Command) func() zerolog.Logger {
	level := choiceFlag(command, "log-level", "", "the least level to log", "info", "debug", "warn", "error")
	format := choiceFlag(command, "log-format", "", "the format of the log", "json", "console")
	return func() zerolog.Logger {
		out := zerolog.SyncWriter(command.ErrOrStderr())
		if format.value == "console" {
			out = zerolog.ConsoleWriter{Out: out, NoColor: true}
		}
		parsed, _ := zerolog.ParseLevel(level.value) // the flag admits only levels
		return zerolog.New(out).Level(parsed).With().Timestamp().Logger()
	}
}

//go:build manual

package main

import (
	"regexp"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// Packaging builds with this tag, so that the released binary need not carry the generator.
func init() {
	extraCommands = append(extraCommands, &cobra.Command{
		Use:    "manual DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cmd.Root().DisableAutoGenTag = true
			cmd.Root().Long += "\n" + exitStatusHelp
			// The generator reads Markdown, and would run the rows of a table together.
			table := regexp.MustCompile(`(?m)(^  .*\n?)+`)
			for _, c := range append(cmd.Root().Commands(), cmd.Root()) {
				c.Long = table.ReplaceAllString(c.Long, "\n```\n$0\n```\n")
			}
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Section: "1", Source: "bale " + buildVersion()}, args[0])
		},
	})
}

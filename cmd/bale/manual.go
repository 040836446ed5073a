//go:build manual

package main

import (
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
			return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Section: "1", Source: "bale " + buildVersion()}, args[0])
		},
	})
}

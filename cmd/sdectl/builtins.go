package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// addBuiltIns adds cobra's own commands, with the examples that they lack.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"help":       "sdectl help stat",
		"completion": "source <(sdectl completion bash)",
		"bash":       "source <(sdectl completion bash)",
		"zsh":        "source <(sdectl completion zsh)",
		"fish":       "sdectl completion fish | source",
		"powershell": "sdectl completion powershell | Out-String | Invoke-Expression",
	}
	for _, parent := range root.Commands() {
		for _, cmd := range append([]*cobra.Command{parent}, parent.Commands()...) {
			if example, ok := examples[cmd.Name()]; ok {
				cmd.Example = "  " + example
			}
			if cmd.Name() == "bash" {
				cmd.RunE = writeBashCompletion
			}
		}
	}
}

// writeBashCompletion mends cobra's script for lists of events. It escapes a
// completion's commas, and then cannot cut off what was typed before a colon.
func writeBashCompletion(cmd *cobra.Command, _ []string) error {
	const (
		cutAtColon     = `__sdectl_handle_special_char "$cur" :`
		unescapeCommas = `COMPREPLY=("${COMPREPLY[@]//\\,/,}")`
	)
	var script strings.Builder
	if err := cmd.Root().GenBashCompletionV2(&script, cmd.Flag("no-descriptions").Value.String() != "true"); err != nil {
		return err
	}
	_, err := io.WriteString(cmd.OutOrStdout(), strings.Replace(script.String(), cutAtColon, unescapeCommas+"; "+cutAtColon, 1))
	return err
}

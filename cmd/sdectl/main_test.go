package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// inProcess runs a command line that starts no program.
func inProcess(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(t.Output())
	if err := root.Execute(); err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return out.String()
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestEveryHelpTextHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		path := strings.Fields(cmd.CommandPath())
		_, examples, _ := strings.Cut(inProcess(t, append(path[1:], "--help")...), "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		contains(t, examples, cmd.CommandPath())
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRoot())
}

func TestVersion(t *testing.T) { contains(t, inProcess(t, "--version"), "sdectl version ", "go1.") }

func TestCompletions(t *testing.T) {
	contains(t, inProcess(t, "completion", "bash"), `//\\,/,}"); __sdectl_handle_special_char`)
	contains(t, inProcess(t, "__complete", "list", "--format", ""), "csv\n")
	contains(t, inProcess(t, "__complete", "list", "perf::cycles,go:::/gc/heap/go"), "perf::cycles,go:::/gc/heap/goal:bytes\n")
	contains(t, inProcess(t, "__complete", "list", "perf::page"), "perf::page-faults\tPage faults.\n")
	if offered := inProcess(t, "__complete", "stat", "-e", ""); strings.Contains(offered, "go:::") {
		t.Errorf("stat offers events that it cannot count:\n%s", offered)
	}
}

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bale/bale/compact"
	"github.com/bale/bale/compress"
	"github.com/bale/bale/engine"
	"github.com/bale/bale/internal/report"
	"github.com/bale/bale/mapreduce"
)

// engineFlags are the flags that send a command's work to a cluster.
type engineFlags struct {
	name       string
	properties []string
	engine.Options
}

// registerBasic adds the flags that run has too.
func (f *engineFlags) registerBasic(cmd *cobra.Command, choices ...string) {
	f.name, f.Tasks = choices[0], engine.DefaultTasks
	cmd.Flags().Var(choiceFlag(&f.name, choices...), "engine", "where the tasks run")
	cmd.Flags().Var(textFlag(&f.Queue, "NAME"), "queue", "YARN queue for the engine's jobs")
	cmd.Flags().Var(countFlag(&f.Tasks, 1), "tasks", "most of bale's workers to run at once; they share --max-rpc")
	cmd.Flags().Var(textFlag(&f.Binary, "FILE"), "worker", "a bale binary for the cluster's machines (default this one)")
}

func (f *engineFlags) register(cmd *cobra.Command) {
	f.registerBasic(cmd, "local", "yarn", "spark")
	f.Size = engine.DefaultTaskSize
	cmd.Flags().Var((*sizeFlag)(&f.Size), "task-size", "work for one task, in which each file counts 64KiB extra")
	cmd.Flags().StringArrayVarP(&f.properties, "define", "D", nil, "a Hadoop or Spark property, as `NAME=VALUE`; may be repeated")
}

// open returns the engine that the flags choose, or nil for this machine.
func (f *engineFlags) open(cmd *cobra.Command, a *app) (e engine.Engine, err error) {
	if f.Size == 0 && cmd.Flags().Changed("task-size") {
		return nil, usagef("--task-size must be more than 0")
	}
	f.Resolver, f.Properties = &a.stores, map[string]string{}
	f.Submitted = func(id string) { fmt.Fprintf(a.stderr, "Submitted %s.\n", report.Safe(id)) }
	for _, pair := range f.properties {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, usagef("-D %s: want NAME=VALUE", pair)
		}
		f.Properties[name] = value
	}
	switch f.name {
	case "yarn":
		e = &engine.YARN{Options: f.Options}
	case "spark":
		e = &engine.Spark{Options: f.Options}
	default:
		err = onlyWith(cmd, "engine", "queue", "tasks", "worker", "task-size", "define")
	}
	return e, err
}

func (f *engineFlags) openYARN(cmd *cobra.Command, a *app) (*engine.YARN, error) {
	e, err := f.open(cmd, a)
	yarn, _ := e.(*engine.YARN)
	return yarn, err
}

func newWorkerCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "worker",
		Short:   "Perform the tasks on standard input; --engine starts this on the cluster",
		Example: "  bale worker < tasks",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return engine.Serve(cmd.Context(), a.stdin, a.stdout, a.stderr, map[string]engine.Handler{
				compact.TaskKind: compact.Task, compress.IndexTaskKind: compress.IndexTask, mapreduce.TaskKind: mapreduce.Task,
			})
		},
	}
}

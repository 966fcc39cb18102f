package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/internal/manifest"
)

func newRenderCommand() *cobra.Command {
	var image string
	command := &cobra.Command{
		Use:     "render FILE",
		Short:   "Print the objects that a new DruidCluster would get",
		Long:    "Print the objects that each DruidCluster in FILE would get. It needs no Kubernetes. - reads standard input.",
		Example: "  druid-hooks render examples/smallest.yaml",
		Args:    oneArgument("a file or - for standard input"),
	}
	imageFlag(command, &image)
	output := choiceFlag(command, "output", "o", "the format; JSON is a List", "yaml", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		documents, err := manifest.ReadClusters(args[0], command.InOrStdin())
		if err != nil {
			return err
		}
		var objects []json.RawMessage
		var failures []error
		for _, document := range documents {
			response, err := hooks.Hooks{Image: image}.Sync(&hooks.Request{Parent: document.JSON}, time.Now())
			switch {
			case err != nil:
				failures = append(failures, fmt.Errorf("%s: %w", manifest.Label(args[0]), err))
			case len(response.Faults) > 0:
				failures = append(failures, fmt.Errorf("%s: the cluster %q is not valid:\n%w", manifest.Label(args[0]), response.Cluster.Name, response.Faults))
			default:
				objects = append(objects, response.Children...)
				warn(command.ErrOrStderr(), response)
			}
		}
		if len(failures) > 0 {
			return errors.Join(failures...)
		}
		return printObjects(command.OutOrStdout(), objects, output.value)
	}
	return command
}

func warn(out io.Writer, response *hooks.Response) {
	for _, warning := range response.Status.Warnings {
		fmt.Fprintf(out, "warning: %s: %s\n", response.Cluster.Name, warning)
	}
	if len(response.Children) == 0 {
		fmt.Fprintf(out, "warning: %s: nothing is created while spec.paused is set\n", response.Cluster.Name)
	}
}

func printObjects(out io.Writer, objects []json.RawMessage, format string) error {
	if format == "json" {
		return printJSON(out, struct {
			APIVersion string            `json:"apiVersion"`
			Kind       string            `json:"kind"`
			Items      []json.RawMessage `json:"items"`
		}{"v1", "List", append([]json.RawMessage{}, objects...)})
	}
	for _, object := range objects {
		text, err := yaml.JSONToYAML(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

package main

import (
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/internal/server"
)

func newServeCommand() *cobra.Command {
	var listen, image, certFile, keyFile, tokenFile string
	var delay time.Duration
	command := &cobra.Command{Use: "serve", Short: "Serve the sync, finalize and customize hooks", Args: cobra.NoArgs}
	flags := command.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8080", "the address to listen on; :8080 is every interface")
	flags.StringVar(&certFile, "tls-cert-file", "", "serve TLS with this PEM certificate, which is reloaded when it changes")
	flags.StringVar(&keyFile, "tls-key-file", "", "that certificate's PEM key")
	flags.StringVar(&tokenFile, "token-file", "", "require the bearer token in this file on the three hooks")
	flags.DurationVar(&delay, "shutdown-delay", 0, "how long to go on answering after a signal, while /readyz fails")
	command.MarkFlagsRequiredTogether("tls-cert-file", "tls-key-file")
	imageFlag(command, &image)
	logger := logFlags(command)

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		options := server.Options{Hooks: hooks.Hooks{Image: image}, Log: logger()}
		if tokenFile != "" {
			if options.Token, err = server.TokenFile(tokenFile); err != nil {
				return fmt.Errorf("--token-file: %w", err)
			}
		}
		var tlsConfig *tls.Config
		if certFile != "" {
			if tlsConfig, err = server.ReloadingTLS(certFile, keyFile, options.Log); err != nil {
				return fmt.Errorf("--tls-cert-file: %w", err)
			}
		}
		listener, err := net.Listen("tcp", listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		return server.New(options).Serve(command.Context(), listener, tlsConfig, delay)
	}
	return command
}

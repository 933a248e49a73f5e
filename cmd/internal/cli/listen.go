package cli

import (
	"crypto/tls"
	"fmt"
	"net"

	"github.com/spf13/cobra"
)

// listenFlags say where the API listens.
type listenFlags struct{ address, cert, key string }

func addListenFlags(cmd *cobra.Command, address, usage string) *listenFlags {
	f, flags := &listenFlags{}, cmd.Flags()
	flags.StringVar(&f.address, "listen", address, usage)
	flags.StringVar(&f.cert, "tls-cert", "", "serve https with the certificate in this PEM `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM `FILE` of the certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return f
}

// listen gives the listener and its URL.
func (f *listenFlags) listen() (net.Listener, string, error) {
	var config *tls.Config
	if f.cert != "" {
		certificate, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, "", usagef("--tls-cert, --tls-key: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	}
	if _, _, err := net.SplitHostPort(f.address); err != nil {
		return nil, "", usagef("--listen: want HOST:PORT, such as 127.0.0.1:8787")
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if config != nil {
		return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
	}
	return listener, "http://" + listener.Addr().String(), nil
}

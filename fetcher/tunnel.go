package fetcher

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	socks "golang.org/x/net/proxy"

	"github.com/sheaf/sheaf/batch/job"
)

// Tunnel connects to a host and port.
func (e Exit) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	u, err := job.ParseURL("https://" + address)
	if err != nil {
		return nil, err
	}
	a := e.begin(u)
	ctx, cancel := context.WithDeadline(ctx, a.dialDeadline())
	defer cancel()
	transport, _, err := a.route(ctx)
	if err != nil {
		return nil, err
	}
	switch dial := dialFunc(transport.DialContext); {
	case a.proxy == nil:
		return dial(ctx, "tcp", address)
	case strings.HasPrefix(a.proxy.url.Scheme, "socks"):
		dialer, err := socks.FromURL(a.proxy.url, dial)
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	default:
		conn, err := dial(ctx, "tcp", a.proxy.address())
		if err != nil {
			return nil, err
		}
		if a.proxy.url.Scheme == "https" {
			conn = tls.Client(conn, &tls.Config{ServerName: a.proxy.url.Hostname(), RootCAs: e.fetcher.options.RootCAs})
		}
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if err := askForTunnel(conn, address, a.proxy.url.User); err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialFunc) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d dialFunc) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

// askForTunnel reads through a buffer that it drops, since in TLS and WebSocket the client speaks first.
func askForTunnel(conn net.Conn, address string, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		return &tunnelError{answer.StatusCode}
	}
	return err
}

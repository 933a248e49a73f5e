package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/coder/websocket"
	"github.com/go-rod/rod/lib/cdp"

	"github.com/sheaf/sheaf/batch/job"
)

// maxMessageBytes is the most that Chromium itself sends in one message.
const maxMessageBytes = 256 << 20

func checkEndpoint(endpoint string) *job.Failure {
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
		return job.Fail(job.CodeEngineUnavailable, "--browser-url wants a DevTools endpoint, such as http://127.0.0.1:9222 or a ws:// URL")
	}
	return nil
}

// attach connects to a running browser. Its errors leave out all of the endpoint but its host, as the rest can hold a token.
func attach(ctx context.Context, endpoint string) (*instance, error) {
	u, _ := url.Parse(endpoint) // checkEndpoint has passed it
	b, err := dialEndpoint(ctx, u)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return nil, fmt.Errorf("no browser answers at %s: %w", u.Host, err)
	}
	b.remote = true
	return b, nil
}

func dialEndpoint(ctx context.Context, u *url.URL) (*instance, error) {
	// A redirect would pass the endpoint's token on, in the Referer.
	client := &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	defer client.CloseIdleConnections()
	if u.Scheme == "http" || u.Scheme == "https" {
		path, err := socketPath(ctx, client, u)
		if err != nil {
			return nil, err
		}
		u.Path, u.RawPath = path, ""
	}
	conn, _, err := websocket.Dial(ctx, u.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // the connection owns it
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessageBytes)
	return connect(ctx, socket{conn}, func() { _ = conn.CloseNow() }) // it may be closed
}

// socketPath asks where the browser's WebSocket is. The host in the answer is the browser's own view of itself,
// which is wrong behind a forwarded port.
func socketPath(ctx context.Context, client *http.Client, u *url.URL) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.JoinPath("json/version").String(), nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var version struct{ WebSocketDebuggerURL string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version) // the URL stays empty
	socket, err := url.Parse(version.WebSocketDebuggerURL)
	if err != nil || socket.Host == "" {
		return "", fmt.Errorf("/json/version gave %s and no WebSocket", response.Status)
	}
	return socket.Path, nil
}

type socket struct{ conn *websocket.Conn }

func (s socket) Send(message []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), sendTimeout)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, message)
}

// Read refuses what is not the protocol, on which rod would panic.
func (s socket) Read() ([]byte, error) {
	_, message, err := s.conn.Read(context.Background())
	if err == nil && json.Unmarshal(message, new(struct {
		cdp.Response
		cdp.Event
	})) != nil {
		err = errors.New("it does not speak the DevTools protocol")
	}
	return message, err
}

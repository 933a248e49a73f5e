package browser

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// flags gives the browser's command line.
func flags(profile string) []string {
	features := []string{
		// Each of these talks to a service of the browser's maker, or to the local network.
		"AutofillServerCommunication", "OptimizationHints", "Translate", "MediaRouter", "WebRtcHideLocalIpsWithMdns",
		// These would load another URL than the one asked for, or a document that was never handed over.
		"HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "Prerender2", "BackForwardCache",
		// The address policy decides what is local, and there is nobody to answer a prompt.
		"LocalNetworkAccessChecks",
		// Parts of the window that nobody sees. They load in renderers of their own, and were two thirds of a tab's cost.
		"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton", "PreloadTopChromeWebUI",
		// A spare renderer belongs to one context, and is thrown away when the next tab has another.
		"SpareRendererForSitePerProcess",
		// Work on each navigation that serves only a person at the window.
		"RenderDocument", "PaintHolding", "Glic", "LensOverlay", "PageContentAnnotations", "SubresourceFilter", "Btm",
		"SegmentationPlatform", "HeavyAdIntervention", "GlobalMediaControls",
	}
	list := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window", "--kiosk",
		"--no-first-run", "--no-default-browser-check", "--disable-extensions", "--disable-default-apps",
		"--disable-component-extensions-with-background-pages", "--disable-field-trial-config", "--disable-breakpad",
		"--password-store=basic", "--use-mock-keychain", "--mute-audio", "--hide-scrollbars", "--deny-permission-prompts",
		"--disable-gpu", "--disable-software-rasterizer", "--disable-dev-shm-usage",
		"--animation-duration-scale=0", "--disable-renderer-accessibility", "--disable-hang-monitor",
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
		"--disable-features=" + strings.Join(features, ","),

		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--disable-domain-reliability", "--disable-client-side-phishing-detection", "--no-pings",
		// Whatever still tries to get past the gateway finds no address, not even one that is written in numbers.
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	}
	if os.Geteuid() == 0 {
		list = append(list, "--no-sandbox") // Chromium refuses to start its sandbox as root
	}
	return list
}

// launch starts a browser that is steered through a pair of pipes. It opens no port, and exits when the pipes
// close, which they do however this process ends.
func launch(ctx context.Context, program string) (b *instance, err error) {
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	folder, err := newFolder()
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder for the browser: %w", err)
	}
	var log tail
	cmd := exec.Command(program, flags(folder.profile())...)
	// The browser's crash dumps and temporary files go with the folder. TMPDIR is relative because it gets a socket,
	// whose path may have some 100 bytes.
	cmd.Dir, cmd.Env = folder.path, append(slices.DeleteFunc(os.Environ(), mayHoldSecret), "TMPDIR=.", "BREAKPAD_DUMP_LOCATION="+folder.profile())
	cmd.Stderr, cmd.WaitDelay = &log, time.Second
	wire, err := startWithPipes(cmd)
	if err != nil {
		folder.remove()
		return nil, fmt.Errorf("cannot start the browser: %w", err)
	}
	b, err = connect(ctx, wire, func() {
		kill(cmd.Process) // its profile holds nothing to save
		wire.close()
		_ = cmd.Wait() // it was killed
		folder.remove()
	})
	if err != nil {
		return nil, fmt.Errorf("the browser %s did not start: %s", program, log.lastWords(err))
	}
	return b, nil
}

// mayHoldSecret reports whether an entry of the environment is one of sheaf's settings, which the browser has no use for.
func mayHoldSecret(entry string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
	return strings.HasPrefix(name, "SHEAF_") || strings.HasSuffix(name, "_PROXY")
}

func startWithPipes(cmd *exec.Cmd) (*pipes, error) {
	theirIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	in, theirOut, err := os.Pipe()
	if err != nil {
		out.Close()
		return nil, err
	}
	defer theirOut.Close()
	wire := &pipes{in: in, out: out, reader: bufio.NewReaderSize(in, 64<<10)}
	if err = inherit(cmd, theirIn, theirOut); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		wire.close()
		return nil, err
	}
	return wire, nil
}

// sendTimeout ends a write to a browser that has stopped reading.
const sendTimeout = 20 * time.Second

// pipes carry the DevTools protocol as JSON texts that each end in a NUL.
type pipes struct {
	in, out *os.File
	reader  *bufio.Reader
	sending sync.Mutex
}

func (p *pipes) Send(message []byte) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	_ = p.out.SetWriteDeadline(time.Now().Add(sendTimeout)) // Windows has none for pipes
	_, err := p.out.Write(append(message, 0))
	if err != nil {
		p.close() // half a message may have gone out
	}
	return err
}

func (p *pipes) Read() ([]byte, error) {
	message, err := p.reader.ReadBytes(0)
	return bytes.TrimSuffix(message, []byte{0}), err
}

func (p *pipes) close() {
	p.out.Close()
	p.in.Close()
}

// A tail keeps the end of what the browser logs.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-4096):]
	return len(p), nil
}

// lastWords gives the fatal line of the log, or else its last, or else err.
func (t *tail) lastWords(err error) string {
	words := err.Error()
	for line := range strings.Lines(string(t.text)) {
		if line = strings.TrimSpace(line); line != "" {
			if words = line; strings.Contains(line, "FATAL") {
				break
			}
		}
	}
	return fmt.Sprintf("%.400s", words)
}

package html

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// timeout is long because the machine may be busy compiling. No spec measures time.
const timeout = 2 * time.Minute

// browser drives one tab of a headless Chromium over the DevTools protocol, on a pair of pipes.
type browser struct {
	commands, answers *os.File
	reader            *bufio.Reader
	session           string
	lastID            int
	// complaints are the exceptions, dialogs and policy violations so far.
	complaints []string
}

type params map[string]any

func startBrowser() *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		Skip("chromium is not in PATH")
	}
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--remote-debugging-pipe", "--window-size=1400,1000", "--user-data-dir=" + GinkgoT().TempDir(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it refuses to start as root otherwise
	}
	theirInput, commands, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	answers, theirOutput, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	process := exec.Command(path, args...)
	// With an output to copy, Wait also waits for the children that still write to the profile.
	process.ExtraFiles, process.Stderr, process.WaitDelay = []*os.File{theirInput, theirOutput}, &bytes.Buffer{}, timeout
	Expect(process.Start()).To(Succeed())
	theirInput.Close()
	theirOutput.Close()
	DeferCleanup(func() {
		commands.Close() // which ends it
		_ = process.Wait()
		answers.Close()
	})

	b := &browser{commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", params{"url": "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).SessionID
	for _, domain := range []string{"Runtime", "Log", "Page"} {
		b.call(domain+".enable", params{})
	}
	return b
}

// result has the fields of every answer that the specs need.
type result struct {
	TargetID, SessionID string
	Result              struct{ Value string }
}

func (b *browser) call(method string, p params) result {
	b.lastID++
	command := params{"id": b.lastID, "method": method, "params": p}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	Expect(err).NotTo(HaveOccurred())
	Expect(b.commands.Write(append(data, 0))).Error().NotTo(HaveOccurred())
	Expect(b.answers.SetReadDeadline(time.Now().Add(timeout))).To(Succeed())
	for {
		data, err := b.reader.ReadBytes(0)
		Expect(err).NotTo(HaveOccurred())
		var message struct {
			ID     int
			Method string
			Result result
		}
		Expect(json.Unmarshal(data[:len(data)-1], &message)).To(Succeed())
		if slices.Contains([]string{"Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"}, message.Method) {
			b.complaints = append(b.complaints, string(data))
		}
		if message.ID == b.lastID {
			return message.Result
		}
	}
}

func (b *browser) evaluate(script string) string {
	return b.call("Runtime.evaluate", params{"expression": "String(" + script + ")"}).Result.Value
}

// text is the visible text of the first element that matches, once there is one.
func (b *browser) text(selector string) AsyncAssertion {
	return Eventually(b.evaluate, timeout).WithArguments(`document.querySelector("` + selector + `")?.innerText`)
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key})
	}
}

// evaluateWhenDrawn lets two frames pass first, as a canvas is painted in the one after a change.
func (b *browser) evaluateWhenDrawn(script string) string {
	drawn := "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
	return b.call("Runtime.evaluate", params{"expression": drawn + ".then(() => String(" + script + "))", "awaitPromise": true}).Result.Value
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// box is where an element lies in the window.
type box struct{ Top, Right, Bottom float64 }

func (b *browser) box(selector string) (found box) {
	Expect(json.Unmarshal([]byte(b.evaluate(`JSON.stringify(document.querySelector("`+selector+`").getBoundingClientRect())`)), &found)).To(Succeed())
	return found
}

func (b *browser) click(selector string) {
	b.evaluate(`document.querySelector("` + selector + `").click()`)
}

func (b *browser) clickAt(x, y float64) {
	for _, action := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": action, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

package shell

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// requestWork is charged for each use of the network, which costs far more than a command.
const requestWork = 20 * commandWork

type noNetwork struct{}

func (noNetwork) LookupHost(name string) (Host, error) {
	return Host{}, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}
func (noNetwork) Knows(string) bool                             { return false }
func (noNetwork) Connect(context.Context, string, string) error { return syscall.ENETUNREACH }
func (noNetwork) Exchange(context.Context, string, string, string) (string, error) {
	return "", syscall.ENETUNREACH
}
func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) { return nil, syscall.ENETUNREACH }

// network is never nil, for which an http.Client would use the real one.
func (c *call) network() Network {
	if c.task.charge(requestWork) != nil || c.container().Network == nil {
		return noNetwork{}
	}
	return c.container().Network
}

// within limits the task's context to so many seconds, unless that is zero.
func (c *call) within(seconds string) (context.Context, context.CancelFunc, error) {
	limit, err := parseDuration(seconds)
	switch {
	case err != nil:
		return nil, nil, errNotModelled
	case limit == 0:
		return c.task.ctx, func() {}, nil
	}
	ctx, cancel := context.WithTimeout(c.task.ctx, limit)
	return ctx, cancel, nil
}

func isNotModelled(err error) bool {
	_, unknown := errors.AsType[NotModelled](err)
	return unknown
}

func nslookup(c *call) error {
	args := slices.DeleteFunc(slices.Clone(c.args[1:]), func(arg string) bool {
		return slices.Contains([]string{"-type=a", "-query=a", "-q=a"}, strings.ToLower(arg))
	})
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return errNotModelled
	}
	host, err := c.network().LookupHost(args[0])
	if isNotModelled(err) {
		return err
	}
	const nameServer = "10.96.0.10"
	lines := []string{"Server:\t\t" + nameServer, "Address:\t" + nameServer + ":53", ""}
	if err != nil {
		c.complain(c.printLines(append(lines, "** server can't find "+args[0]+": NXDOMAIN", "")...))
		return status(1)
	}
	for _, address := range host.Addresses {
		lines = append(lines, "Name:\t"+host.Name, "Address: "+address.String())
	}
	return c.printLines(append(lines, "")...)
}

func getent(c *call, o options) error {
	const keyNotFound status = 2
	if len(o.operands) != 2 || !slices.Contains([]string{"hosts", "ahosts", "ahostsv4"}, o.operands[0]) {
		return errNotModelled
	}
	host, err := c.network().LookupHost(o.operands[1])
	switch {
	case isNotModelled(err):
		return err
	case err != nil:
		return keyNotFound
	}
	var lines []string
	for i, address := range host.Addresses {
		if o.operands[0] == "hosts" {
			lines = append(lines, fmt.Sprintf("%-15s %s", address, host.Name))
			continue
		}
		for _, kind := range []string{"STREAM", "DGRAM", "RAW"} {
			lines = append(lines, fmt.Sprintf("%-15s %-6s ", address, kind))
		}
		if i == 0 {
			lines[0] += host.Name
		}
	}
	return c.printLines(lines...)
}

func nc(c *call, o options) error {
	if len(o.operands) != 2 || !portNumber.MatchString(o.operands[1]) {
		return errNotModelled
	}
	host, port := o.operands[0], o.operands[1]
	ctx, cancel, err := c.within(o.value("w", "0"))
	if err != nil {
		return err
	}
	defer cancel()
	err = c.network().Connect(ctx, host, port)
	switch {
	case isNotModelled(err) || err != nil && o.has("v"):
		return err
	case err != nil:
		return status(1)
	case o.has("z") && o.has("v") && isRead(c.streams[2]):
		return NotModelled("the wording of nc -v")
	case o.has("z"):
		return nil
	}
	sent, err := c.readAll(c.stdin())
	if err != nil {
		return err
	}
	reply, err := c.network().Exchange(ctx, host, port, sent)
	if isNotModelled(err) && !c.outputIsRead() {
		return nil
	}
	return cmp.Or(err, c.print(reply))
}

// fetch is a request as wget and curl describe it.
type fetch struct {
	method, url, seconds string
	headers, form        []string
	followsRedirects     bool
}

func (c *call) fetch(f fetch, use func(*http.Response) error) error {
	ctx, cancel, err := c.within(f.seconds)
	if err != nil {
		return err
	}
	defer cancel()
	if !strings.Contains(f.url, "://") {
		f.url = "http://" + f.url
	}
	if len(f.form) > 0 {
		f.method = cmp.Or(f.method, http.MethodPost)
	}
	request, err := http.NewRequestWithContext(ctx, f.method, f.url, strings.NewReader(strings.Join(f.form, "&")))
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return errNotModelled
	}
	if len(f.form) > 0 {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for _, header := range f.headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	client := http.Client{Transport: c.network()}
	if !f.followsRedirects {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return use(response)
}

// save writes a body, which a script must not read if it is made up.
func (c *call) save(name string, response *http.Response, body io.Reader) (err error) {
	to := c.streams[1]
	if name != "-" {
		if to, err = c.open(name, truncating); err != nil {
			return err
		}
	}
	if from := response.Header.Get(MadeUp); from != "" && isRead(to) {
		return NotModelled("what " + from + " answers")
	}
	return copyStream(handle{c.task, to}, body)
}

// wget is BusyBox's, which ends every failure with 1.
func wget(c *call, o options) error {
	if len(o.operands) != 1 {
		return errNotModelled
	}
	f := fetch{url: o.operands[0], seconds: o.value("T", "0"), headers: o.values("header"), form: o.values("post-data"), followsRedirects: true}
	return c.fetch(f, func(response *http.Response) error {
		if response.StatusCode >= http.StatusBadRequest {
			return fmt.Errorf("server returned error: HTTP/1.1 %d %s", response.StatusCode, http.StatusText(response.StatusCode))
		}
		if o.has("spider") {
			return nil
		}
		address, _, _ := strings.Cut(f.url[strings.Index(f.url, "//")+1:], "?")
		_, file := path.Split(address)
		if !strings.Contains(strings.TrimPrefix(address, "/"), "/") {
			file = ""
		}
		return c.save(o.value("O", cmp.Or(file, "index.html")), response, response.Body)
	})
}

const (
	curlCannotResolve status = 6
	curlCannotConnect status = 7
	curlHTTPError     status = 22
	curlCannotWrite   status = 23
	curlTimedOut      status = 28
)

func curl(c *call, o options) error {
	retries, retriesErr := strconv.Atoi(o.value("retry", "0"))
	delay, delayErr := parseDuration(o.value("retry-delay", "0"))
	if len(o.operands) != 1 || strings.Contains(curlSummary(o, 0), "%{") || strings.HasPrefix(o.value("d", ""), "@") || retriesErr != nil || delayErr != nil {
		return errNotModelled
	}
	code, exit, err := c.curlOnce(o)
	const longestDelay = 10 * time.Minute
	for backOff := time.Second; retries > 0 && !isNotModelled(err) && c.task.ctx.Err() == nil && curlRetries(o, code, exit); retries-- {
		c.task.sleep(cmp.Or(delay, backOff))
		backOff = min(2*backOff, longestDelay)
		code, exit, err = c.curlOnce(o)
	}
	if what, unknown := errors.AsType[NotModelled](err); unknown {
		return what
	}
	c.complain(c.print(curlSummary(o, code)))
	if err == nil || o.has("s") && !o.has("S") {
		return exit
	}
	return c.fail(exit, err)
}

func curlSummary(o options, code int) string {
	return strings.NewReplacer("%{http_code}", fmt.Sprintf("%03d", code), `\n`, "\n").Replace(o.value("w", ""))
}

func curlRetries(o options, code int, exit status) bool {
	return slices.Contains([]int{408, 429, 500, 502, 503, 504}, code) || exit == curlTimedOut || exit == curlCannotResolve ||
		exit == curlCannotConnect && o.has("retry-connrefused") || exit != 0 && o.has("retry-all-errors")
}

func (c *call) curlOnce(o options) (code int, exit status, err error) {
	f := fetch{
		method: o.value("X", ""), url: o.operands[0], seconds: o.value("m", o.value("connect-timeout", "0")),
		headers: o.values("H"), form: o.values("d"), followsRedirects: o.has("L"),
	}
	if o.has("u") {
		f.headers = append(f.headers, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(o.value("u", ""))))
	}
	if o.has("I") {
		f.method = http.MethodHead
	}
	exit = curlCannotConnect
	err = c.fetch(f, func(response *http.Response) error {
		code, exit = response.StatusCode, curlCannotWrite
		switch {
		case o.has("f") && code >= http.StatusBadRequest:
			exit = curlHTTPError
			return fmt.Errorf("the requested URL returned error: %d", code)
		case o.has("I"):
			var text strings.Builder
			fmt.Fprintf(&text, "HTTP/1.1 %d %s\r\n", code, http.StatusText(code))
			_ = response.Header.WriteSubset(&text, map[string]bool{MadeUp: true})
			return c.save(o.value("o", "-"), response, strings.NewReader(text.String()+"\r\n"))
		}
		return c.save(o.value("o", "-"), response, response.Body)
	})
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil:
		exit = 0
	case unresolved:
		exit = curlCannotResolve
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, syscall.ETIMEDOUT):
		exit = curlTimedOut
	}
	return code, exit, err
}

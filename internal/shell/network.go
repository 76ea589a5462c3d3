package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strconv"
	"strings"
	"syscall"
)

// requestWork is charged for each use of the network, which costs far more than a command.
const requestWork = 20 * commandWork

type noNetwork struct{}

func (noNetwork) LookupHost(_ context.Context, name string) ([]netip.Addr, error) {
	return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}
func (noNetwork) Connect(context.Context, string) error           { return syscall.ENETUNREACH }
func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) { return nil, syscall.ENETUNREACH }

// network is never nil, for which an http.Client would use the real one.
func (c *call) network() Network {
	if c.task.charge(requestWork) != nil || c.task.process.network == nil {
		return noNetwork{}
	}
	return c.task.process.network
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

func nslookup(c *call, o options) error {
	if len(o.operands) != 1 {
		return errNotModelled
	}
	name := o.operands[0]
	addresses, err := c.network().LookupHost(c.task.ctx, name)
	if err != nil {
		c.complain(c.printLines("** server can't find " + name + ": NXDOMAIN"))
		return status(1)
	}
	var lines []string
	for _, address := range addresses {
		lines = append(lines, "Name:\t"+name, "Address: "+address.String())
	}
	return c.printLines(lines...)
}

func getent(c *call, o options) error {
	const keyNotFound status = 2
	if len(o.operands) != 2 || o.operands[0] != "hosts" {
		return errNotModelled
	}
	addresses, err := c.network().LookupHost(c.task.ctx, o.operands[1])
	if err != nil {
		return keyNotFound
	}
	var lines []string
	for _, address := range addresses {
		lines = append(lines, fmt.Sprintf("%-15s %s", address, o.operands[1]))
	}
	return c.printLines(lines...)
}

func nc(c *call, o options) error {
	if !o.has("z") || len(o.operands) != 2 || strings.Contains(o.operands[1], "-") {
		return errNotModelled
	}
	ctx, cancel, err := c.within(o.value("w", "0"))
	if err != nil {
		return err
	}
	defer cancel()
	if err = c.network().Connect(ctx, net.JoinHostPort(o.operands[0], o.operands[1])); err != nil && !o.has("v") {
		return status(1)
	}
	return err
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

func (c *call) save(name string, body io.Reader) error {
	if name == "-" {
		return copyStream(c.stdout(), body)
	}
	w, err := c.writer(name, truncating)
	if err != nil {
		return err
	}
	return copyStream(w, body)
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
		return c.save(o.value("O", cmp.Or(file, "index.html")), response.Body)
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
	summary := func(code string) string {
		return strings.NewReplacer("%{http_code}", code, `\n`, "\n").Replace(o.value("w", ""))
	}
	if len(o.operands) != 1 || strings.Contains(summary(""), "%{") || strings.HasPrefix(o.value("d", ""), "@") {
		return errNotModelled
	}
	f := fetch{
		method: o.value("X", ""), url: o.operands[0], seconds: o.value("m", o.value("connect-timeout", "0")),
		headers: o.values("H"), form: o.values("d"), followsRedirects: o.has("L"),
	}
	if o.has("I") {
		f.method = http.MethodHead
	}
	code, exit := "000", curlCannotConnect
	err := c.fetch(f, func(response *http.Response) error {
		code, exit = strconv.Itoa(response.StatusCode), curlCannotWrite
		switch {
		case o.has("f") && response.StatusCode >= http.StatusBadRequest:
			exit = curlHTTPError
			return errors.New("the requested URL returned error: " + code)
		case o.has("I"):
			var text strings.Builder
			fmt.Fprintf(&text, "HTTP/1.1 %s %s\r\n", code, http.StatusText(response.StatusCode))
			_ = response.Header.Write(&text)
			return c.save(o.value("o", "-"), strings.NewReader(text.String()+"\r\n"))
		}
		return c.save(o.value("o", "-"), response.Body)
	})
	if errors.Is(err, errNotModelled) {
		return err
	}
	if o.has("w") {
		c.complain(c.print(summary(code)))
	}
	var unresolved *net.DNSError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &unresolved):
		exit = curlCannotResolve
	case errors.Is(err, context.DeadlineExceeded):
		exit = curlTimedOut
	}
	if o.has("s") && !o.has("S") {
		return exit
	}
	return c.fail(exit, err)
}

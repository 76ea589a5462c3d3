package shell

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

var programs map[string]program

func init() {
	programs = map[string]program{
		"true": succeed, "false": fail, "sync": succeed,
		"chmod": withFlags("R,recursive f v c", chmod), "chown": withFlags("R,recursive f v c", chown), "chgrp": withFlags("R,recursive f v c", chown),
		"pkill": withSignal("f x", pkill), "killall": withSignal("q", pkill), "pgrep": withFlags("f x", pgrep), "pidof": withFlags("", pgrep),
		"sed": withFlags("n,quiet E r e,expression= i", sed), "awk": withFlags("+F= v=", awk),
		"jq":    withFlags("r,raw-output c,compact-output e,exit-status n,null-input S,sort-keys M,monochrome-output", jq),
		"sleep": withFlags("", sleepProgram), "timeout": withFlags("+s,signal= k,kill-after= ,preserve-status ,foreground", timeout),
		"kill": kill, "env": withFlags("+i u=", env), "printenv": withFlags("", printenv), "nohup": withFlags("+", nohup),
		"hostname": withFlags("s,short f,fqdn d,domain i,ip-address", hostname), "id": withFlags("u g n", id), "whoami": withFlags("", whoami),
		"which": withFlags("", which), "pwd": pwd, "date": withFlags("u,utc R", date),
		"basename": withFlags("", basename), "dirname": withFlags("", dirname),
		"echo": func(c *call) error { return echoAs(c, !c.busyBox()) }, "printf": func(c *call) error { return printfAs(c, !c.busyBox()) },
		"yes": yes, "seq": seq, "expr": expr, "test": test, "[": test,

		"touch": withFlags("c", touch), "mkdir": withFlags("p,parents v m,mode=", mkdir), "rmdir": withFlags("", rmdir),
		"rm": withFlags("f,force r,recursive R v", rm), "mv": withFlags("f v", mv), "cp": withFlags("r,recursive R a p f v L", cp),
		"ln": withFlags("s f n v", ln), "readlink": withFlags("f", readlink), "mktemp": withFlags("d", mktemp),
		"ls": withFlags("1 a A d h i l", ls), "find": find, "dd": dd,

		"cat": withFlags("", cat), "tee": withFlags("a,append", tee), "wc": withFlags("l w c", wc),
		"head": withCount("n,lines= c,bytes=", head), "tail": withCount("n,lines= c,bytes= f F", tail),
		"grep": withFlags("q,quiet s v i c x w o h E F e=", grep), "cut": withFlags("d= f= c=", cut), "tr": withFlags("+d", tr),
		"sort": withFlags("n r u", sortLines), "uniq": withFlags("c", uniq), "base64": withFlags("d,decode w,wrap=", base64Program),

		"nslookup": nslookup, "getent": withFlags("", getent), "nc": withFlags("z v n w=", nc),
		"wget": withFlags("q,quiet O,output-document= T,timeout= ,spider ,header= ,post-data= ,no-check-certificate", wget),
		"curl": withFlags("s,silent S,show-error f,fail L,location k,insecure I,head o,output= X,request= H,header= d,data= "+
			"m,max-time= ,connect-timeout= w,write-out= u,user= ,retry= ,retry-delay= ,retry-connrefused ,retry-all-errors", curl),
	}
	for _, name := range shellNames {
		programs[name] = sh
	}
}

var errOperands = errors.New("missing operand")

func succeed(*call) error { return nil }
func fail(*call) error    { return status(1) }

// parseDuration reads the likes of "0.5", "2m" and "infinity".
func parseDuration(text string) (time.Duration, error) {
	unit := time.Second
	for suffix, length := range map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour} {
		if strings.HasSuffix(text, suffix) {
			text, unit = strings.TrimSuffix(text, suffix), length
			break
		}
	}
	count, err := strconv.ParseFloat(text, 64)
	if unless(err, strconv.ErrRange) != nil || math.IsNaN(count) || count < 0 {
		return 0, fmt.Errorf("invalid time interval %q", text)
	}
	return time.Duration(math.Round(min(count*float64(unit), float64(forever)))), nil
}

func sleepProgram(c *call, o options) error {
	if len(o.operands) == 0 {
		return errOperands
	}
	var total time.Duration
	for _, operand := range o.operands {
		d, err := parseDuration(operand)
		if err != nil {
			return err
		}
		total = min(total+d, forever)
	}
	c.task.sleep(total)
	return nil
}

func timeout(c *call, o options) error {
	const timedOut, failed status = 124, 125
	if len(o.operands) < 2 {
		return c.fail(failed, errOperands)
	}
	limit, limitErr := parseDuration(o.operands[0])
	grace, graceErr := parseDuration(o.value("k", "0"))
	sig, ok := parseSignal(o.value("s", "TERM"))
	if !ok || limitErr != nil || graceErr != nil {
		return errNotModelled
	}
	next := *c
	next.task, next.args, next.ownsTask = c.task.child(), o.operands[1:], true
	expired := func() bool { return false }
	if limit > 0 {
		timer := time.AfterFunc(limit, func() { next.task.signal(sig) })
		expired = func() bool { return !timer.Stop() }
		if grace > 0 {
			defer time.AfterFunc(limit+grace, func() { next.task.signal(sigKill) }).Stop()
		}
	}
	exit := next.task.run(next.start)
	if expired() && !c.busyBox() && !o.has("preserve-status") && exit != sigKill.status() {
		return timedOut
	}
	return exit
}

func env(c *call, o options) error {
	c.env = maps.Clone(c.env)
	if o.has("i") {
		clear(c.env)
	}
	for _, name := range o.values("u") {
		delete(c.env, name)
	}
	for i, operand := range o.operands {
		name, value, isSetting := strings.Cut(operand, "=")
		if !isSetting {
			return c.then(o.operands[i:])
		}
		c.env[name] = value
	}
	return c.printLines(c.env.pairs()...)
}

func printenv(c *call, o options) error {
	if len(o.operands) == 0 {
		return c.printLines(c.env.pairs()...)
	}
	for _, name := range o.operands {
		if value, ok := c.env[name]; ok {
			c.complain(c.printLines(value))
		} else {
			c.failed = true
		}
	}
	return nil
}

func nohup(c *call, o options) error {
	if len(o.operands) == 0 {
		return errOperands
	}
	return c.then(o.operands)
}

func hostname(c *call, o options) error {
	box := c.container()
	short, domain, _ := strings.Cut(box.FullName, ".")
	switch {
	case len(o.operands) > 0:
		return errNotModelled
	case o.has("s"):
		return c.printLines(short)
	case o.has("f"):
		return c.printLines(box.FullName)
	case o.has("d") && domain == "":
		return nil
	case o.has("d"):
		return c.printLines(domain)
	case o.has("i"):
		return c.printLines(box.Address)
	}
	return c.printLines(box.Hostname)
}

// which gives up on a program that it does not find, since the image may have it.
func (c *call) which(name string) string {
	at, found := c.lookPath(name)
	if !found {
		c.giveUp("whether the image has the program " + name)
	}
	return at.Path
}

func which(c *call, o options) error {
	for _, name := range o.operands {
		c.complain(c.printLines(c.which(name)))
	}
	return nil
}

func pwd(c *call) error {
	if at, err := c.locate(".", true); err == nil && slices.Contains(c.args, "-P") {
		return c.printLines(at.Path)
	}
	return c.printLines(c.dir)
}

func basename(c *call, o options) error {
	if len(o.operands) == 0 {
		return errOperands
	}
	if len(o.operands) > 2 {
		return errNotModelled
	}
	if o.operands[0] == "" {
		return c.printLines("")
	}
	name := path.Base(o.operands[0])
	if len(o.operands) > 1 {
		name = cmp.Or(strings.TrimSuffix(name, o.operands[1]), name)
	}
	return c.printLines(name)
}

func dirname(c *call, o options) error {
	if len(o.operands) == 0 {
		return errOperands
	}
	if len(o.operands) > 1 {
		return errNotModelled
	}
	name := o.operands[0]
	dir, _ := path.Split(strings.TrimRight(name, "/"))
	if path.IsAbs(name) {
		return c.printLines(cmp.Or(strings.TrimRight(dir, "/"), "/"))
	}
	return c.printLines(cmp.Or(strings.TrimRight(dir, "/"), "."))
}

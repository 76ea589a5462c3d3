package shell

import _ "mvdan.cc/sh/v3/interp"

var programs = map[string]program{}

func (c *call) runScriptFile(string) error { return errNotModelled }
func (c *call) network() Network           { return c.container().Network }

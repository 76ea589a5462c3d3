package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

func init() { parts["edits"] = edits }

// edits makes the changes in its arguments, and prints how each went and what its folder then holds.
func edits() {
	for _, edit := range os.Args[2:] {
		words := strings.Fields(edit)
		path, other := words[1], words[2]
		var err error
		switch words[0] {
		case "write":
			err = os.WriteFile(path, []byte(edit), 0o600)
		case "append":
			var file *os.File
			if file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
				must(file.WriteString("+"))
			}
		case "truncate":
			err = os.Truncate(path, 1)
		case "chmod":
			err = os.Chmod(path, 0o751)
		case "mkdir":
			err = os.MkdirAll(path, 0o700)
		case "remove":
			err = os.Remove(path)
		case "remove-all":
			err = os.RemoveAll(path)
		case "rename":
			err = os.Rename(path, other)
		case "link":
			err = os.Link(path, other)
		case "symlink":
			err = os.Symlink(path, other)
		case "in-root":
			err = must(os.OpenRoot(".")).WriteFile(path, []byte(edit), 0o600)
		}
		errno, _ := errors.AsType[syscall.Errno](err)
		say(edit, err != nil, errno)
	}
	check(filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		check(err)
		content, _ := os.ReadFile(path)
		say(path, entry.Type(), must(entry.Info()).Mode(), string(content))
		return nil
	}))
}

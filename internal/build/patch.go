package build

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/text"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// patch is a parsed unified diff. A nil patch changes nothing.
type patch struct {
	file    string
	text    []byte
	changes []*gitdiff.File
}

var gitHeader = regexp.MustCompile(`(?m)^diff --git `)

func readPatch(file string) (*patch, error) {
	if file == "" {
		return nil, nil
	}
	diff, err := yamlfile.ReadBytes(file)
	if err != nil {
		return nil, badinput.Errorf("%s: %w", file, err)
	}
	if len(diff) > yamlfile.MaxFileSize {
		return nil, badinput.Errorf("%s: the patch is larger than the limit of %d MiB", file, yamlfile.MaxFileSize>>20)
	}
	// An editor or a checkout may have changed the encoding and the line ends, or dropped the last one.
	diff = yamlfile.Text(diff)
	if !bytes.HasSuffix(diff, []byte("\n")) {
		diff = append(diff, '\n')
	}
	changes, _, err := gitdiff.Parse(bytes.NewReader(diff))
	if err != nil {
		return nil, badinput.Errorf("%s: %s", file, text.Escaped(strings.TrimPrefix(err.Error(), "gitdiff: ")))
	}
	if len(changes) == 0 {
		return nil, badinput.Errorf("%s changes nothing; it should be a unified diff, as `git diff` prints", file)
	}
	return &patch{file: file, text: diff, changes: changes}, nil
}

func (p *patch) digest() string {
	if p == nil {
		return ""
	}
	return keyOf(string(p.text))
}

// suffix completes the description of a source.
func (p *patch) suffix() string {
	if p == nil {
		return ""
	}
	return " with " + filepath.Base(p.file)
}

// touches reports whether the patch changes a file of this name, in any folder.
func (p *patch) touches(name string) bool {
	return p != nil && slices.ContainsFunc(p.changes, func(change *gitdiff.File) bool { return filepath.Base(change.NewName) == name })
}

// apply changes the files under dir, and cannot reach outside it.
func (p *patch) apply(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range p.changes {
		from, to := change.OldName, change.NewName
		if !gitHeader.Match(p.text) {
			from = plainDiffName(root, cmp.Or(to, from))
			to = from
		}
		if err := applyChange(root, change, from, to); err != nil {
			return badinput.Errorf("%s does not apply to %s: %w", p.file, text.Escaped(cmp.Or(from, to)), err)
		}
	}
	return nil
}

// plainDiffName drops the a/ or b/ that `diff -ru a b` puts first, unless the source has such a folder.
func plainDiffName(root *os.Root, name string) string {
	first, rest, nested := strings.Cut(name, "/")
	if _, err := root.Stat(first); nested && first != "" && errors.Is(err, fs.ErrNotExist) {
		return rest
	}
	return name
}

func applyChange(root *os.Root, change *gitdiff.File, from, to string) error {
	var content []byte
	var err error
	if change.IsNew {
		if _, err := root.Lstat(to); err == nil {
			return errors.New("the patch creates it, but it exists")
		}
	} else if content, err = root.ReadFile(from); errors.Is(err, fs.ErrNotExist) {
		return errors.New("the source has no such file")
	} else if err != nil {
		return err
	}
	if content, err = patched(content, change); err != nil {
		return err
	}
	if !change.IsNew && !change.IsCopy {
		if err := root.Remove(from); err != nil {
			return err
		}
	}
	if change.IsDelete {
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	// Whatever is there may be a hard link to the original.
	if err := root.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return root.WriteFile(to, content, 0o644)
}

// patched applies a file's hunks. As with git apply, a hunk's lines must match exactly but may have moved,
// so one patch serves neighbouring versions.
func patched(content []byte, change *gitdiff.File) ([]byte, error) {
	if change.IsBinary {
		var result bytes.Buffer
		err := gitdiff.Apply(&result, bytes.NewReader(content), change)
		return result.Bytes(), err
	}
	lines := slices.Collect(strings.Lines(strings.ReplaceAll(string(content), "\r\n", "\n")))
	var result []string
	done, drift := 0, 0
	for i, hunk := range change.TextFragments {
		before, after := sides(hunk)
		stated := int(hunk.OldPosition)
		if len(before) > 0 {
			stated-- // a hunk that only adds names the line before it
		}
		at := locate(lines, before, done, stated+drift)
		if at < 0 {
			hint := "was the patch made for another version?"
			if len(after) > 0 && locate(lines, after, done, stated) >= 0 {
				hint = "it seems that this version has the change already"
			}
			return nil, fmt.Errorf("the lines of hunk %d (near line %d) are not there; %s", i+1, hunk.OldPosition, hint)
		}
		result = append(append(result, lines[done:at]...), after...)
		done, drift = at+len(before), at-stated
	}
	return []byte(strings.Join(append(result, lines[done:]...), "")), nil
}

func sides(hunk *gitdiff.TextFragment) (before, after []string) {
	for _, line := range hunk.Lines {
		if line.Old() {
			before = append(before, line.Line)
		}
		if line.New() {
			after = append(after, line.Line)
		}
	}
	return before, after
}

// locate returns the place of wanted in lines that is nearest to near and not before first, or -1.
func locate(lines, wanted []string, first, near int) int {
	distance := func(at int) int { return max(at-near, near-at) }
	best := -1
	for at := first; at+len(wanted) <= len(lines); at++ {
		if (best < 0 || distance(at) < distance(best)) && slices.Equal(lines[at:at+len(wanted)], wanted) {
			best = at
		}
	}
	return best
}

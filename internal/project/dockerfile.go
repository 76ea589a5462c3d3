package project

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// reader knows what a project's build files refer to.
type reader struct {
	tree
	dir, module string
	makefile    makefile
}

// read returns "" for a file that is not there.
func (r *reader) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(yamlfile.Text(content))
}

// prebuilt returns the programs that are built outside any Dockerfile.
func (r *reader) prebuilt() []binary {
	return append(r.released(), r.made(r.makefile.targets, map[string]bool{})...)
}

// image is the outcome of a Dockerfile, or of one of its stages.
type image struct {
	dockerfile      string
	entrypoint, cmd []string
	workDir         string
	env             map[string]string
	// programs and files are by their paths in the image. Files come from the project.
	programs map[string]binary
	files    map[string]string
}

func (i image) abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", i.workDir, name)
}

// readDockerfile follows it without running anything.
func (r *reader) readDockerfile(name string) (image, error) {
	parsed, err := parser.Parse(strings.NewReader(r.read(name)))
	if err != nil {
		return image{}, fmt.Errorf("%s: %w", name, err)
	}
	stages, globals, err := instructions.Parse(parsed.AST, nil)
	if err != nil {
		return image{}, fmt.Errorf("%s: %w", name, err)
	}
	b := dockerBuild{
		reader: r, lexer: shell.NewLex(parsed.EscapeToken), stages: map[string]image{},
		args: map[string]string{"TARGETOS": "linux", "TARGETARCH": runtime.GOARCH, "TARGETPLATFORM": "linux/" + runtime.GOARCH},
	}
	for _, global := range globals {
		b.follow(&global)
	}
	for i, stage := range stages {
		b.image = b.stages[strings.ToLower(b.expand(stage.BaseName))]
		b.dockerfile = name
		b.env, b.programs, b.files = cloned(b.env), cloned(b.programs), cloned(b.files)
		for _, command := range stage.Commands {
			b.follow(command)
		}
		b.stages[cmp.Or(stage.Name, strconv.Itoa(i))], b.stages[strconv.Itoa(i)] = b.image, b.image
	}
	return b.image, nil
}

func cloned[V any](from map[string]V) map[string]V {
	to := map[string]V{}
	maps.Copy(to, from)
	return to
}

type dockerBuild struct {
	*reader
	image
	lexer  *shell.Lex
	args   map[string]string
	stages map[string]image
}

func (b *dockerBuild) variables() map[string]string {
	all := cloned(b.args)
	maps.Copy(all, b.env)
	return all
}

func (b *dockerBuild) expand(word string) string {
	var pairs []string
	for name, value := range b.variables() {
		pairs = append(pairs, name+"="+value)
	}
	expanded, _, _ := b.lexer.ProcessWord(word, shell.EnvsFromSlice(pairs)) // the build would say what is wrong
	return expanded
}

func (b *dockerBuild) follow(command instructions.Command) {
	switch c := command.(type) {
	case *instructions.ArgCommand:
		for _, arg := range c.Args {
			if arg.Value != nil {
				b.args[arg.Key] = b.expand(*arg.Value)
			}
		}
	case *instructions.EnvCommand:
		for _, variable := range c.Env {
			b.env[variable.Key] = b.expand(variable.Value)
		}
	case *instructions.WorkdirCommand:
		b.workDir = b.abs(b.expand(c.Path))
	case *instructions.EntrypointCommand:
		b.entrypoint = wordsOf(c.ShellDependantCmdLine)
	case *instructions.CmdCommand:
		b.cmd = wordsOf(c.ShellDependantCmdLine)
	case *instructions.RunCommand:
		script := strings.Join(c.CmdLine, " ")
		for _, file := range c.Files {
			script = strings.Replace(script, "<<"+file.Name, file.Data, 1)
		}
		b.run(script)
	case *instructions.CopyCommand:
		b.copy(c.SourcesAndDest, strings.ToLower(b.expand(c.From)))
	case *instructions.AddCommand:
		b.copy(c.SourcesAndDest, "")
	}
}

func wordsOf(line instructions.ShellDependantCmdLine) []string {
	if line.PrependShell {
		return []string{"/bin/sh", "-c", strings.Join(line.CmdLine, " ")}
	}
	return line.CmdLine
}

func (b *dockerBuild) run(script string) {
	for _, words := range commandsIn(script, b.variables()) {
		for _, built := range b.builtBy(words, map[string]bool{}) {
			b.programs[b.abs(strings.TrimPrefix(built.output, unknown+"/"))] = built
		}
		operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
		if slices.Contains([]string{"ln", "cp", "mv"}, words[0]) && len(operands) == 2 {
			if built, isProgram := b.programs[b.abs(operands[0])]; isProgram {
				b.programs[b.destination(operands[1], operands[0], false)] = built
			}
		}
	}
}

// destination is where one file goes.
func (b *dockerBuild) destination(to, from string, isOneOfMany bool) string {
	if isOneOfMany || strings.HasSuffix(to, "/") || path.Base(to) == "." || path.Base(to) == "bin" {
		return path.Join(b.abs(to), path.Base(from))
	}
	return b.abs(to)
}

func (b *dockerBuild) copy(what instructions.SourcesAndDest, stage string) {
	to := b.expand(what.DestPath)
	for _, from := range what.SourcePaths {
		from = path.Join("/", b.expand(from))
		// place returns where a path goes, or "" if it is not copied.
		place := func(at string) string {
			if matches, _ := path.Match(from, at); matches {
				return b.destination(to, at, len(what.SourcePaths) > 1)
			}
			if rest, isInside := strings.CutPrefix(at, strings.TrimSuffix(from, "/")+"/"); isInside {
				return path.Join(b.abs(to), rest)
			}
			return ""
		}
		programs, files := b.stages[stage].programs, b.stages[stage].files
		if stage == "" {
			programs, files = b.inContext(from)
		}
		for at, built := range programs {
			if placed := place(at); placed != "" {
				b.programs[placed] = built
			}
		}
		for at, source := range files {
			if placed := place(at); placed != "" {
				b.files[placed] = source
			}
		}
	}
}

// notAtRunTime finds what no program reads.
var notAtRunTime = regexp.MustCompile(`(?i)(^|/)(licen[sc]es?|notice|readme|vendor|\.git)\b|\.(go|md|sum|mod)$`)

// inContext returns what the project has at a path or a pattern, or will have once it is built.
func (b *dockerBuild) inContext(pattern string) (programs map[string]binary, files map[string]string) {
	const largest, most = 1 << 20, 200
	programs, files = map[string]binary{}, map[string]string{}
	for _, built := range slices.Backward(b.prebuilt()) {
		// Releasers and CI move a program about, and keep its name.
		if matches, _ := path.Match(path.Base(pattern), path.Base(built.output)); matches && !strings.Contains(pattern, "*") && !isFolder(filepath.Join(b.dir, pattern)) {
			programs[pattern] = built
		} else if matches, _ := path.Match(pattern, path.Join("/", built.output)); matches {
			programs[path.Join("/", built.output)] = built
		}
	}
	project := os.DirFS(b.dir)
	roots, _ := fs.Glob(project, pattern[1:]) // the whole project, which is for building it, matches nothing
	for _, root := range roots {
		_ = fs.WalkDir(project, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || len(files) >= most {
				return fs.SkipAll
			}
			info, err := entry.Info()
			if _, isProgram := programs["/"+name]; err == nil && info.Mode().IsRegular() && info.Size() < largest && !isProgram && !notAtRunTime.MatchString(name) {
				files["/"+name] = name
			}
			return nil
		})
	}
	return programs, files
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// programAt finds a program as a command names it.
func (i image) programAt(word string) (built binary, found bool) {
	for _, at := range slices.Sorted(maps.Keys(i.programs)) {
		if at == i.abs(word) || path.Base(at) == word {
			return i.programs[at], true
		}
	}
	return built, false
}

// main returns the program that the image starts, and the entry point without a wrapper that only passes on signals
// or sets up a user. Such a wrapper is no Go program, and so cannot run.
func (r *reader) main(i image) (built binary, entrypoint []string) {
	words := slices.Concat(i.entrypoint, i.cmd)
	isProgram := func(word string) bool { _, found := i.programAt(word); return found }
	if len(words) > 0 && i.files[i.abs(words[0])] != "" {
		for _, command := range commandsIn(r.read(i.files[i.abs(words[0])]), i.env) {
			at := slices.IndexFunc(command, isProgram)
			if command[0] != "exec" || at < 0 {
				continue
			}
			if built, _ = i.programAt(command[at]); command[at-1] != "--" {
				return built, i.entrypoint
			}
			return built, slices.DeleteFunc(command[at:], func(word string) bool { return word == "" })
		}
	}
	if at := slices.IndexFunc(words, isProgram); at >= 0 {
		built, _ = i.programAt(words[at])
		return built, i.entrypoint[min(at, len(i.entrypoint)):]
	}
	// The entry point may be a link that was made in a way that is not followed.
	for _, at := range slices.Sorted(maps.Keys(i.programs)) {
		if built.pkg != "" && built.pkg != i.programs[at].pkg {
			return binary{}, nil
		}
		built = i.programs[at]
	}
	return built, i.entrypoint
}

func (i image) content(entrypoint []string) images.Content {
	content := images.Content{Entrypoint: entrypoint, Cmd: i.cmd, Programs: map[string]string{}, Files: i.files, Env: cloned(i.env)}
	if i.workDir != "/" {
		content.WorkDir = i.workDir
	}
	delete(content.Env, "PATH") // it builds on that of the base image
	for at, built := range i.programs {
		if !strings.Contains(at, unknown) {
			content.Programs[at] = built.pkg
		}
	}
	return content
}

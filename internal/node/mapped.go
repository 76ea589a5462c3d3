package node

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/lockstep/lockstep/internal/filetree"
	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/kube/link"
)

var shells = []string{"sh", "bash", "ash", "dash"}

// command is that of the container's first process.
func (t *task) command() []string {
	expanded := func(words []string) []string {
		words = slices.Clone(words)
		for i, word := range words {
			words[i] = t.env.expand(word)
		}
		return words
	}
	image := t.mapped
	if image == nil || len(t.spec.Command) > 0 {
		return expanded(commandOf(t.spec))
	}
	args := expanded(t.spec.Args)
	if len(image.Entrypoint)+len(image.Cmd) == 0 {
		return slices.Insert(args, 0, "/"+path.Base(images.Name(t.spec.Image)))
	}
	if len(args) == 0 {
		args = image.Cmd
	}
	return slices.Concat(image.Entrypoint, args)
}

// imageFiles are none unless the image is mapped. Its main program is wherever the command looks for one.
func (t *task) imageFiles() map[string][]byte {
	files := map[string][]byte{}
	if t.mapped == nil {
		return files
	}
	maps.Copy(files, t.mapped.Files)
	command := t.command()[0]
	at := path.Join("/usr/local/bin", command)
	switch {
	case path.IsAbs(command):
		at = path.Clean(command)
	case strings.Contains(command, "/"):
		at = path.Join("/", cmp.Or(t.spec.WorkingDir, t.mapped.WorkDir), command)
	}
	isNamesake := func(name string) bool { return path.Base(name) == command }
	if i := slices.IndexFunc(slices.Sorted(maps.Keys(files)), isNamesake); i >= 0 {
		files[at] = files[slices.Sorted(maps.Keys(files))[i]] // the image's PATH may have its folder
	}
	isInVolume := slices.ContainsFunc(t.spec.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(at, path.Clean(m.MountPath)+"/") })
	if _, found := files[at]; !found && !isInVolume && !slices.Contains(shells, path.Base(command)) {
		files[at] = []byte(link.ProgramMark + t.mapped.Main)
	}
	return files
}

func (t *task) unpack(root *filetree.Files) { root.Root().Add(executable(t.imageFiles())) }

// executable lets anyone use the files, whose modes are not known.
func executable(files map[string][]byte) map[string]filetree.File {
	usable := map[string]filetree.File{}
	for name, content := range files {
		usable[name] = filetree.File{Data: content, Perm: 0o777}
	}
	return usable
}

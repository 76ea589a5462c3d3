package node

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// image is the little that is known of one, by the last part of its name.
type image struct {
	// bare says that it has a shell and the usual programs, and no files of its own that a script would need.
	bare bool
	// busyBox says that its sh and its programs are BusyBox's.
	busyBox bool
	// modelled says that its own program writes no file.
	modelled bool
	// command, unless nil, runs if the pod gives none.
	command []string
	files   []string
	// serve, unless nil, answers the requests that no rule does.
	serve func(*task, http.ResponseWriter, *http.Request)
}

func imageOf(spec *corev1.Container) image {
	name, _, _ := strings.Cut(spec.Image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	switch name {
	case "debian", "ubuntu":
		return image{bare: true}
	case "busybox", "alpine", "bash":
		// In scenarios, such an image without a command stands for any that runs on. Kubernetes' own tests mean its shell.
		if strings.Contains(spec.Image, "/e2e-test-images/") && !spec.Stdin {
			return image{bare: true, busyBox: true, command: []string{"sh"}}
		}
		return image{bare: true, busyBox: true}
	case "agnhost":
		// Kubernetes' own test image, whose first argument chooses a server.
		agnhost := image{bare: true, busyBox: true, modelled: true, files: []string{"/localhost.crt", "/localhost.key"}}
		switch words := slices.Concat(spec.Command, spec.Args); {
		case slices.Contains(words, "test-webserver"):
			agnhost.serve = serveFile
		case slices.Contains(words, "serve-hostname"):
			agnhost.serve = serveHostname
		}
		return agnhost
	}
	return image{}
}

func serveHostname(t *task, w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, t.names.Hostname)
}

func serveFile(t *task, w http.ResponseWriter, r *http.Request) {
	content, err := t.shell().Files.ReadFile(r.URL.Path)
	if err != nil && r.URL.Path != "/" {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(content)
}

// commandOf returns nil if what runs is the image's own secret.
func commandOf(spec *corev1.Container) []string {
	if len(spec.Command) > 0 {
		return slices.Concat(spec.Command, spec.Args)
	}
	// Args alone go to the image's entrypoint, which as a rule runs a shell or a small program if it is given one.
	usual := slices.Concat(shells, []string{"sleep", "true", "false", "echo", "printf", "date", "exit"})
	if len(spec.Args) > 0 && (imageOf(spec).bare || slices.Contains(usual, path.Base(spec.Args[0]))) {
		return slices.Clone(spec.Args)
	}
	return imageOf(spec).command
}

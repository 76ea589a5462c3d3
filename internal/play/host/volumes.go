package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/machine/conductor"
)

// The folders of volumes lie beside those of the processes, whose names have no underscore.
const volumesFolder = "_volumes"

// ownVolume is relative to the simulation's folder.
func ownVolume(process, at string) string {
	sum := sha256.Sum256([]byte(at))
	return filepath.Join(volumesFolder, hostname(process), hex.EncodeToString(sum[:8]))
}

// prepareContainer gives a process an empty folder, and writes its volumes.
func (s *Simulation) prepareContainer(start link.Start) (mounts []conductor.Mount, err error) {
	name := hostname(start.Process)
	if err := errors.Join(os.RemoveAll(filepath.Join(s.dir, name)), os.RemoveAll(filepath.Join(s.dir, volumesFolder, name))); err != nil {
		return nil, err
	}
	folders := []string{start.Container.WorkDir}
	for _, volume := range start.Container.Volumes {
		from, err := s.writeVolume(start.Process, volume)
		if err != nil {
			return nil, fmt.Errorf("the volume at %s of %s: %w", volume.At, start.Process, err)
		}
		mounts = append(mounts, conductor.Mount{At: path.Join("/", volume.At), From: filepath.Join("..", from)})
		folders = append(folders, volume.At)
	}
	// So that they are listed in their parents.
	for _, folder := range folders {
		if err := os.MkdirAll(filepath.Join(s.dir, name, path.Join("/", folder)), 0o700); err != nil {
			return nil, err
		}
	}
	return mounts, nil
}

// writeVolume returns what to mount, relative to the simulation's folder.
func (s *Simulation) writeVolume(process string, volume link.Volume) (string, error) {
	folder := ownVolume(process, volume.At)
	if volume.Shared != 0 {
		folder = filepath.Join(volumesFolder, fmt.Sprint("_", volume.Shared))
	}
	dir, part := filepath.Join(s.dir, folder), path.Join("/", volume.SubPath)
	if volume.Shared == 0 && part == "/" {
		return folder, project(dir, volume.Files)
	}
	if _, err := os.Stat(dir); err != nil {
		if err := link.WriteFiles(dir, volume.Files); err != nil {
			return "", err
		}
	}
	if _, err := os.Lstat(dir + part); err == nil {
		return folder + part, nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return folder + part, root.MkdirAll(part[1:], 0o700)
}

func (s *Simulation) project(update link.Project) error {
	for _, volume := range update.Volumes {
		if err := project(filepath.Join(s.dir, ownVolume(update.Process, volume.At)), volume.Files); err != nil {
			return fmt.Errorf("the volume at %s of %s: %w", volume.At, update.Process, err)
		}
	}
	s.virtual.Nudge(hostname(update.Process))
	return nil
}

// project replaces a folder's files as the kubelet does, since programs watch for just that: each is a link
// through ..data, which is switched to a new folder before the old one is removed.
func project(dir string, files map[string][]byte) error {
	const current, next = "..data", "..data_tmp"
	old, _ := os.Readlink(filepath.Join(dir, current)) // there is none at first
	count, _ := strconv.Atoi(strings.TrimPrefix(old, ".."))
	fresh := fmt.Sprint("..", count+1)
	if err := link.WriteFiles(filepath.Join(dir, fresh), files); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = errors.Join(root.Symlink(fresh, next), root.Rename(next, current))
	wanted, _ := os.ReadDir(filepath.Join(dir, fresh)) // it has just been written
	for _, entry := range wanted {
		if _, missing := root.Lstat(entry.Name()); missing != nil {
			err = errors.Join(err, root.Symlink(path.Join(current, entry.Name()), entry.Name()))
		}
	}
	if old == "" {
		return err
	}
	before, _ := fs.ReadDir(root.FS(), old) // the program may have removed it
	for _, entry := range before {
		if _, dropped := root.Lstat(path.Join(fresh, entry.Name())); dropped != nil {
			err = errors.Join(err, root.RemoveAll(entry.Name()))
		}
	}
	// In order, because a listing's is the file system's own, and watchers would see it.
	for _, entry := range before {
		err = errors.Join(err, root.RemoveAll(path.Join(old, entry.Name())))
	}
	return errors.Join(err, root.RemoveAll(old))
}

package conductor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// copyTree copies what is in one folder into another that exists.
func copyTree(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return copyEntry(filepath.Join(from, path), filepath.Join(to, path), info)
	})
}

// copyEntry leaves a folder's copy empty.
func copyEntry(source, target string, info fs.FileInfo) error {
	switch info.Mode().Type() {
	case 0:
		return copySparse(source, target, info)
	case fs.ModeDir:
		return os.Mkdir(target, info.Mode().Perm())
	case fs.ModeSocket:
		return unix.Mknod(target, unix.S_IFSOCK|uint32(info.Mode().Perm()), 0)
	case fs.ModeSymlink:
		destination, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(destination, target)
	}
	return fmt.Errorf("%s is not a file, a folder or a link", source)
}

// copySparse skips holes, which are nearly all of etcd's 64 MB log files.
func copySparse(source, target string, info fs.FileInfo) (err error) {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	for end := int64(0); end < info.Size(); {
		start, err := in.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err != nil {
			return err
		}
		if end, err = in.Seek(start, unix.SEEK_HOLE); err != nil {
			return err
		}
		if _, err := io.Copy(io.NewOffsetWriter(out, start), io.NewSectionReader(in, start, end-start)); err != nil {
			return err
		}
	}
	return out.Truncate(info.Size())
}

//go:build linux

package kubelet

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"druid-hooks.dev/druid-hooks/test/images"
)

// launch is everything that a container starts from. It arrives on standard input.
type launch struct {
	Image images.Image
	// Scratch is an empty directory to build the root in.
	Scratch, Network, Hostname, WorkingDir string
	Mounts                                 []bindMount
	ReadOnlyRoot                           bool
	User, Group                            int
	Groups                                 []int
	Command, Env                           []string
}

type bindMount struct {
	Source, Target string
	ReadOnly       bool
}

// becomeContainer runs as the first process of new mount, PID and UTS namespaces.
// It returns only if it fails.
func becomeContainer() error {
	runtime.LockOSThread() // setns moves one thread, which must be the one that calls exec
	var l launch
	if err := json.NewDecoder(os.Stdin).Decode(&l); err != nil {
		return err
	}
	for _, step := range []func() error{l.joinNetwork, l.buildRoot, l.enterRoot, l.dropPrivileges} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, variable := range l.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			os.Setenv("PATH", path)
		}
	}
	program, err := exec.LookPath(l.Command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, l.Command, l.Env)
}

func (l *launch) joinNetwork() error {
	namespace, err := os.Open(l.Network)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return errors.Join(unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET), unix.Sethostname([]byte(l.Hostname)))
}

func (l *launch) inRoot(path string) string { return filepath.Join(l.Scratch, "root", path) }

func (l *launch) buildRoot() error {
	if err := mount("tmpfs", l.Scratch, "tmpfs", 0, ""); err != nil {
		return err
	}
	if err := mountAt("tmpfs", l.inRoot("/"), "tmpfs", "mode=755"); err != nil {
		return err
	}
	layers, err := l.addImage()
	if err != nil {
		return err
	}
	if err := errors.Join(mountAt("proc", l.inRoot("/proc"), "proc", ""), mountAt("tmpfs", l.inRoot("/dev"), "tmpfs", "mode=755"),
		mountAt("tmpfs", l.inRoot("/dev/shm"), "tmpfs", ""), os.Symlink("/proc/self/fd", l.inRoot("/dev/fd")),
		os.Mkdir(l.inRoot("/tmp"), 0o777), os.Chmod(l.inRoot("/tmp"), 0o777|os.ModeSticky)); err != nil {
		return err
	}
	mounts := l.Mounts
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		mounts = append(mounts, bindMount{Source: device, Target: device})
	}
	slices.SortFunc(mounts, func(a, b bindMount) int { return strings.Compare(a.Target, b.Target) })
	for _, m := range mounts {
		if err := bind(m.Source, l.inRoot(m.Target)); err != nil {
			return err
		}
	}
	// Last, because a mount point may have to be made inside any of them.
	for _, m := range mounts {
		if m.ReadOnly {
			err = errors.Join(err, makeReadOnly(l.inRoot(m.Target)))
		}
	}
	if l.ReadOnlyRoot {
		for _, layer := range append(layers, "/") {
			err = errors.Join(err, makeReadOnly(l.inRoot(layer)))
		}
	}
	return err
}

// addImage mounts the image's directories as overlays, so that nothing is ever
// written to this machine's own, and returns their paths.
func (l *launch) addImage() (layers []string, err error) {
	for i, path := range slices.Sorted(maps.Keys(l.Image.Host)) {
		source := l.Image.Host[path]
		info, err := os.Stat(source)
		if err != nil {
			return nil, err
		}
		if info.IsDir() {
			upper, work := filepath.Join(l.Scratch, fmt.Sprint("upper", i)), filepath.Join(l.Scratch, fmt.Sprint("work", i))
			err = errors.Join(os.Mkdir(upper, 0o755), os.Mkdir(work, 0o755), mountAt("overlay", l.inRoot(path), "overlay",
				fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", source, upper, work)))
			layers = append(layers, path)
		} else {
			err = errors.Join(bind(source, l.inRoot(path)), makeReadOnly(l.inRoot(path)))
		}
		if err != nil {
			return nil, err
		}
	}
	for path, text := range l.Image.Files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(l.inRoot(path)), 0o755),
			os.WriteFile(l.inRoot(path), []byte(text), 0o644))
	}
	for path, target := range l.Image.Links {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(l.inRoot(path)), 0o755), os.Symlink(target, l.inRoot(path)))
	}
	return layers, err
}

func mountAt(source, target, kind, data string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	return mount(source, target, kind, 0, data)
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, missing := os.Stat(target); missing != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND, "")
}

func makeReadOnly(target string) error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

func (l *launch) enterRoot() error {
	if err := os.Chdir(l.inRoot("/")); err != nil {
		return err
	}
	// The old root ends up on top of the new one, and is then taken off.
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir(l.WorkingDir))
}

func (l *launch) dropPrivileges() error {
	return errors.Join(syscall.Setgroups(l.Groups), syscall.Setgid(l.Group), syscall.Setuid(l.User))
}

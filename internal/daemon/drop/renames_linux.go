package drop

import (
	"encoding/binary"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// renames learns from inotify which files have come by a rename. It hears nothing of what another
// machine does to a shared folder. A file that it misses only waits longer, so its failures are not reported.
type renames struct {
	fd int
	// dirs is keyed by watch descriptor. It is nil until fd is open.
	dirs map[int]string
	// buffer has room for a full queue of events, so one read is enough and a busy sender cannot hold up the scan.
	buffer []byte
}

// watch may be called for a folder again and again, which also follows one that has been made anew.
func (r *renames) watch(dir string) {
	if r.dirs == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return
		}
		r.fd = fd
		r.buffer = make([]byte, 1<<20)
		r.dirs = map[int]string{}
	}
	if wd, err := unix.InotifyAddWatch(r.fd, dir, unix.IN_MOVED_TO|unix.IN_CREATE|unix.IN_MODIFY); err == nil {
		r.dirs[wd] = dir
	}
}

// news tells, for each path that has changed since the last call, whether the last change was a rename to it.
func (r *renames) news() map[string]bool {
	if r.dirs == nil {
		return nil
	}
	renamed := map[string]bool{}
	size, err := unix.Read(r.fd, r.buffer)
	if err != nil {
		return nil
	}
	for events := r.buffer[:size]; len(events) > 0; {
		// An event is four 32-bit numbers (watch, mask, cookie, length of the name), and then the name.
		wd := int(binary.NativeEndian.Uint32(events))
		mask := binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		if mask&unix.IN_Q_OVERFLOW != 0 {
			return nil
		}
		name := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
		renamed[filepath.Join(r.dirs[wd], name)] = mask&unix.IN_MOVED_TO != 0
		events = events[end:]
	}
	return renamed
}

func (r *renames) close() {
	if r.dirs != nil {
		_ = unix.Close(r.fd)
		r.dirs = nil
	}
}

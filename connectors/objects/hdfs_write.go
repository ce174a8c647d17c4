package objects

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// replicationPoll is how often a file that is being closed asks whether its last block has been replicated.
const replicationPoll = 100 * time.Millisecond

func (s *hdfsStore) remove(name string) error {
	return s.do("remove", name, func(absolute string) error { return s.client.Remove(absolute) })
}

func (s *hdfsStore) rename(from, to string) error {
	return s.do("rename", from, func(absolute string) error { return s.client.Rename(absolute, "/"+to) })
}

func (s *hdfsStore) create(name string) (io.WriteCloser, error) {
	if err := s.remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := &hdfsFile{store: s, path: name}
	err := s.do("create", name, func(absolute string) (err error) {
		if err := s.client.MkdirAll(path.Dir(absolute), 0o755); err != nil {
			return err
		}
		f.writer, err = s.client.Create(absolute)
		return err
	})
	return f, err
}

type hdfsFile struct {
	store  *hdfsStore
	path   string
	writer *hdfs.FileWriter
}

// do sets a deadline only for the call, because a draft may be idle for long between two.
func (f *hdfsFile) do(call func() error) error {
	return f.store.do("write", f.path, func(string) error {
		if err := f.writer.SetDeadline(time.Now().Add(transferTimeout)); err != nil {
			return err
		}
		err := call()
		_ = f.writer.SetDeadline(time.Time{}) // the connection may have been closed
		return err
	})
}

func (f *hdfsFile) Write(data []byte) (n int, _ error) {
	err := f.do(func() (err error) {
		n, err = f.writer.Write(data)
		return err
	})
	return n, err
}

func (f *hdfsFile) Close() error {
	return f.do(func() error {
		for deadline := time.Now().Add(transferTimeout); ; time.Sleep(replicationPoll) {
			if err := f.writer.Close(); !errors.Is(err, hdfs.ErrReplicating) || time.Now().After(deadline) {
				return err
			}
		}
	})
}

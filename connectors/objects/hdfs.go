package objects

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"regexp"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	namenodePort = "8020"
	dialTimeout  = 10 * time.Second
)

var namenodeAddress = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?$`)

// hdfsOpener takes the user from the URL and not from an option, so that only who may name a place chooses it.
func hdfsOpener(authority string, invalid func(hint string) error) (opener, error) {
	name, hosts, named := strings.Cut(authority, "@")
	if !named {
		name, hosts = os.Getenv("HADOOP_USER_NAME"), authority
	}
	if current, err := user.Current(); err == nil {
		name = cmp.Or(name, current.Username)
	}
	options := hdfs.ClientOptions{User: name, NamenodeReadTimeout: time.Minute, NamenodeWriteTimeout: time.Minute}
	for host := range strings.SplitSeq(hosts, ",") {
		parts := namenodeAddress.FindStringSubmatch(host)
		if parts == nil || name == "" || strings.Contains(name, ":") {
			return nil, invalid("Begin with the namenode, as in 'hdfs://user@namenode:8020/folder/'.")
		}
		options.Addresses = append(options.Addresses, parts[1]+cmp.Or(parts[2], ":"+namenodePort))
	}
	return func(ctx context.Context) (Store, error) {
		s := &hdfsStore{ctx: ctx, origin: hdfsScheme + authority + "/", options: options}
		s.files = s
		return s, nil
	}, nil
}

// hdfsStore is one file system.
type hdfsStore struct {
	renaming
	ctx     context.Context
	origin  string
	options hdfs.ClientOptions
	// client is nil until it is needed, and after a failure. disconnect closes all its connections.
	client     *hdfs.Client
	disconnect context.CancelFunc
}

func (s *hdfsStore) Close() {
	if s.client != nil {
		s.disconnect()
		_ = s.client.Close() // its connection is closed already
	}
	s.client = nil
}

func (s *hdfsStore) connect() (err error) {
	ctx, cancel := context.WithCancel(s.ctx)
	// The library takes no context, so it is interrupted by closing its connections.
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return boundConn{conn, context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
	}
	s.options.NamenodeDialFunc, s.options.DatanodeDialFunc, s.disconnect = dial, dial, cancel
	if s.client, err = hdfs.NewClient(s.options); err != nil {
		cancel()
		return s.unreachable(err)
	}
	return nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// do calls the library about a path. After a failure it connects anew, since a client shuns a namenode that has failed.
func (s *hdfsStore) do(verb, path string, call func(absolute string) error) error {
	if s.client == nil {
		if err := s.connect(); err != nil {
			return err
		}
	}
	err := call("/" + path)
	if err == nil || errors.Is(err, ErrChanged) {
		return err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		s.Close()
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return &fs.PathError{Op: verb, Path: s.origin + path, Err: err}
}

func (s *hdfsStore) Check(folder string) error {
	err := s.do("read", folder, func(absolute string) error {
		_, err := s.client.Stat(absolute)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A connection is accepted before the namenode has said a word, so this is where a wrong address shows.
	if failed, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrPermission) {
		return s.unreachable(failed.Err)
	}
	return err
}

func (s *hdfsStore) unreachable(cause error) error {
	return pgerr.New(pgerr.ConnectionFailure, "could not connect to %q: %v", s.origin, cause)
}

func fileID(info fs.FileInfo) uint64 { return info.Sys().(*hdfs.FileStatus).GetFileId() }

func (s *hdfsStore) List(folder, prefix string) (listed []Object, _ error) {
	err := s.do("list", folder, func(absolute string) error {
		dir, err := s.client.Open(absolute)
		if err != nil {
			return err
		}
		defer dir.Close()
		if !dir.Stat().IsDir() {
			return fs.ErrNotExist
		}
		children, err := dir.Readdir(0) // which fetches every page
		for _, info := range children {
			// hdfs dfs -put renames a file of this name when it is whole.
			if name := info.Name(); strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, "._COPYING_") {
				listed = append(listed, Object{
					Path: Join(folder, name), IsFolder: info.IsDir(),
					ID: fileID(info), Size: info.Size(), Modified: info.ModTime(),
				})
			}
		}
		return err
	})
	return listed, err
}

func (s *hdfsStore) ReadAt(o Object, buffer []byte, offset int64) error {
	err := s.do("read", o.Path, func(absolute string) error {
		file, err := s.client.Open(absolute)
		if err != nil {
			return err
		}
		defer file.Close()
		if fileID(file.Stat()) != o.ID || file.Stat().Size() < o.Size {
			return ErrChanged
		}
		if err := file.SetDeadline(time.Now().Add(transferTimeout)); err != nil {
			return err
		}
		if _, err := file.ReadAt(buffer, offset); err != nil {
			return err
		}
		// Blocks are looked up by name, so the file may have been replaced since it was opened.
		now, err := s.client.Stat(absolute)
		if err == nil && fileID(now) != o.ID {
			return ErrChanged
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	}
	return err
}

func (s *hdfsStore) readFile(path string) (data []byte, _ error) {
	err := s.do("read", path, func(absolute string) error {
		file, err := s.client.Open(absolute)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := file.SetDeadline(time.Now().Add(transferTimeout)); err != nil {
			return err
		}
		data, err = io.ReadAll(file)
		return err
	})
	return data, err
}

package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// transferTimeout ends a transfer that has stalled. The transport has shorter limits for connecting and for an answer.
const transferTimeout = 5 * time.Minute

// s3Store is one bucket.
type s3Store struct {
	ctx       context.Context
	core      *minio.Core
	transport *http.Transport
	bucket    string
}

func (s *s3Store) Close() { s.transport.CloseIdleConnections() }

func (s *s3Store) Check(folder string) error {
	options := minio.ListObjectsOptions{Prefix: Join(folder, ""), MaxKeys: 1, FetchOwner: new(false)}
	for info := range s.core.ListObjectsIter(s.ctx, s.bucket, options) {
		return s.explain("list", options.Prefix, info.Err)
	}
	return s.ctx.Err()
}

func (s *s3Store) List(folder, prefix string) (listed []Object, _ error) {
	asked := prefix
	if isNoName(prefix) { // MinIO refuses a prefix that ends in /. or /..
		asked = ""
	}
	options := minio.ListObjectsOptions{Prefix: Join(folder, asked), FetchOwner: new(false)}
	for info := range s.core.ListObjectsIter(s.ctx, s.bucket, options) {
		if info.Err != nil {
			return nil, s.explain("list", options.Prefix, info.Err)
		}
		name, isFolder := strings.CutSuffix(strings.TrimPrefix(info.Key, Join(folder, "")), "/")
		// A console marks a folder with an object that has no name.
		if isNoName(name) || !strings.HasPrefix(name, prefix) {
			continue
		}
		listed = append(listed, Object{
			Path: Join(folder, name), IsFolder: isFolder, ETag: info.ETag, Size: info.Size, Modified: info.LastModified,
			ID: xxh3.HashStringSeed(info.Key+"\x00"+info.ETag, uint64(info.Size)),
		})
	}
	// The library ends a cancelled listing as if it were whole.
	return listed, s.ctx.Err()
}

func (s *s3Store) ReadAt(o Object, buffer []byte, offset int64) error {
	var options minio.GetObjectOptions
	err := errors.Join(options.SetMatchETag(o.ETag), options.SetRange(offset, offset+int64(len(buffer))-1))
	if err != nil {
		return s.explain("read", o.Path, err)
	}
	ctx, cancel := context.WithTimeout(s.ctx, transferTimeout)
	defer cancel()
	body, info, header, err := s.core.GetObject(ctx, s.bucket, o.Path, options)
	if hasCode(err, minio.NoSuchKey, minio.PreconditionFailed, minio.InvalidRange) {
		return ErrChanged
	} else if err != nil {
		return s.explain("read", o.Path, err)
	}
	defer body.Close()
	switch {
	case info.ETag != o.ETag: // not every service heeds If-Match
		return ErrChanged
	case offset > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)):
		return s.explain("read", o.Path, errors.New("the service ignored the range that was asked for"))
	}
	_, err = io.ReadFull(body, buffer)
	return s.explain("read", o.Path, err)
}

func hasCode(err error, codes ...string) bool {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return slices.Contains(codes, response.Code)
}

// explain turns an error, which may be nil, into the user's.
func (s *s3Store) explain(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	code := pgerr.IOError
	switch failed, isNetwork := errors.AsType[*url.Error](err); {
	case isNetwork:
		code, err = pgerr.ConnectionFailure, failed.Err
	case hasCode(err, "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"):
		code = pgerr.InvalidAuthorization
	case hasCode(err, minio.AccessDenied):
		code = pgerr.InsufficientPrivilege
	case hasCode(err, minio.NoSuchBucket):
		code = pgerr.UndefinedFile
	}
	return pgerr.New(code, "could not %s %q: %v", verb, s3Scheme+s.bucket+"/"+path, err)
}

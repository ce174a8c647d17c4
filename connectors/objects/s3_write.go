package objects

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // the protocol's checksum
	"encoding/base64"
	"encoding/json"
	"io"

	"github.com/minio/minio-go/v7"
)

const (
	partBytes = 8 << 20
	// MaxSize leaves room, within the 10,000 parts of an upload, for what a writer adds after it decides to stop.
	MaxSize = 64 << 30
)

func (s *s3Store) Load(path string) ([]byte, string, error) {
	ctx, cancel := context.WithTimeout(s.ctx, transferTimeout)
	defer cancel()
	body, info, _, err := s.core.GetObject(ctx, s.bucket, path, minio.GetObjectOptions{})
	if hasCode(err, minio.NoSuchKey) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", s.explain("read", path, err)
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return data, info.ETag, s.explain("read", path, err)
}

func (s *s3Store) Swap(path string, data []byte, had string) (string, error) {
	ctx, cancel := context.WithTimeout(s.ctx, transferTimeout)
	defer cancel()
	put := func(options minio.PutObjectOptions) (minio.UploadInfo, error) {
		options.DisableContentSha256 = true
		return s.core.PutObject(ctx, s.bucket, path, bytes.NewReader(data), int64(len(data)), checksum(data), "", options)
	}
	var conditional minio.PutObjectOptions
	if had == "" {
		conditional.SetMatchETagExcept("*")
	} else {
		conditional.SetMatchETag(had)
	}
	info, err := put(conditional)
	if hasCode(err, minio.NotImplemented) {
		info, err = put(minio.PutObjectOptions{})
	}
	if hasCode(err, minio.PreconditionFailed, minio.NoSuchKey) {
		return "", ErrChanged
	}
	return info.ETag, s.explain("write", path, err)
}

func (s *s3Store) Remove(path string) error {
	keys := []string{path}
	within := minio.ListObjectsOptions{Prefix: path + "/", Recursive: true, FetchOwner: new(false)}
	for info := range s.core.ListObjectsIter(s.ctx, s.bucket, within) {
		if keys = append(keys, info.Key); info.Err != nil {
			return s.explain("list", within.Prefix, info.Err)
		}
	}
	for _, key := range keys {
		if err := s.core.RemoveObject(s.ctx, s.bucket, key, minio.RemoveObjectOptions{}); err != nil {
			return s.explain("remove", key, err)
		}
	}
	return nil
}

func checksum(data []byte) string {
	sum := md5.Sum(data) //nolint:gosec // the protocol's checksum
	return base64.StdEncoding.EncodeToString(sum[:])
}

// upload is a draft on S3: a multipart upload, however small. Completing one is atomic and can be done only once, where
// a hidden object would have to be copied and then deleted.
type upload struct {
	store   *s3Store
	path    string
	pending []byte
	ticket  uploadTicket
}

type uploadTicket struct {
	ID    string   `json:"id"`
	ETags []string `json:"etags"`
}

func (s *s3Store) Draft(path string) (Draft, error) {
	id, err := s.core.NewMultipartUpload(s.ctx, s.bucket, path, minio.PutObjectOptions{})
	if err != nil {
		return nil, s.explain("write", path, err)
	}
	return &upload{store: s, path: path, ticket: uploadTicket{ID: id}}, nil
}

// Write makes parts of one size, as some services require.
func (u *upload) Write(data []byte) (written int, _ error) {
	for written < len(data) {
		n := min(len(data)-written, partBytes-len(u.pending))
		u.pending, written = append(u.pending, data[written:written+n]...), written+n
		if len(u.pending) < partBytes {
			break
		}
		if err := u.sendPart(); err != nil {
			return written, err
		}
	}
	return written, nil
}

func (u *upload) sendPart() error {
	s := u.store
	ctx, cancel := context.WithTimeout(s.ctx, transferTimeout)
	defer cancel()
	part, err := s.core.PutObjectPart(ctx, s.bucket, u.path, u.ticket.ID, len(u.ticket.ETags)+1,
		bytes.NewReader(u.pending), int64(len(u.pending)),
		minio.PutObjectPartOptions{Md5Base64: checksum(u.pending), DisableContentSha256: true})
	if err != nil {
		return s.explain("write", u.path, err)
	}
	u.ticket.ETags, u.pending = append(u.ticket.ETags, part.ETag), u.pending[:0]
	return nil
}

func (u *upload) Stage() (string, error) {
	if len(u.pending) > 0 || len(u.ticket.ETags) == 0 {
		if err := u.sendPart(); err != nil {
			return "", err
		}
	}
	ticket, err := json.Marshal(u.ticket)
	return string(ticket), err
}

func (s *s3Store) Publish(path, ticket string) error {
	var t uploadTicket
	if err := json.Unmarshal([]byte(ticket), &t); err != nil {
		return s.explain("publish", path, err)
	}
	parts := make([]minio.CompletePart, len(t.ETags))
	for i, etag := range t.ETags {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: etag}
	}
	ctx, cancel := context.WithTimeout(s.ctx, transferTimeout)
	defer cancel()
	_, err := s.core.CompleteMultipartUpload(ctx, s.bucket, path, t.ID, parts, minio.PutObjectOptions{})
	if !hasCode(err, minio.InvalidPart, minio.NoSuchUpload) {
		return s.explain("publish", path, err)
	}
	// If the client goes away during a completion, MinIO can discard the parts or the whole upload and make no object.
	// A look at the object waits for a completion that is still under way.
	switch _, err := s.core.StatObject(ctx, s.bucket, path, minio.StatObjectOptions{}); {
	case hasCode(err, minio.NoSuchKey):
		return ErrSpoiled
	case err != nil:
		return s.explain("publish", path, err)
	}
	return s.Abandon(path)
}

// Abandon asks by the whole key, since MinIO lists uploads by no shorter prefix.
func (s *s3Store) Abandon(path string) error {
	for keyMarker, idMarker := "", ""; ; {
		page, err := s.core.ListMultipartUploads(s.ctx, s.bucket, path, keyMarker, idMarker, "", 1000)
		if err != nil {
			return s.explain("list the uploads of", path, err)
		}
		for _, u := range page.Uploads {
			if u.Key != path {
				continue
			}
			err := s.core.AbortMultipartUpload(s.ctx, s.bucket, path, u.UploadID)
			if err != nil && !hasCode(err, minio.NoSuchUpload) {
				return s.explain("abort an upload of", path, err)
			}
		}
		if keyMarker, idMarker = page.NextKeyMarker, page.NextUploadIDMarker; !page.IsTruncated {
			return nil
		}
	}
}

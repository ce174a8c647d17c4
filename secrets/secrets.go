// Package secrets encrypts credentials, so that a data folder, or a copy of one, gives none away.
//
// A sealed value is AES-256-GCM with a random nonce in front. The key is the SHA-256 of a file's content, less the
// white space around it. The file is read when it is first needed, so a store with no secrets needs none.
package secrets

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// leastKeyLength catches a file that is empty, or holds a word.
const leastKeyLength = 16

// Key seals and opens values. It is safe for concurrent use.
type Key struct {
	file string

	mu   sync.Mutex
	aead cipher.AEAD
}

// NewKey returns the key in a file, which may not be in the data folder. With no file, the key is a new one that lasts
// as long as the process.
func NewKey(file, dataFolder string) (*Key, error) {
	if file == "" {
		return &Key{aead: newAEAD(generate())}, nil
	}
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(dataFolder)
	if err != nil {
		return nil, err
	}
	if within, err := filepath.Rel(realPath(folder), realPath(file)); err == nil && filepath.IsLocal(within) {
		return nil, pgerr.New(pgerr.ConfigFileError, "the secret key file %q is inside the data folder", file).
			Hintf("A copy of the folder would then give its secrets away. Choose another place with --secret-key-file.")
	}
	return &Key{file: file}, nil
}

// realPath resolves the links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func generate() []byte { return []byte(rand.Text() + rand.Text() + "\n") }

func newAEAD(content []byte) cipher.AEAD {
	key := sha256.Sum256(bytes.TrimSpace(content))
	block, _ := aes.NewCipher(key[:]) // the length is valid
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Ensure makes the key file if there is none. The caller must know that nothing was sealed with an earlier one.
func (k *Key) Ensure() error {
	if _, err := os.Lstat(k.file); k.file == "" || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := create(k.file); err != nil {
		return pgerr.New(pgerr.ConfigFileError, "could not create the secret key file %q: %v", k.file, cause(err)).
			Hintf("Choose a place that the server can write to with --secret-key-file.")
	}
	return nil
}

// create gives the file its name only once it is whole and on disk, and never replaces one that has appeared meanwhile.
func create(file string) error {
	draft, err := os.CreateTemp(filepath.Dir(file), ".key-") // only the owner can read it
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(generate())
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), file); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

const restoreHint = "Start Millrace with --secret-key-file naming the file that the secrets were encrypted with."

func (k *Key) load() (cipher.AEAD, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.aead != nil {
		return k.aead, nil
	}
	content, err := os.ReadFile(k.file)
	if err != nil {
		return nil, pgerr.New(pgerr.ConfigFileError, "could not read the secret key file %q: %v", k.file, cause(err)).
			Hintf(restoreHint)
	}
	if len(bytes.TrimSpace(content)) < leastKeyLength {
		return nil, pgerr.New(pgerr.ConfigFileError, "the secret key file %q is too short to be a key", k.file).
			Hintf("It needs at least %d random characters.", leastKeyLength)
	}
	k.aead = newAEAD(content)
	return k.aead, nil
}

// Seal encrypts a value.
func (k *Key) Seal(value string) ([]byte, error) {
	aead, err := k.load()
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, []byte(value), nil), nil
}

// Open decrypts what Seal returned. Every error has the code pgerr.ConfigFileError.
func (k *Key) Open(sealed []byte) (string, error) {
	aead, err := k.load()
	if err != nil {
		return "", err
	}
	value, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return "", pgerr.New(pgerr.ConfigFileError, "a secret was encrypted with another key than that in %q", k.file).
			Hintf(restoreHint)
	}
	return string(value), nil
}

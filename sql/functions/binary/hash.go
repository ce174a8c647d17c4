package binary

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"unsafe"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var hashFuncs = []kernel.Func{
	declare("md5", "The MD5 hash, in hexadecimal.", "md5('abc'::bytea)", "900150983cd24fb0d6963f7d28e17f72",
		kernel.Append1(func(dst []byte, b types.Bytea) ([]byte, error) {
			sum := md5.Sum(bytesOf(b))
			return hex.AppendEncode(dst, sum[:]), nil
		}).AsTotal()),
	digest("224", sha256.New224, `\x23097d22`),
	digest("256", sha256.New, `\xba7816bf`),
	digest("384", sha512.New384, `\xcb00753f`),
	digest("512", sha512.New, `\xddaf35a1`),
}

func digest(size string, start func() hash.Hash, prefix string) kernel.Func {
	return declare("sha"+size, "The SHA-"+size+" hash.", "substr(sha"+size+"('abc'), 1, 4)", prefix,
		kernel.PerCall(func(kernel.Call) kernel.Overload {
			h := start()
			return kernel.Append1(func(dst []byte, b types.Bytea) ([]byte, error) {
				h.Reset()
				h.Write(bytesOf(b))
				return h.Sum(dst), nil
			}).Returning(types.ByteaKind).AsTotal()
		}))
}

// bytesOf returns memory that must not be changed.
func bytesOf(b types.Bytea) []byte { return unsafe.Slice(unsafe.StringData(string(b)), len(b)) }

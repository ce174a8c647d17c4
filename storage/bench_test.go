package storage

import (
	"encoding/binary"
	"path/filepath"
	"strconv"
	"testing"
)

const benchRows = 1 << 19

// benchRow is shaped like operator state: a partition and an integer for a key, and a partly compressible value.
type benchRow struct {
	key   [10]byte
	value [48]byte
}

func (r *benchRow) set(n int) (key []byte, group int, value []byte) {
	binary.BigEndian.PutUint64(r.key[2:], uint64(n))
	binary.LittleEndian.PutUint64(r.value[:], uint64(n)*0x9e3779b97f4a7c15)
	return r.key[:], len(r.key), r.value[:]
}

// scatter visits the numbers below benchRows in a jumbled order.
func scatter(i int) int { return i * 0x9e3779b1 % benchRows }

func BenchmarkWriter(b *testing.B) {
	var row benchRow
	w := NewWriter(table)
	for i := 0; b.Loop(); i++ {
		if w.Put(row.set(i)); i%benchRows == 0 {
			w.Finish()
		}
	}
}

func BenchmarkDraftPutAndSeal(b *testing.B) {
	var row benchRow
	d := NewDraft(table)
	for i := range b.N {
		if d.Put(row.set(scatter(i))); i%benchRows == 0 {
			d.Seal()
		}
	}
	d.Seal()
}

func BenchmarkRead(b *testing.B) {
	var row benchRow
	dir := b.TempDir()
	s, w := open(b, dir, Options{}), NewWriter(table)
	for i := range benchRows {
		w.Put(row.set(2 * i))
	}
	commit(b, s, w.Finish())
	r := read(b, s, table)
	b.Run("Scan", func(b *testing.B) {
		for it := exhausted; b.Loop(); {
			if !it.Next() {
				it = r.Scan(nil, nil)
			}
		}
	})
	lookups := func(name string, offset int, look func(key []byte)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				key, _, _ := row.set(2*scatter(i) + offset)
				look(key)
			}
		})
	}
	get := func(key []byte) { _, _, _ = r.Get(key, len(key)) }
	scanGroup := func(key []byte) { r.ScanGroup(key, nil).Next() }
	lookups("Get", 0, get)
	lookups("GroupHit", 0, scanGroup)
	lookups("GroupMiss", 1, scanGroup)
	check(b, s.Close())
	r = read(b, open(b, dir, Options{CacheBytes: 1}), table)
	lookups("GetUncached", 0, get)
}

func BenchmarkCommitTenOfAThousand(b *testing.B) {
	s := open(b, b.TempDir(), Options{})
	pieces := make([]*Piece, 1000)
	for owner := range pieces {
		pieces[owner] = rows(ID{Owner: uint64(owner)}, 0, 1, 50)
	}
	commit(b, s, pieces...)
	for i := 1; b.Loop(); i++ {
		for owner := range 10 {
			pieces[owner] = rows(ID{Owner: uint64(owner)}, i, i+1, 50)
		}
		commit(b, s, pieces[:10]...)
	}
}

func BenchmarkOpenCommitClose(b *testing.B) {
	for _, megabytes := range []int{0, 100} {
		piece := rows(table, 0, 1+megabytes*1000, 1000)
		b.Run(strconv.Itoa(megabytes)+"MB", func(b *testing.B) {
			dir := b.TempDir()
			for i := 0; b.Loop(); i++ {
				s := open(b, filepath.Join(dir, strconv.Itoa(i)), Options{})
				commit(b, s, piece)
				check(b, s.Close())
			}
		})
	}
}

package run

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestFilterFalsePositives(t *testing.T) {
	const groups, probes = 1000, 100_000
	f, positives := make(filter, filterBytes(groups)), 0
	for n := range groups {
		f.add(HashGroup([]byte(strconv.Itoa(n))))
	}
	for n := range groups + probes {
		if f.mayHold(HashGroup([]byte(strconv.Itoa(n)))) {
			positives++
		} else if n < groups {
			t.Fatalf("group %d is missing", n)
		}
	}
	if positives-groups > probes/50 {
		t.Errorf("%d false positives in %d probes", positives-groups, probes)
	}
}

func TestOnlyWhatShrinksIsCompressed(t *testing.T) {
	var b Builder
	value := make([]byte, 10_000)
	b.Add(&Entry{Value: value})
	if r := b.Finish(); r.Bytes > r.RawBytes/10 {
		t.Errorf("zeros take %d bytes", r.Bytes)
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(value)
	b.Add(&Entry{Value: value})
	if r := b.Finish(); r.Bytes != r.RawBytes {
		t.Errorf("%d bytes of noise take %d", r.RawBytes, r.Bytes)
	}
}

func TestCompressionResumesAfterNoise(t *testing.T) {
	var p packer
	noise, zeros, dst := make([]byte, 10_000), make([]byte, 10_000), make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for range 100 {
		p.pack(dst, noise)
	}
	for range maxPackerBackoff {
		p.pack(dst, zeros)
	}
	for range 3 {
		if size := p.pack(dst, zeros); size > len(zeros)/10 {
			t.Fatalf("zeros take %d bytes", size)
		}
	}
}

func TestBuilderRefusesDisorder(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a repeated key was accepted")
		}
	}()
	var b Builder
	b.Add(&Entry{})
	b.Add(&Entry{})
}

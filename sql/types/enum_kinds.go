package types

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// Each enum type is a Kind of its own, so that whatever tells kinds apart tells enums apart. Its low byte is EnumKind,
// or the array of that, and the rest numbers the type among those that this process has heard of. Several stores can be
// open in a process, so the stored name has a random part beside the OID.
const (
	genericBits = 8
	enumPrefix  = "enum:"
	// arrayOIDOffset puts the OID of an array of an enum beyond those of the catalog's objects.
	arrayOIDOffset = 1 << 30
)

type enumType struct {
	storedName string
	oid        uint32
	published  atomic.Pointer[EnumValues]
}

var enumTypes struct {
	// mu is held to add a type. Readers only load all, whose elements never move or change.
	mu     sync.Mutex
	all    atomic.Pointer[[]*enumType]
	byName map[string]Kind
}

// NewEnumKind returns a kind that is unlike any other.
func NewEnumKind(oid uint32) Kind {
	return internEnum(fmt.Sprintf("%s%d:%s", enumPrefix, oid, rand.Text()[:12]), oid)
}

func internEnum(storedName string, oid uint32) Kind {
	enumTypes.mu.Lock()
	defer enumTypes.mu.Unlock()
	if k, ok := enumTypes.byName[storedName]; ok {
		return k
	}
	var all []*enumType
	if known := enumTypes.all.Load(); known != nil {
		all = *known
	} else {
		enumTypes.byName = map[string]Kind{}
	}
	t := &enumType{storedName: storedName, oid: oid}
	t.published.Store(NewEnumValues(EnumKind.String(), nil))
	all = append(all, t)
	enumTypes.all.Store(&all)
	k := Kind(len(all))<<genericBits | EnumKind
	enumTypes.byName[storedName] = k
	return k
}

// enumKindNamed reads what Name gives for an enum type or an array of one.
func enumKindNamed(name string) (Kind, bool) {
	storedName, isArray := strings.CutPrefix(name, "_")
	var oid uint32
	if _, err := fmt.Sscanf(storedName, enumPrefix+"%d:", &oid); err != nil {
		return Unknown, false
	}
	if isArray {
		return ArrayOf(internEnum(storedName, oid)), true
	}
	return internEnum(storedName, oid), true
}

func (k Kind) enum() *enumType { return (*enumTypes.all.Load())[k>>genericBits-1] }

// Generic returns EnumKind for an enum type, the array of that for an array of one, and otherwise k.
func (k Kind) Generic() Kind { return Kind(uint8(k)) }

// IsEnum reports whether the kind is an enum type, or EnumKind.
func (k Kind) IsEnum() bool { return k.Generic() == EnumKind }

// IsDefined reports whether a user defined the kind or its elements' kind.
func (k Kind) IsDefined() bool { return k != k.Generic() }

// TypeID returns the catalog's identifier for a defined kind, or for its elements.
func (k Kind) TypeID() uint64 { return uint64(k.enum().oid) }

// Published returns the version of a defined kind by which all that has no transaction reads labels: sources and views.
func (k Kind) Published() *EnumValues { return k.enum().published.Load() }

// Publish sets what Published returns.
func (k Kind) Publish(values *EnumValues) { k.enum().published.Store(values) }

func (k Kind) definedFacts() kindFacts {
	t := k.enum()
	facts := kindFacts{name: t.storedName, sqlName: t.published.Load().Name, oid: t.oid, arrayOID: t.oid + arrayOIDOffset}
	if k.IsArray() {
		return facts.ofArray()
	}
	return facts
}

// ElementOID returns the OID of the enum type whose array has an OID, or else that OID.
func ElementOID(oid uint32) uint32 {
	if oid/arrayOIDOffset == 1 {
		return oid - arrayOIDOffset
	}
	return oid
}

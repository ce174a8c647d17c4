package datagen

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/connectors/internal/dice"
	"github.com/millrace-db/millrace/sql/types"
)

// randomUUID generates identifiers of version 4.
func randomUUID(d dice.Dice) generator {
	const versionBits, version, variantBits, variant = 0xf << 12, 4 << 12, 3 << 62, 2 << 62
	return each(func(row int64) (u types.UUID) {
		binary.BigEndian.PutUint64(u[:8], d.Roll(2*row)&^versionBits|version)
		binary.BigEndian.PutUint64(u[8:], d.Roll(2*row+1)&^variantBits|variant)
		return u
	})
}

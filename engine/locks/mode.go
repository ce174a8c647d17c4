package locks

// Mode is a strength of lock. The values are PostgreSQL's, as its parser gives them for LOCK.
type Mode uint8

// The modes of a table.
const (
	AccessShare Mode = iota + 1
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// The modes of a row are four of a table's that conflict in the same pattern.
const (
	ForKeyShare    = AccessShare
	ForShare       = RowShare
	ForNoKeyUpdate = Exclusive
	ForUpdate      = AccessExclusive
)

// modes is a set, with a bit for each mode from AccessShare, the lowest, on.
type modes uint8

func (m Mode) set() modes { return 1 << (m - 1) }

var conflicts = [...]modes{
	AccessShare:          0b1000_0000,
	RowShare:             0b1100_0000,
	RowExclusive:         0b1111_0000,
	ShareUpdateExclusive: 0b1111_1000,
	Share:                0b1110_1100,
	ShareRowExclusive:    0b1111_1100,
	Exclusive:            0b1111_1110,
	AccessExclusive:      0b1111_1111,
}

func (s modes) conflictWith(m Mode) bool { return s&conflicts[m] != 0 }

// cover reports whether the modes keep out all that another would.
func (s modes) cover(m Mode) bool {
	var keptOut modes
	for held := AccessShare; held <= AccessExclusive; held++ {
		if s&held.set() != 0 {
			keptOut |= conflicts[held]
		}
	}
	return conflicts[m]&^keptOut == 0
}

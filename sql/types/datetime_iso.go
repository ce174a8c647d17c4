package types

import (
	"encoding/binary"
	"math"
)

// This file reads the one form that nearly every machine writes, YYYY-MM-DD[ T]HH:MM:SS[.f][Z|±hh[[:]mm]], eight
// bytes at a time. It reports no errors: whatever it declines goes to the general parser.

const (
	isoDateLength      = len("2006-01-02")
	isoTimestampLength = len("2006-01-02 15:04:05")
	// noOffset stands for the offset of a timestamp that was written without one.
	noOffset = math.MinInt64
	// maxOffsetHours bounds an offset that is written in a timestamp.
	maxOffsetHours = 15
)

// digitPairs checks eight bytes against a layout that has '0' for any digit. Each byte of headroom is what takes
// the greatest valid difference from the layout to 0x7f. Byte i of the result is the number in bytes i and i+1.
func digitPairs(s string, layout, headroom uint64) (_ uint64, ok bool) {
	digits := binary.LittleEndian.Uint64([]byte(s)) ^ layout
	return digits*10 + digits>>8, (digits+headroom|digits)&0x8080808080808080 == 0
}

// scanISODate reads the start of s, which has at least isoDateLength bytes.
func scanISODate(s string) (days int64, ok bool) {
	pairs, ok := digitPairs(s[:8], 0x2d_3030_2d_30303030, 0x7f_7676_7f_76767676) // "0000-00-"
	year, month := int(pairs&0xff)*100+int(pairs>>16&0xff), int(pairs>>40&0xff)
	day := digitPairAt(s, 8)
	return EpochDays(year, month, day), ok && year != 0 && IsCalendarDay(year, month, day)
}

// digitPairAt returns the number in two digits, or something over 99 if they are not digits.
func digitPairAt(s string, i int) int {
	tens, ones := s[i]-'0', s[i+1]-'0'
	if ones > 9 {
		return 100
	}
	return int(tens)*10 + int(ones)
}

// scanISOTimestamp returns the time as written and its offset in seconds east, or noOffset.
func scanISOTimestamp(s string) (local Timestamp, offset int64, ok bool) {
	if len(s) < isoTimestampLength {
		if len(s) != isoDateLength {
			return 0, 0, false
		}
		days, ok := scanISODate(s)
		return Timestamp(days * MicrosPerDay), noOffset, ok
	}
	days, dateOK := scanISODate(s)
	pairs, clockOK := digitPairs(s[11:19], 0x3030_3a_3030_3a_3030, 0x767a_7f_767a_7f_7676) // "00:00:00", to 59
	hour, minute, second := int64(pairs&0xff), int64(pairs>>24&0xff), int64(pairs>>48&0xff)
	if !dateOK || !clockOK || hour > 23 || (s[10] != ' ' && s[10] != 'T') {
		return 0, 0, false
	}
	local = Timestamp(days*MicrosPerDay + JoinClock(hour, minute, second, 0))
	rest := s[isoTimestampLength:]
	if rest != "" && rest[0] == '.' {
		n, fraction := 1, int64(0)
		for ; n < len(rest) && n < len(nanosPerDigit) && rest[n]-'0' <= 9; n++ {
			fraction = fraction*10 + int64(rest[n]-'0')
		}
		nanos := uint32(fraction * nanosPerDigit[n-1])
		if n == 1 || nanos%1000 == 500 { // PostgreSQL breaks a tie in floating point
			return 0, 0, false
		}
		local, rest = local+Timestamp((nanos+500)/1000), rest[n:]
	}
	switch rest {
	case "":
		return local, noOffset, true
	case "Z", " UTC":
		return local, 0, true
	}
	offset, ok = scanISOOffset(rest)
	return local, offset, ok
}

var nanosPerDigit = [...]int64{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

func scanISOOffset(s string) (offset int64, ok bool) {
	minutes := 0
	switch {
	case len(s) == len("+0530"), len(s) == len("+05:30") && s[3] == ':':
		minutes = digitPairAt(s, len(s)-2)
	case len(s) != len("+05"):
		return 0, false
	}
	hours := digitPairAt(s, 1)
	offset = int64(hours*60+minutes) * 60
	if s[0] == '-' {
		offset = -offset
	}
	return offset, (s[0] == '+' || s[0] == '-') && hours <= maxOffsetHours && minutes < 60
}

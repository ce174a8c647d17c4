package types

import "strconv"

// AppendZeroPadded appends a number as the verb %0*d would: the width includes a minus sign.
func AppendZeroPadded(dst []byte, n int64, width int) []byte {
	switch {
	case width == 2 && uint64(n) < 100:
		return appendDigitPair(dst, n)
	case width == 4 && uint64(n) < 10000:
		return appendDigitPair(appendDigitPair(dst, n/100), n%100)
	}
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	padding := width - len(digits)
	if n < 0 {
		dst, digits = append(dst, '-'), digits[1:]
	}
	for range padding {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func appendDigitPair(dst []byte, n int64) []byte {
	return append(dst, '0'+byte(n)/10, '0'+byte(n)%10)
}

func appendInfiniteTime(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// appendClock appends the magnitude of micros as HH:MM:SS and as much of a fraction as it has.
func appendClock(dst []byte, micros int64) []byte {
	hour, minute, second, micro := SplitClock(micros)
	if micros < 0 {
		hour, minute, second, micro = -hour, -minute, -second, -micro
	}
	dst = AppendZeroPadded(dst, hour, 2)
	dst = appendDigitPair(append(dst, ':'), minute)
	dst = appendDigitPair(append(dst, ':'), second)
	if micro == 0 {
		return dst
	}
	dst = appendDigitPair(append(dst, '.'), micro/10000)
	dst = appendDigitPair(appendDigitPair(dst, micro/100%100), micro%100)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// appendZoneOffset appends seconds east of Greenwich as ±HH, with minutes and seconds if it has them.
func appendZoneOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = AppendZeroPadded(append(dst, sign), offset/3600, 2)
	if offset%3600 != 0 {
		dst = appendDigitPair(append(dst, ':'), offset/60%60)
	}
	if offset%60 != 0 {
		dst = appendDigitPair(append(dst, ':'), offset%60)
	}
	return dst
}

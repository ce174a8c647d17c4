package types

// ParseTime reads a time of day. A date before it and a zone after it are checked and dropped.
func ParseTime(s string) (Time, error) {
	if len(s) >= len("15:04:05") && s[2] == ':' && s[5] == ':' && isTimeDigit(s[0]) {
		if clock, err := parseClock(s, false); err == nil && clock.isTimeOfDay() {
			return Time(clock.micros()), nil
		}
	}
	var f dateFields
	if err := f.parseTimeOfDay(s); err != nil {
		return 0, describeTimeFault(err, TimeKind, s)
	}
	return Time(f.clock.micros()), nil
}

func (f *dateFields) parseTimeOfDay(s string) error {
	tokens, err := lexTime(make([]timeToken, 0, maxTimeTokens), s)
	if err != nil {
		return err
	}
	dated := len(tokens) >= 2 && tokens[0].shape == shapeCompound &&
		(tokens[1].shape == shapeClock || tokens[len(tokens)-1].shape == shapeCompound)
	if !dated { // once there is a date, any number is read as a time
		f.year, f.month, f.day, f.seen = 1970, 1, 1, partsOfDate
	}
	switch err := f.takeAll(tokens); {
	case err != nil:
		return err
	case !f.has(partClock), f.seen&(partSpecial|partWeekday) != 0:
		return errTimeSyntax
	case !f.clock.isTimeOfDay():
		return errTimeField
	case f.zone != nil && !dated:
		// Only a date can tell the offset of a zone that has had several.
		if _, end := Timestamptz(JulianEpoch * MicrosPerDay).Time().In(f.zone).ZoneBounds(); !end.IsZero() {
			return errTimeSyntax
		}
	}
	return nil
}

func (c clockReading) isTimeOfDay() bool {
	return c.hour <= 24 && c.minute < 60 && c.second <= 60 && c.micros() <= MicrosPerDay
}

// Add adds an interval's time, going round the clock. Its days and months do not count.
func (t Time) Add(v Interval) Time {
	_, micros := FloorDivide(int64(t)+v.Micros%MicrosPerDay, MicrosPerDay)
	return Time(micros)
}

// Fit rounds the time to the precision of a type.
func (t Time) Fit(to Type) (Time, error) {
	if !to.Limited {
		return t, nil
	}
	return t + Time(roundingError(int64(t), to.Precision)), nil
}

// AppendText appends the time in the ISO style.
func (t Time) AppendText(dst []byte) []byte { return appendClock(dst, int64(t)) }

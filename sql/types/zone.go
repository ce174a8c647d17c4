package types

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines with no zone database

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	maxZoneName = 255
	// maxZoneHours bounds a zone's distance from Greenwich, as POSIX does.
	maxZoneHours = 7 * 24
)

// LoadZone returns the zone that SET TIME ZONE means by name: a name from the IANA database in any letter case,
// hours east of Greenwich as a number or as INTERVAL '...', or a POSIX rule such as GMT+02:00, which counts west.
// The String of the result loads the same zone.
func LoadZone(name string) (*time.Location, error) {
	if hours, ok := zoneHours(name); ok && math.Abs(hours) < maxZoneHours {
		return FixedZone(int64(hours * 3600)), nil
	}
	if literal, ok := strings.CutPrefix(strings.ToLower(name), "interval"); ok {
		v, err := ParseInterval(strings.Trim(literal, " '"), IntervalKind.Type())
		if err == nil && v.Months == 0 && v.Days == 0 && math.Abs(float64(v.Micros)) < maxZoneHours*MicrosPerHour {
			return FixedZone(v.Micros / MicrosPerSecond), nil
		}
	}
	if zone := findZone(name); zone != nil {
		return zone, nil
	}
	return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
}

func zoneHours(name string) (float64, bool) {
	hours, err := strconv.ParseFloat(name, 64)
	return hours, err == nil
}

// ZoneNamed returns the zone that AT TIME ZONE means by name. Unlike LoadZone it takes abbreviations such as PST,
// and reads a bare number as a POSIX rule.
func ZoneNamed(name string) (*time.Location, error) {
	if offset, ok := zoneAbbreviations[strings.ToLower(name)]; ok {
		return FixedZone(offset), nil
	}
	if zone := findZone(name); zone != nil {
		return zone, nil
	}
	return nil, pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// FixedZone returns a zone that is always so many seconds east of Greenwich, named by its POSIX rule.
func FixedZone(offset int64) *time.Location {
	east, westSign := string(appendZoneOffset(nil, offset)), "-"
	if offset < 0 {
		westSign = "+"
	}
	return buildZone("<"+east+">"+westSign+east[1:], east, offset, "")
}

// findZone returns the zone with an IANA name or a POSIX rule, or nil.
func findZone(name string) *time.Location {
	if len(name) > maxZoneName {
		return nil
	}
	if zone := ianaZone(strings.ToLower(name)); zone != nil {
		return zone
	}
	return posixZone(strings.Clone(strings.ToUpper(name)))
}

var (
	// ianaZones maps names in lower case to the zones loaded so far.
	ianaZones sync.Map
	ianaName  = regexp.MustCompile(`^[a-z][a-z0-9_+-]*(/[a-z][a-z0-9_+-]*){0,2}$`)
	ianaWord  = regexp.MustCompile(`[a-z]+`)
	// ianaSpellings has the words in IANA paths that are not simply capitalized. Go cannot list its zones, so
	// their names are respelled rather than searched.
	ianaSpellings = strings.Fields(`ACT au BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland
		es GB GMT IN LHI McMurdo NSW of UCT US UTC`)
)

func ianaZone(lower string) *time.Location {
	if zone, ok := ianaZones.Load(lower); ok {
		return zone.(*time.Location)
	}
	if !ianaName.MatchString(lower) || lower == "local" { // Go's name for the machine's own zone
		return nil
	}
	for _, name := range []string{ianaWord.ReplaceAllStringFunc(lower, spellZoneWord), strings.ToUpper(lower)} {
		if zone, err := time.LoadLocation(name); err == nil {
			ianaZones.Store(strings.Clone(lower), zone)
			return zone
		}
	}
	return nil
}

func spellZoneWord(word string) string {
	for _, spelling := range ianaSpellings {
		if strings.EqualFold(word, spelling) {
			return spelling
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

const (
	posixOffset = `[+-]?\d{1,3}(?::[0-5]?\d){0,2}`
	posixChange = `,(?:M(?:[1-9]|1[0-2])\.[1-5]\.[0-6]|J?\d{1,3})(?:/` + posixOffset + `)?`
	posixSummer = `(?:[A-Z]{3,}|<[^>]+>)(?:` + posixOffset + `)?(?:` + posixChange + posixChange + `)?`
)

var posixRule = regexp.MustCompile(`^([A-Z_/ ]*|<[^>]*>)(` + posixOffset + `)(` + posixSummer + `)?$`)

func posixZone(rule string) *time.Location {
	match := posixRule.FindStringSubmatch(rule)
	if match == nil {
		return nil
	}
	abbreviation, west, summer := strings.Trim(match[1], "<>"), match[2], match[3]
	offset, unit := int64(0), int64(3600)
	for part := range strings.SplitSeq(strings.TrimLeft(west, "+-"), ":") {
		n, _ := strconv.ParseInt(part, 10, 64) // the pattern allows only a few digits
		offset, unit = offset+n*unit, unit/60
	}
	if offset >= maxZoneHours*3600 {
		return nil
	}
	if west[0] != '-' {
		offset = -offset
	}
	if summer == "" {
		return buildZone(rule, abbreviation, offset, "")
	}
	return buildZone(rule, abbreviation, offset, "<"+abbreviation+">"+west+summer)
}

// buildZone makes a zone by way of a TZif file (RFC 8536) with no transitions, which is Go's only way to give a
// zone a rule for summer time, or an abbreviation apart from its name.
func buildZone(name, abbreviation string, offset int64, rule string) *time.Location {
	const countsAt = 36 // where a header has its counts of offsets and of abbreviation bytes
	header := make([]byte, countsAt+8)
	copy(header, "TZif2")
	file := append([]byte(nil), header...) // an empty version 1 block
	binary.BigEndian.PutUint32(header[countsAt:], 1)
	binary.BigEndian.PutUint32(header[countsAt+4:], uint32(len(abbreviation)+1))
	file = binary.BigEndian.AppendUint32(append(file, header...), uint32(offset))
	file = fmt.Appendf(file, "\x00\x00%s\x00\n%s\n", abbreviation, rule)
	zone, err := time.LoadLocationFromTZData(name, file)
	if err != nil {
		panic(fmt.Sprintf("types: malformed TZif for zone %q: %v", name, err))
	}
	return zone
}

// zoneAbbreviations gives seconds east of Greenwich. Where several zones share one, it means what it does in
// PostgreSQL's default set.
var zoneAbbreviations = func() map[string]int64 {
	offsets := map[string]int64{}
	for hours, names := range map[float64]string{
		-10: "hst taht", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "cst mdt", -5: "est cdt act cot pet",
		-4: "ast edt amt bot vet", -3.5: "nst", -3: "adt art brt clst uyt wgt", -2.5: "ndt", -2: "brst fnt wgst",
		-1: "azot egt", 0: "z zulu ut utc uct gmt wet azost", 1: "cet met mez bst wat wetdst",
		2: "eet cest mest mesz cetdst metdst bdst ist sast", 3: "eest eetdst eat fet idt msk", 3.5: "irt",
		4: "azt get msd mut ret sct", 4.5: "aft", 5: "mvt pkt tjt uzt yekt", 5.75: "npt", 6: "almt bdt btt pkst",
		6.5: "mmt", 7: "ict wast", 8: "awst bnt cct hkt myt pht sgt", 9: "jst kst", 9.5: "acst cast",
		10: "aest kdt pgt", 10.5: "acdt acsst lhst", 11: "aedt aesst", 12: "nzst nzt fjt", 12.75: "chast",
		13: "nzdt fjst tot", 13.75: "chadt",
	} {
		for name := range strings.FieldsSeq(names) {
			offsets[name] = int64(hours * 3600)
		}
	}
	return offsets
}()

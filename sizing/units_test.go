package sizing

import (
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const unreadable = -1

var jvmSizes = map[string]int64{
	"2g": 2 * GiB, "2G": 2 * GiB, "1536m": 1536 * MiB, "65536k": 64 * MiB, "1t": TiB, "1000000000": 1e9,
	"0x10g": 16 * GiB, "0X4000000": 64 * MiB, "010m": 10 * MiB, "64t": maxBytes,
	"": unreadable, "g": unreadable, "1.5g": unreadable, "2Gi": unreadable, "2gb": unreadable, "-1g": unreadable,
	"+1g": unreadable,
	" 2g": unreadable, "1p": unreadable, "1_000": unreadable, "65t": unreadable, "1\u212a": unreadable,
	"16777216t": unreadable, "9223372036854775807k": unreadable, "99999999999999999999": unreadable,
}

var druidSizes = map[string]int64{
	"2g": 2e9, "2G": 2e9, "500m": 500e6, "1k": 1000, "1t": 1e12, "500MiB": 500 * MiB, "500mib": 500 * MiB, "500Mi": 500 * MiB,
	"1GiB": GiB, "64KiB": 64 * KiB, "524288000": 500 * MiB, " 500MiB ": 500 * MiB, "500 MiB": 500 * MiB, "+5": 5, "0": 0,
	"": unreadable, "MiB": unreadable, "500MB": unreadable, "500B": unreadable, "500iB": unreadable, "1.5GiB": unreadable,
	"5e8": unreadable, "-1": unreadable, "0x10": unreadable, "1PiB": unreadable, "16384PiB": unreadable, "${env:B}": unreadable,
}

func TestParsers(t *testing.T) {
	for name, c := range map[string]struct {
		parse func(string) (int64, bool)
		cases map[string]int64
	}{
		"JVM":   {parseJVMBytes, jvmSizes},
		"Druid": {parseDruidBytes, druidSizes},
		"count": {parseCount, map[string]int64{"7": 7, " 7 ": 7, "+7": 7, "7.0": unreadable, "1k": unreadable, "-1": unreadable}},
		"percent": {
			parsePercent, map[string]int64{"75": 75_000, "62.5": 62_500, "101": unreadable, "NaN": unreadable, "75%": unreadable},
		},
		"fraction": {parseFraction, map[string]int64{"4": 25_000, "0": unreadable}},
	} {
		for text, want := range c.cases {
			got, ok := c.parse(text)
			if !ok {
				got = unreadable
			}
			assert.Equal(t, want, got, "%s %q", name, text)
		}
	}
}

func TestFormatBytes(t *testing.T) {
	for n, want := range map[int64]string{
		0: "0", 500: "500", 2048: "2Ki", 1536 * MiB: "1536Mi", 4 * GiB: "4Gi", 2 * TiB: "2Ti", 1e9: "953.7Mi",
	} {
		assert.Equal(t, want, FormatBytes(n))
	}
}

// exactly works a size out in numbers that cannot overflow.
func exactly(digits string, base int, unit int64, letter string) (int64, bool) {
	n, _ := new(big.Int).SetString(digits, base)
	if letter != "" {
		power := strings.Index("kmgtp", strings.ToLower(letter)) + 1
		n.Mul(n, new(big.Int).Exp(big.NewInt(unit), big.NewInt(int64(power)), nil))
	}
	if n.Cmp(big.NewInt(maxBytes)) > 0 {
		return 0, false
	}
	return n.Int64(), true
}

func FuzzParseJVMBytes(f *testing.F) {
	grammar := regexp.MustCompile(`^(?:([0-9]+)|0[xX]([0-9a-fA-F]+))([kmgtKMGT]?)$`)
	fuzzParser(f, parseJVMBytes, jvmSizes, func(text string) (int64, bool) {
		switch m := grammar.FindStringSubmatch(text); {
		case m == nil:
			return 0, false
		case m[1] == "":
			return exactly(m[2], 16, 1024, m[3])
		default:
			return exactly(m[1], 10, 1024, m[3])
		}
	})
}

func FuzzParseDruidBytes(f *testing.F) {
	grammar := regexp.MustCompile(`^\+?([0-9]+)(?: *([kmgtpKMGTP])([iI][bB]?)?)?$`)
	fuzzParser(f, parseDruidBytes, druidSizes, func(text string) (int64, bool) {
		switch m := grammar.FindStringSubmatch(strings.TrimSpace(text)); {
		case m == nil:
			return 0, false
		case m[3] == "":
			return exactly(m[1], 10, 1000, m[2])
		default:
			return exactly(m[1], 10, 1024, m[2])
		}
	})
}

func fuzzParser(f *testing.F, parse func(string) (int64, bool), seeds map[string]int64, oracle func(string) (int64, bool)) {
	for seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, readable := oracle(text)
		got, ok := parse(text)
		require.Equal(t, readable, ok)
		require.Equal(t, want, got)
	})
}

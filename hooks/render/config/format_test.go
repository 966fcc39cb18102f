package config_test

import (
	"encoding/hex"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

// awkwardTexts are seeded mixtures of everything that either file format gives a meaning to.
func awkwardTexts() []string {
	pieces := []string{
		" ", "\t", "\n", "\r", "\f", `\`, `\u0041`, `"`, "'", "#", "!", "=", ":", "@", "$", "${x}", "$(X)", "%", "a", "é", "漢",
		"😀", "\u2028", "\x01", "\x7f",
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := append([]string{""}, pieces...)
	for range 500 {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	return texts
}

func TestJavaReadsBackEveryPropertyAndOption(t *testing.T) {
	if _, err := exec.LookPath("javac"); err != nil {
		require.Empty(t, os.Getenv("CI"), "CI must have a JDK")
		t.Skip("SKIPPED: this needs a JDK 17 or later on PATH, so Java's own parsers were not checked")
	}
	want := map[string]map[string]string{"file": {}, "option": {}}
	var options []string
	for i, text := range awkwardTexts() {
		want["file"][text+strconv.Itoa(i)+text] = text
		want["option"]["t."+strconv.Itoa(i)] = text
		options = append(options, "-Dt."+strconv.Itoa(i)+"="+text)
	}
	dir := t.TempDir()
	propertiesFile, optionsFile := filepath.Join(dir, config.PropertiesFile), filepath.Join(dir, config.JVMFile)
	require.NoError(t, os.WriteFile(propertiesFile, []byte(config.FormatProperties(want["file"])), 0o600))
	require.NoError(t, os.WriteFile(optionsFile, []byte(config.FormatOptions(options)), 0o600))

	java := exec.CommandContext(t.Context(), "java", "@"+optionsFile, "testdata/ReadBack.java", propertiesFile)
	java.Env, java.Stderr = append(os.Environ(), "LC_ALL=C.UTF-8"), t.Output()
	output, err := java.Output()
	require.NoError(t, err)

	got := map[string]map[string]string{"file": {}, "option": {}}
	for line := range strings.FieldsSeq(string(output)) {
		fields := strings.Split(line, ":")
		require.Len(t, fields, 3)
		name, err := hex.DecodeString(fields[1])
		require.NoError(t, err)
		value, err := hex.DecodeString(fields[2])
		require.NoError(t, err)
		got[fields[0]][string(name)] = string(value)
	}
	assert.Equal(t, want, got)
}

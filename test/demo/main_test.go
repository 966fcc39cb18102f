package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDemo(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out), out.String())
	assert.Regexp(t, `(?s)Simulated: .*wiki +\S+ +True.*data-wiki-cold-0 +73Gi.*data-wiki-cold-0 +74Gi.*No pod restarted.*Cleaned up`,
		out.String())
}

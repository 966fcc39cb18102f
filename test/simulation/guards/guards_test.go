package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachGuardIsInTheProduct(t *testing.T) {
	t.Chdir("../../..")
	_, err := switchedSources()
	require.NoError(t, err)
}

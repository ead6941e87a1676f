package main

import (
	"testing"

	"github.com/horizon-browser/sdk/examples/custom-adapter/lambdatest"
	"github.com/horizon-browser/sdk/remote"
)

func TestSampleConfigurationNeedsTheAdapter(t *testing.T) {
	if _, err := remote.Load("config.yaml", lambdatest.Adapter{}); err != nil {
		t.Error(err)
	}
	if _, err := remote.Load("config.yaml"); err == nil {
		t.Error("the configuration loads without its adapter")
	}
}

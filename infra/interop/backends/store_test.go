//go:build interop

// Package backends_test runs the AWS backends on implementations of DynamoDB
// and KMS that others wrote.
package backends_test

import (
	"testing"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
)

func TestTheStoreContractHoldsOnMoto(t *testing.T) {
	s, _ := interop.Tables(t, interop.Moto(t))
	storetest.Contract(t, s)
}

func TestTheStoreContractHoldsOnDynalite(t *testing.T) {
	s, _ := interop.Tables(t, interop.Dynalite(t))
	storetest.Contract(t, s)
	storetest.Races(t, s)
}

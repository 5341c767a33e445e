// Package awsexport gives the two export functions their backend on AWS. It is
// apart from awsenv so that no other function links the S3 client.
package awsexport

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/liaison/liaison/shared/leaves/archive/s3archive"
	"github.com/liaison/liaison/shared/leaves/vault/kmskeys"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// Backend is an awsenv.Backend.
func Backend(cfg aws.Config, env *action.Env) error {
	table, location := os.Getenv(wiring.AuditTableARN), os.Getenv(wiring.Exports)
	days, err := strconv.Atoi(os.Getenv(wiring.ExportDays))
	if table == "" || location == "" || err != nil {
		return fmt.Errorf("the stack has not set %s, %s and %s", wiring.AuditTableARN, wiring.Exports, wiring.ExportDays)
	}
	env.Archive = s3archive.New(cfg, table, location, time.Duration(days)*24*time.Hour)
	env.Signer = kmskeys.NewSigner(kms.NewFromConfig(cfg), os.Getenv(wiring.SigningKey))
	return nil
}

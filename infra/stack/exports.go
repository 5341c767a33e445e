//go:build cdk

package main

import (
	"strconv"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/ledger"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// addExports adds the bucket of audit exports and the key that signs them. The
// function that writes exports cannot write a digest, and the one that signs
// cannot write an export.
func (s *stack) addExports() {
	// Digests never expire: the chain must still reach its first link.
	days := awscdk.Duration_Days(new(float64(s.exportDays)))
	var expiry []*awss3.LifecycleRule
	for _, folder := range []string{exportfile.Root, ledger.ChecksumFolder} {
		expiry = append(expiry, &awss3.LifecycleRule{Prefix: new(folder + "/"), Expiration: days, NoncurrentVersionExpiration: days})
	}
	bucket := s.bucket("Exports", expiry)
	s.output("Exports", "Where the audit exports are.", bucket.S3UrlForObject(nil))
	key := s.signingKey()
	table := s.tables[store.Audit].TableArn()
	under := func(folder string) *string { return bucket.ArnForObjects(new(folder + "/*")) }

	for _, a := range api.Actions() {
		if !a.Needs.Has(api.Export) {
			continue
		}
		f := s.functions[a.Name]
		f.setEnv(wiring.AuditTableARN, table)
		f.setEnv(wiring.Exports, bucket.S3UrlForObject(nil))
		f.setEnv(wiring.ExportDays, new(strconv.Itoa(s.exportDays)))
		f.allow([]string{"dynamodb:DescribeExport"}, new(*table+"/export/*"))
		// Without the right to list, S3 calls a missing file forbidden.
		f.allow([]string{"s3:ListBucket"}, bucket.BucketArn())
		f.allow([]string{"s3:GetObject"}, under(ledger.DigestFolder), under(ledger.RequestFolder))
		if a.Needs.Has(api.Sign) {
			f.setEnv(wiring.SigningKey, key.KeyArn())
			f.allow([]string{"kms:Sign", "kms:GetPublicKey"}, key.KeyArn())
			f.allow([]string{"s3:GetObject"}, under(exportfile.Root))
			f.allow([]string{"s3:PutObject"}, under(ledger.DigestFolder), under(ledger.ChecksumFolder))
		} else {
			f.allow([]string{"dynamodb:DescribeContinuousBackups", "dynamodb:ExportTableToPointInTime"}, table)
			// DynamoDB writes an export with the rights of whoever asked for it.
			f.allow([]string{"s3:PutObject", "s3:PutObjectAcl", "s3:AbortMultipartUpload"}, under(exportfile.Root))
			f.allow([]string{"s3:PutObject"}, under(ledger.RequestFolder))
		}
		suppress(f.Role(), "AwsSolutions-IAM5", "DynamoDB names each export and its files, so grants can name only their table and their folders.")
	}

	s.auditor.AddStatements(
		statement([]string{"s3:ListBucket", "s3:GetBucketLocation"}, bucket.BucketArn()),
		statement([]string{"s3:GetObject"}, bucket.ArnForObjects(new("*"))),
		statement([]string{"kms:GetPublicKey"}, key.KeyArn()),
	)
	suppress(s.auditor, "AwsSolutions-IAM5", "Auditors read every file of the exports, and every table of their own database.")
	s.addAthena(bucket)
}

func (s *stack) bucket(id string, expiry []*awss3.LifecycleRule) awss3.Bucket {
	bucket := awss3.NewBucket(s.Stack, &id, &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(), Encryption: awss3.BucketEncryption_S3_MANAGED, EnforceSSL: new(true),
		Versioned: new(true), RemovalPolicy: awscdk.RemovalPolicy_RETAIN, LifecycleRules: &expiry,
	})
	suppress(bucket, "AwsSolutions-S1", "Signed digests and object versions show any change. An account's CloudTrail data events can log reads.")
	return bucket
}

// signerRole is named, so that the key's policy can name it without a cycle. IAM
// is global, so the name holds the region.
func (s *stack) signerRole() *string { return s.name("signer-" + *s.Region()) }

func (s *stack) signingKey() awskms.Key {
	key := awskms.NewKey(s.Stack, new("SigningKey"), &awskms.KeyProps{
		Description: new("Signs the digests of the audit exports of " + s.prefix + "."),
		KeySpec:     awskms.KeySpec_ECC_NIST_P256, KeyUsage: awskms.KeyUsage_SIGN_VERIFY, RemovalPolicy: awscdk.RemovalPolicy_RETAIN,
	})
	role := s.FormatArn(&awscdk.ArnComponents{Service: new("iam"), Region: new(""), Resource: new("role"), ResourceName: s.signerRole()})
	key.AddToResourcePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Effect: awsiam.Effect_DENY, Principals: &[]awsiam.IPrincipal{awsiam.NewAnyPrincipal()},
		Actions: jsii.Strings("kms:Sign"), Resources: jsii.Strings("*"),
		Conditions: &map[string]any{"ArnNotEquals": map[string]*string{"aws:PrincipalArn": role}},
	}), nil)
	s.output("SigningKey", "The key that signs the digests of exports.", key.KeyArn())
	return key
}

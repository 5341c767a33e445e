// Package kmskeys keeps the root key and the signing key in AWS KMS.
package kmskeys

import (
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/liaison/liaison/shared/leaves/vault"
)

// Keys is a vault.Keys on a symmetric key. It needs kms:GenerateDataKey to seal
// and kms:Decrypt to open.
type Keys struct {
	client *kms.Client
	id     string
}

// New uses the key with this id, ARN or alias.
func New(client *kms.Client, keyID string) *Keys { return &Keys{client, keyID} }

// encryptionContext holds a hash, as CloudTrail logs the context in clear and a
// host may use a customer's name as its id.
func encryptionContext(workspace string) map[string]string {
	sum := sha256.Sum256([]byte(workspace))
	return map[string]string{"workspace": hex.EncodeToString(sum[:])}
}

// Generate implements vault.Keys.
func (k *Keys) Generate(ctx context.Context, workspace string) (vault.DataKey, error) {
	out, err := k.client.GenerateDataKey(ctx, &kms.GenerateDataKeyInput{
		KeyId: &k.id, KeySpec: types.DataKeySpecAes256, EncryptionContext: encryptionContext(workspace),
	})
	if err != nil {
		return vault.DataKey{}, err
	}
	return vault.DataKey{Plain: out.Plaintext, Wrapped: out.CiphertextBlob}, nil
}

// Unwrap implements vault.Keys.
func (k *Keys) Unwrap(ctx context.Context, workspace string, wrapped []byte) ([]byte, error) {
	out, err := k.client.Decrypt(ctx, &kms.DecryptInput{
		KeyId: &k.id, CiphertextBlob: wrapped, EncryptionContext: encryptionContext(workspace),
	})
	_, damaged := errors.AsType[*types.InvalidCiphertextException](err)
	_, foreign := errors.AsType[*types.IncorrectKeyException](err)
	switch {
	case damaged || foreign:
		return nil, vault.ErrInvalid
	case err != nil:
		return nil, err
	}
	return out.Plaintext, nil
}

// Signer is a vault.Signer on an ECC_NIST_P256 key. It needs kms:Sign and
// kms:GetPublicKey.
type Signer struct {
	client *kms.Client
	id     string
}

// NewSigner uses the key with this id, ARN or alias.
func NewSigner(client *kms.Client, keyID string) *Signer { return &Signer{client, keyID} }

// Sign implements vault.Signer.
func (s *Signer) Sign(ctx context.Context, digest []byte) ([]byte, error) {
	out, err := s.client.Sign(ctx, &kms.SignInput{
		KeyId: &s.id, Message: digest, MessageType: types.MessageTypeDigest,
		SigningAlgorithm: types.SigningAlgorithmSpecEcdsaSha256,
	})
	if err != nil {
		return nil, err
	}
	return out.Signature, nil
}

// PublicKey implements vault.Signer.
func (s *Signer) PublicKey(ctx context.Context) (*ecdsa.PublicKey, error) {
	out, err := s.client.GetPublicKey(ctx, &kms.GetPublicKeyInput{KeyId: &s.id})
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParsePKIXPublicKey(out.PublicKey)
	if err != nil {
		return nil, fmt.Errorf("read the public half of %s: %w", s.id, err)
	}
	key, ok := parsed.(*ecdsa.PublicKey)
	if !ok {
		return nil, fmt.Errorf("%s is not an ECDSA key", s.id)
	}
	return key, nil
}

package oauth

import (
	"cmp"
	"crypto/rand"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/liaison/liaison/shared/api"
)

// assertionLifetime allows for clocks that differ; the jti prevents a replay.
const assertionLifetime = 2 * time.Minute

// assertion is the JWT by which a client proves that it holds its key (RFC 7523).
func (c Client) assertion(s Server, now time.Time) (string, error) {
	key, method, err := parseKey([]byte(c.PrivateKey.Reveal()))
	if err != nil {
		return "", err
	}
	// MapClaims, as RegisteredClaims writes aud as a list, which strict servers refuse.
	token := jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": c.ID, "sub": c.ID, "aud": cmp.Or(c.Audience, s.Issuer, s.TokenURL),
		"jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(assertionLifetime).Unix(),
	})
	if c.KeyID != "" {
		token.Header["kid"] = c.KeyID
	}
	return token.SignedString(key)
}

// parseKey reads a private key, which settles the algorithm.
func parseKey(pem []byte) (any, jwt.SigningMethod, error) {
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil && key.N.BitLen() >= 2048 {
		return key, jwt.SigningMethodRS256, nil
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return key, jwt.SigningMethodEdDSA, nil
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		for _, method := range []*jwt.SigningMethodECDSA{jwt.SigningMethodES256, jwt.SigningMethodES384, jwt.SigningMethodES512} {
			if method.CurveBits == key.Params().BitSize {
				return key, method, nil
			}
		}
	}
	return nil, nil, api.Errorf(api.CodeInvalid, "The private key cannot be read. Give an unencrypted key in PEM: RSA of 2048 bits or more, ECDSA on P-256, P-384 or P-521, or Ed25519.")
}

//go:build cdk

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strconv"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/liaison/liaison/shared/leaves/store"
)

// settings are the CDK context values, from cdk.json or -c NAME=VALUE.
type settings struct {
	// prefix names the stack and starts the name of each function.
	prefix string
	// code is the folder that holds ACTION/bootstrap for each action.
	code                string
	domain, certificate string
	alarmEmail          string
	requestsPerSecond   int
	// exportDays is how long the bucket keeps an export of the audit table.
	exportDays int
	// keptTables and keptKey name what outlived a stack or was restored from a
	// backup. The stack uses those and makes none in their place.
	keptTables map[store.Table]string
	keptKey    string
}

// prefixPattern stops at 24 characters, which keeps the host's policy, with one
// ARN for each function, under IAM's 6,144.
var prefixPattern = regexp.MustCompile(`^[a-z][a-z0-9-]{1,22}[a-z0-9]$`)

func readSettings(app awscdk.App) (settings, error) {
	get := func(name string) string {
		value := app.Node().TryGetContext(&name)
		if value == nil {
			return ""
		}
		return strings.TrimSpace(fmt.Sprint(value))
	}
	s := settings{
		prefix:      cmp.Or(get("prefix"), "liaison"),
		code:        cmp.Or(get("code"), "dist/functions"),
		domain:      strings.ToLower(get("domain")),
		certificate: get("certificate"),
		alarmEmail:  get("alarmEmail"),
		keptKey:     get("key"),
		keptTables: map[store.Table]string{
			store.Main: get("mainTable"), store.Secrets: get("secretsTable"), store.Audit: get("auditTable"),
		},
	}
	var err error
	if s.requestsPerSecond, err = strconv.Atoi(cmp.Or(get("requestsPerSecond"), "1000")); err != nil || s.requestsPerSecond < 1 {
		return s, errors.New("requestsPerSecond must be a whole number from 1 up")
	}
	if s.exportDays, err = strconv.Atoi(cmp.Or(get("exportDays"), "2557")); err != nil || s.exportDays < 2 {
		return s, errors.New("exportDays must be a whole number from 2 up")
	}
	return s, s.check()
}

func (s settings) check() error {
	address, _ := mail.ParseAddress(s.alarmEmail)
	switch {
	case !prefixPattern.MatchString(s.prefix):
		return fmt.Errorf("prefix %q must be 3 to 24 lower-case letters, digits and dashes, starting with a letter", s.prefix)
	case (s.domain == "") != (s.certificate == ""):
		return errors.New("domain and certificate go together: give the host name and the ARN of its ACM certificate")
	case strings.ContainsAny(s.domain, ":/ "):
		return fmt.Errorf("domain %q must be a bare host name, such as liaison.example.com", s.domain)
	case s.alarmEmail != "" && (address == nil || address.Address != s.alarmEmail):
		return fmt.Errorf("alarmEmail %q must be one bare address, such as ops@example.com", s.alarmEmail)
	case s.keptKey != "" && !strings.Contains(s.keptKey, ":key/"):
		return fmt.Errorf("key %q must be the key's ARN, as in the output Key", s.keptKey)
	case s.keptTables[store.Secrets] != "" && s.keptKey == "":
		return errors.New("secretsTable needs key as well: its rows open only under the key that sealed them")
	}
	return nil
}

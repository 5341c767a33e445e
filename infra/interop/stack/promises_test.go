//go:build interop

package stack_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

const (
	invoke  = "lambda:InvokeFunction"
	keptKey = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555"
)

func standard(t *testing.T) *template { return synthesized(t, "liaison") }

// customised has every optional setting, and the longest prefix, which starts
// with the standard one.
func customised(t *testing.T) *template {
	return synthesized(t, "liaison-staging-eu-west1", "domain= Liaison.Example.com", "alarmEmail=ops@example.com",
		"certificate=arn:aws:acm:us-east-1:123456789012:certificate/11111111-2222-3333-4444-555555555555",
		"mainTable=main-restored", "secretsTable=secrets-kept", "key="+keptKey)
}

func (tp *template) tableARN(output string) string { return "${" + id(tp.output(output)) + ".Arn}" }

func TestEveryCDKNagFindingIsFixedOrHasItsReason(t *testing.T) {
	for _, tp := range []*template{standard(t), customised(t)} {
		type line struct{ RuleID, ResourceID, Compliance, ExceptionReason string }
		path := filepath.Join(filepath.Dir(tp.path), "AwsSolutions--"+tp.prefix+"-NagReport.json")
		lines := decode[struct{ Lines []line }](must(os.ReadFile(path))).Lines
		if len(lines) < len(api.Actions()) {
			t.Fatalf("cdk-nag checked only %d things", len(lines))
		}
		for _, l := range lines {
			if l.Compliance != "Compliant" && (l.Compliance != "Suppressed" || len(l.ExceptionReason) < 30) {
				t.Errorf("%+v", l)
			}
		}
	}
}

func TestCfnLintAcceptsTheTemplates(t *testing.T) {
	// W3005 is the needless DependsOn that CDK puts between a function and its role.
	lint := interop.Command(t, "python", "-c", "from cfnlint.runner import main; main()",
		"--ignore-checks", "W3005", "--template", standard(t).path, customised(t).path)
	if text, err := lint.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
}

func TestEachActionHasItsFunctionRoutesAndSchedule(t *testing.T) {
	tp := standard(t)
	functions, routes, roles := tp.functions(), tp.routes(), map[string]bool{}
	triggers := map[string]bool{}
	for _, p := range resources[struct{ FunctionName, Principal, SourceArn string }](tp, "AWS::Lambda::Permission") {
		triggers[p.Principal+" "+p.FunctionName] = p.SourceArn != ""
	}
	for _, r := range resources[struct{ Targets []struct{ Arn, Input string } }](tp, "AWS::Events::Rule") {
		triggers["rule "+r.Targets[0].Arn] = r.Targets[0].Input == "{}"
	}
	for _, a := range api.Actions() {
		f := functions[a.Name]
		arn := lambdaARN(f.FunctionName)
		if f.Runtime != "provided.al2023" || !slices.Equal(f.Architectures, []string{"arm64"}) ||
			f.Timeout != int(a.Timeout.Seconds()) || f.MemorySize != a.MemoryMB || roles[f.Role] {
			t.Errorf("%s is not an arm64 function of its size with a role of its own: %+v", a.Name, f)
		}
		roles[f.Role] = true
		if routed := a.Path != ""; routed != triggers["apigateway.amazonaws.com "+arn] || routed != (routes[cmp.Or(a.Method, "ANY")+" "+a.Path] == arn) {
			t.Errorf("%s: its route or permission does not agree with the path %q", a.Name, a.Path)
		}
		if scheduled := a.Every != 0; scheduled != triggers["rule "+arn] || scheduled != triggers["events.amazonaws.com "+arn] {
			t.Errorf("%s: its rule or permission does not agree with the interval %s", a.Name, a.Every)
		}
	}
	if len(functions) != len(api.Actions()) {
		t.Errorf("%d functions for %d actions", len(functions), len(api.Actions()))
	}
}

func TestSecretsAreNeverCopiedAndTheOtherTablesAreBackedUp(t *testing.T) {
	tp := standard(t)
	type table struct {
		PointInTimeRecoverySpecification                struct{ PointInTimeRecoveryEnabled bool }
		StreamSpecification, KinesisStreamSpecification jsontext.Value
	}
	tables := resources[table](tp, "AWS::DynamoDB::Table")
	for output, backedUp := range map[string]bool{"MainTable": true, "AuditTable": true, "SecretsTable": false} {
		got, found := tables[id(tp.output(output))]
		if !found || got.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled != backedUp ||
			got.StreamSpecification != nil || got.KinesisStreamSpecification != nil {
			t.Errorf("%s: %+v", output, got)
		}
	}
	for name, f := range tp.functions() {
		for _, action := range []string{"Scan", "ExportTableToPointInTime", "CreateBackup"} {
			if tp.role(f.Role).allows("dynamodb:"+action, tp.tableARN("SecretsTable")) {
				t.Errorf("%s may %s the secrets", name, action)
			}
		}
	}
}

func TestDataAndKeysOutliveTheStackAndTheKeyRotates(t *testing.T) {
	tp := standard(t)
	for name, r := range tp.Resources {
		if slices.Contains([]string{"AWS::DynamoDB::Table", "AWS::KMS::Key", "AWS::S3::Bucket"}, r.Type) && r.DeletionPolicy != "Retain" {
			t.Errorf("%s is deleted with the stack", name)
		}
	}
	if !resources[struct{ EnableKeyRotation bool }](tp, "AWS::KMS::Key")[id(tp.output("Key"))].EnableKeyRotation {
		t.Error("the key does not rotate")
	}
	for name, group := range resources[struct{ RetentionInDays int }](tp, "AWS::Logs::LogGroup") {
		if group.RetentionInDays == 0 {
			t.Errorf("%s keeps its lines for ever", name)
		}
	}
}

func TestNoFunctionCanChangeOrDeleteAnAuditRow(t *testing.T) {
	tp := standard(t)
	functions := tp.functions()
	for _, a := range api.Actions() {
		got := tp.role(functions[a.Name].Role).actionsOn(tp.tableARN("AuditTable"))
		if a.Needs.Has(api.Export) {
			got = slices.DeleteFunc(got, func(action string) bool {
				return strings.HasPrefix(action, "dynamodb:Export") || strings.HasPrefix(action, "dynamodb:Describe")
			})
		}
		if want := granted(a, map[api.Need]string{api.WriteAudit: "dynamodb:PutItem", api.ReadAudit: "dynamodb:Query"}); !slices.Equal(got, want) {
			t.Errorf("%s may %v on the audit table, want %v", a.Name, got, want)
		}
	}
}

func granted(a *api.Action, actions map[api.Need]string) []string {
	maps.DeleteFunc(actions, func(need api.Need, _ string) bool { return !a.Needs.Has(need) })
	return slices.Sorted(maps.Values(actions))
}

func TestOnlyFunctionsThatSealOrUnsealCanUseTheKey(t *testing.T) {
	tp := standard(t)
	functions := tp.functions()
	for _, a := range api.Actions() {
		got := tp.role(functions[a.Name].Role).actionsOn(tp.output("Key"))
		if want := granted(a, map[api.Need]string{api.Seal: "kms:GenerateDataKey", api.Unseal: "kms:Decrypt"}); !slices.Equal(got, want) {
			t.Errorf("%s may %v on the key, want %v", a.Name, got, want)
		}
	}
	console := tp.role(functions[api.Console.Name].Role)
	if len(console.Statement) != 1 || console.Statement[0].Action.matches("dynamodb:GetItem") {
		t.Errorf("the console may do more than log: %+v", console)
	}
}

func TestOnlyTheSealerSignsAndItCannotWriteAnExport(t *testing.T) {
	tp := standard(t)
	bucket := "${" + id(strings.TrimPrefix(tp.output("Exports"), "s3://")) + ".Arn}/"
	for name, f := range tp.functions() {
		role := tp.role(f.Role)
		got := [3]bool{role.allows("kms:Sign", tp.output("SigningKey")), role.allows("s3:PutObject", bucket+"digests/1"), role.allows("s3:PutObject", bucket+"AWSDynamoDB/1")}
		seals := name == api.SealAudit.Name
		if got != [3]bool{seals, seals, name == api.ExportAudit.Name} || role.allows("s3:DeleteObject", bucket+"digests/1") {
			t.Errorf("%s may sign, write a digest, write an export: %v", name, got)
		}
	}
	signer := resolved[struct{ RoleName string }](tp, tp.Resources[id(tp.functions()[api.SealAudit.Name].Role)].Properties).RoleName
	keyPolicy := string(resources[struct{ KeyPolicy jsontext.Value }](tp, "AWS::KMS::Key")[id(tp.output("SigningKey"))].KeyPolicy)
	if !strings.Contains(keyPolicy, `"Deny"`) || !strings.Contains(keyPolicy, `:role/`+signer+`"`) {
		t.Errorf("the key's policy does not keep signing to %s: %s", signer, keyPolicy)
	}
	auditor := tp.managedPolicy("AuditorPolicy")
	if !auditor.allows("s3:GetObject", bucket+"digests/1") || auditor.allows("s3:PutObject", bucket+"digests/1") {
		t.Errorf("auditors may %+v", auditor)
	}
}

func TestBucketsArePrivateAndVersionedAndEveryQueryIsSaved(t *testing.T) {
	tp := standard(t)
	for name, b := range resources[struct {
		VersioningConfiguration        struct{ Status string }
		PublicAccessBlockConfiguration struct{ BlockPublicPolicy, BlockPublicAcls bool }
	}](tp, "AWS::S3::Bucket") {
		if block := b.PublicAccessBlockConfiguration; b.VersioningConfiguration.Status != "Enabled" || !block.BlockPublicPolicy || !block.BlockPublicAcls {
			t.Errorf("%s: %+v", name, b)
		}
	}
	if queries, tables := resources[struct{}](tp, "AWS::Athena::NamedQuery"), resources[struct{}](tp, "AWS::Glue::Table"); len(queries) != 6 || len(tables) != 3 {
		t.Errorf("the queries are %v, and the tables and views %v", queries, tables)
	}
}

// The other tests read inline policies alone, so there must be no other kind.
func TestRolesHaveOnlyInlineGrantsOnNamedActionsAndResources(t *testing.T) {
	tp := standard(t)
	if attached := resources[struct{}](tp, "AWS::IAM::Policy"); len(attached) > 0 {
		t.Errorf("attached policies: %v", attached)
	}
	for name, role := range resources[struct{ ManagedPolicyArns []string }](tp, "AWS::IAM::Role") {
		if len(role.ManagedPolicyArns) > 0 {
			t.Errorf("%s has %v", name, role.ManagedPolicyArns)
		}
		for _, s := range tp.role(name).Statement {
			if strings.Contains(strings.Join(s.Action, ""), "*") || slices.Contains(s.Resource, "*") {
				t.Errorf("%s has a wildcard: %+v", name, s)
			}
		}
	}
}

func TestNoOriginIsTrusted(t *testing.T) {
	for _, tp := range []*template{standard(t), customised(t)} {
		if strings.Contains(string(must(os.ReadFile(tp.path))), wiring.TrustOrigins) {
			t.Errorf("%s sets %s", tp.prefix, wiring.TrustOrigins)
		}
	}
}

func TestChiefCannotDecideOrManageAndNobodyCanRunTheWorkflowsTasks(t *testing.T) {
	tp := standard(t)
	var chief []string
	for _, a := range api.Actions() {
		arn := lambdaARN("liaison-" + a.Name)
		if tp.managedPolicy("ChiefPolicy").allows(invoke, arn) {
			chief = append(chief, a.Name)
		}
		if host := tp.managedPolicy("HostPolicy").allows(invoke, arn); host && a.Caller == api.System && !a.Needs.Has(api.Export) || !host && a.Caller == api.Host {
			t.Errorf("the host may invoke %s: %t", a.Name, host)
		}
		if tp.managedPolicy("AuditorPolicy").allows(invoke, arn) {
			t.Errorf("auditors may invoke %s", a.Name)
		}
	}
	slices.Sort(chief)
	want := []string{"call", "get-approval", "get-me", "guard-change", "list-approvals", "list-connections", "read-resource", "search-tools"}
	if !slices.Equal(chief, want) {
		t.Errorf("Chief may invoke %v, want %v", chief, want)
	}
	for _, output := range []string{"MainTable", "SecretsTable"} {
		if got := tp.managedPolicy("AuditorPolicy").actionsOn(tp.tableARN(output)); len(got) > 0 {
			t.Errorf("auditors may %v on %s", got, output)
		}
	}
}

func TestTwoStacksShareNoNameAndNoGrant(t *testing.T) {
	first, second := standard(t), customised(t)
	names := map[string]bool{}
	for _, tp := range []*template{first, second} {
		for _, r := range tp.Resources {
			if r.Properties == nil {
				continue
			}
			n := resolved[struct {
				Name, FunctionName, StateMachineName, AlarmName, DashboardName, TableName string
				RoleName, ManagedPolicyName, TopicName, BucketName, AliasName             string
			}](tp, r.Properties)
			name := n.Name + n.FunctionName + n.StateMachineName + n.AlarmName + n.DashboardName + n.TableName +
				n.RoleName + n.ManagedPolicyName + n.TopicName + n.BucketName + n.AliasName
			if name == "" || r.Type == "AWS::Lambda::Permission" {
				continue
			}
			if names[r.Type+name] {
				t.Errorf("both stacks have the %s %s", r.Type, name)
			}
			names[r.Type+name] = true
		}
	}
	for _, f := range second.functions() {
		if first.managedPolicy("HostPolicy").allows(invoke, lambdaARN(f.FunctionName)) {
			t.Errorf("the first stack's host may invoke %s", f.FunctionName)
		}
	}
}

func TestTheStackFitsAWSsQuotasWithTheLongestPrefix(t *testing.T) {
	tp := customised(t)
	for _, name := range []string{"ChiefPolicy", "HostPolicy", "AuditorPolicy"} {
		// The margin is for the longest names of a region and a partition.
		if size := len(must(json.Marshal(tp.managedPolicy(name)))); size > 6144*85/100 {
			t.Errorf("%s has %d characters of 6,144", name, size)
		}
	}
	if len(tp.Resources) > 500 {
		t.Errorf("%d resources of 500", len(tp.Resources))
	}
}

func TestACustomDomainIsTheOnlyAddress(t *testing.T) {
	tp := customised(t)
	for name, f := range tp.functions() {
		if got := f.Environment.Variables[wiring.BaseURL]; got != "https://liaison.example.com" {
			t.Errorf("%s links to %s", name, got)
		}
	}
	if !resources[struct{ DisableExecuteAPIEndpoint bool }](tp, "AWS::ApiGatewayV2::Api")["API"].DisableExecuteAPIEndpoint {
		t.Error("the execute-api address still answers")
	}
}

func TestKeptTablesAndKeyReplaceTheStacksOwn(t *testing.T) {
	tp := customised(t)
	call := tp.functions()[api.Call.Name]
	env, role := call.Environment.Variables, tp.role(call.Role)
	if env[wiring.MainTable] != "main-restored" || env[wiring.SecretsTable] != "secrets-kept" || env[wiring.Key] != keptKey {
		t.Errorf("call has %v", env)
	}
	if !role.allows("dynamodb:BatchGetItem", tableARN("main-restored")) || !role.allows("kms:Decrypt", keptKey) {
		t.Errorf("call may %+v", role)
	}
	if tables := resources[struct{}](tp, "AWS::DynamoDB::Table"); len(tables) != 1 {
		t.Errorf("want only a new audit table, got %v", tables)
	}
}

func tableARN(name string) string {
	return "arn:aws:dynamodb:" + region + ":" + account + ":table/" + name
}

func TestEachAlarmReachesTheTopicAndHasARunbookEntry(t *testing.T) {
	tp := standard(t)
	runbook := string(must(os.ReadFile(filepath.Join(interop.Root(), "docs", "runbook.md"))))
	var names []string
	for _, a := range resources[struct {
		AlarmName    string
		AlarmActions []string
	}](tp, "AWS::CloudWatch::Alarm") {
		name := strings.TrimPrefix(a.AlarmName, "liaison-")
		names = append(names, name)
		if !slices.Equal(a.AlarmActions, []string{tp.output("AlarmTopic")}) || !strings.Contains(runbook, "\n## "+name+"\n") {
			t.Errorf("%s goes to %v, or has no heading in the runbook", name, a.AlarmActions)
		}
	}
	for _, name := range []string{"faults", "unknown-writes", "failed-workflows"} {
		if !slices.Contains(names, name) {
			t.Errorf("no alarm on %s", name)
		}
	}
}

func TestABadSettingIsRefusedByName(t *testing.T) {
	for setting, want := range map[string]string{
		"prefix=My Stack":            `prefix "My Stack" must be`,
		"domain=liaison.example.com": "domain and certificate go together",
		"secretsTable=kept":          "secretsTable needs key",
	} {
		if text, err := synth(t, t.TempDir(), setting); err == nil || !strings.Contains(text, want) {
			t.Errorf("%s: %v\n%s", setting, err, text)
		}
	}
}

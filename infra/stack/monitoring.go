//go:build cdk

package main

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	watch "github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	refs "github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawscloudwatch"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// alarm is one condition that needs a person. Its name is also its heading in
// docs/runbook.md.
type alarm struct {
	name, meaning string
	metric        watch.IMetric
	// silence raises the alarm when the metric stops, not when it appears.
	silence bool
}

func (s *stack) addMonitoring() {
	topic := s.alarmTopic()
	var raised []refs.IAlarmRef
	for _, a := range s.alarms() {
		props := &watch.AlarmProps{
			AlarmName: s.name(a.name), AlarmDescription: new(a.meaning + " See docs/runbook.md#" + a.name),
			Metric: a.metric, Threshold: new(1.0), EvaluationPeriods: new(1.0),
			TreatMissingData: watch.TreatMissingData_NOT_BREACHING,
		}
		if a.silence {
			props.ComparisonOperator = watch.ComparisonOperator_LESS_THAN_THRESHOLD
			props.TreatMissingData = watch.TreatMissingData_BREACHING
			props.EvaluationPeriods = new(3.0)
		}
		created := watch.NewAlarm(s.Stack, new("Alarm "+a.name), props)
		created.AddAlarmAction(&notify{topic})
		raised = append(raised, created)
	}
	s.addDashboard(raised)
}

func (s *stack) alarms() []alarm {
	// One filter on the shared log does the work of an alarm for each function.
	crashes := awslogs.NewMetricFilter(s.Stack, new("Crashes"), &awslogs.MetricFilterProps{
		LogGroup:        s.logs,
		FilterPattern:   awslogs.FilterPattern_Literal(new(`{ $.type = "platform.report" && $.record.status != "success" }`)),
		MetricNamespace: new(wiring.Namespace), MetricName: s.name("Crashes"),
	}).Metric(&watch.MetricOptions{Statistic: new("Sum")})

	return []alarm{
		{name: "faults", meaning: "A function could not finish because of a fault of Liaison's own.", metric: s.embedded(wiring.Faults)},
		{name: "crashes", meaning: "A function crashed, timed out or ran out of memory.", metric: crashes},
		{name: "http-errors", meaning: "The HTTP API answered with a 5xx.", metric: s.httpMetric("5xx")},
		{name: "unknown-writes", meaning: "A write was sent and got no usable answer. It may have run.", metric: s.embedded(wiring.UnknownWrites)},
		{name: "failed-workflows", meaning: "An approval's workflow ended before its approval did.", metric: watch.NewMathExpression(&watch.MathExpressionProps{
			Label: new("Failed or stopped"), Expression: new("SUM([failed, aborted])"),
			UsingMetrics: &map[string]watch.IMetric{"failed": s.machine.MetricFailed(nil), "aborted": s.machine.MetricAborted(nil)},
		})},
		{name: "sweep-stopped", meaning: "The sweep has not run for 15 minutes.", metric: s.functions[api.Sweep.Name].MetricInvocations(nil), silence: true},
		{name: "exports-stopped", meaning: "Nothing has looked for an audit export to make for 15 minutes.", metric: s.functions[api.ExportAudit.Name].MetricInvocations(nil), silence: true},
	}
}

// notify is the alarm action that publishes to a topic. CDK's own comes in a
// package that would compile in auto scaling and more.
type notify struct{ topic awssns.Topic }

// Bind implements awscloudwatch.IAlarmAction.
func (n *notify) Bind(constructs.Construct, watch.IAlarm) *watch.AlarmActionConfig {
	return &watch.AlarmActionConfig{AlarmActionArn: n.topic.TopicArn()}
}

func (s *stack) alarmTopic() awssns.Topic {
	topic := awssns.NewTopic(s.Stack, new("Alarms"), &awssns.TopicProps{EnforceSSL: new(true)})
	// Enforcing TLS replaces the topic's default policy, which let alarms publish.
	topic.AddToResourcePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewServicePrincipal(new("cloudwatch.amazonaws.com"), nil)},
		Actions:    jsii.Strings("sns:Publish"), Resources: &[]*string{topic.TopicArn()},
		Conditions: &map[string]any{"ArnLike": map[string]*string{"aws:SourceArn": s.arn("cloudwatch", "alarm", s.name("*"))}},
	}))
	if s.alarmEmail != "" {
		awssns.NewSubscription(s.Stack, new("AlarmEmail"), &awssns.SubscriptionProps{
			Topic: topic, Protocol: awssns.SubscriptionProtocol_EMAIL, Endpoint: &s.alarmEmail,
		})
	}
	s.output("AlarmTopic", "The topic that alarms go to.", topic.TopicArn())
	return topic
}

func sum(namespace, name string, dimensions map[string]*string) watch.Metric {
	return watch.NewMetric(&watch.MetricProps{Namespace: &namespace, MetricName: &name, DimensionsMap: &dimensions, Statistic: new("Sum")})
}

func (s *stack) embedded(name string) watch.Metric {
	return sum(wiring.Namespace, name, map[string]*string{wiring.StackDimension: &s.prefix})
}

func (s *stack) httpMetric(name string) watch.Metric {
	return sum("AWS/ApiGateway", name, map[string]*string{"ApiId": s.api.Ref()})
}

func (s *stack) addDashboard(alarms []refs.IAlarmRef) {
	graph := func(title string, metrics ...watch.IMetric) watch.IWidget {
		return watch.NewGraphWidget(&watch.GraphWidgetProps{Title: &title, Left: &metrics, Width: new(8.0)})
	}
	byStatus := func(name string, status api.Status, statistic, label string) watch.IMetric {
		dimensions := map[string]*string{wiring.StackDimension: &s.prefix, wiring.StatusDimension: new(string(status))}
		return sum(wiring.Namespace, name, dimensions).With(&watch.MetricOptions{Statistic: &statistic, Label: &label})
	}
	var calls, durations, throttles, units []watch.IMetric
	for _, status := range api.Status("").Values() {
		calls = append(calls, byStatus(wiring.Calls, api.Status(status), "Sum", status))
	}
	for _, p := range []string{"p50", "p95", "p99"} {
		durations = append(durations, byStatus(wiring.CallDuration, api.Succeeded, p, p))
	}
	for _, a := range []*api.Action{api.Call.Action, api.MCP, api.RunApproval.Action} {
		throttles = append(throttles, s.functions[a.Name].MetricThrottles(&watch.MetricOptions{Label: &a.Name}))
	}
	for _, table := range []store.Table{store.Main, store.Secrets, store.Audit} {
		units = append(units, s.tables[table].MetricConsumedWriteCapacityUnits(&watch.MetricOptions{Label: new(string(table))}))
	}

	watch.NewDashboard(s.Stack, new("Dashboard"), &watch.DashboardProps{
		// Dashboards are global, so one prefix in two regions needs two names.
		DashboardName:   new(fmt.Sprintf("%s-%s", s.prefix, *s.Region())),
		DefaultInterval: awscdk.Duration_Hours(new(6.0)),
		Widgets: &[]*[]watch.IWidget{
			{watch.NewAlarmStatusWidget(&watch.AlarmStatusWidgetProps{Title: new("Alarms"), Alarms: &alarms, Width: new(24.0)})},
			{
				graph("Calls by status", calls...),
				graph("Milliseconds of calls that succeeded", durations...),
				graph("Approval workflows", s.machine.MetricStarted(nil), s.machine.MetricSucceeded(nil), s.machine.MetricFailed(nil)),
			},
			{
				graph("HTTP requests", s.httpMetric("Count"), s.httpMetric("4xx"), s.httpMetric("5xx")),
				graph("Lambda throttles", throttles...),
				graph("DynamoDB write units", units...),
			},
			{watch.NewLogQueryWidget(&watch.LogQueryWidgetProps{
				Title: new("Latest faults"), LogGroupNames: &[]*string{s.logs.LogGroupName()}, Width: new(24.0),
				QueryString: new(`filter level = "ERROR" | fields @timestamp, action, msg, error | sort @timestamp desc | limit 20`),
			})},
		},
	})
}

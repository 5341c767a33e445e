//go:build cdk

package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	gateway "github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"

	"github.com/liaison/liaison/shared/api"
)

// accessLogFormat names the route and never the path or the query, where a
// sign-in link and an OAuth callback carry their codes.
const accessLogFormat = `{"request":"$context.requestId","time":"$context.requestTimeEpoch","route":"$context.routeKey",` +
	`"status":"$context.status","ms":"$context.responseLatency","ip":"$context.identity.sourceIp","error":"$context.error.responseType"}`

// addAPI adds the HTTP API without its routes, since functions need its address.
func (s *stack) addAPI() {
	s.api = gateway.NewCfnApi(s.Stack, new("API"), &gateway.CfnApiProps{
		Name: &s.prefix, ProtocolType: new("HTTP"),
		// Cookies and OAuth redirects are bound to one origin, so there is only one.
		DisableExecuteApiEndpoint: s.domain != "",
	})
	stage := gateway.NewCfnStage(s.Stack, new("Stage"), &gateway.CfnStageProps{
		ApiId: s.api.Ref(), StageName: new("$default"), AutoDeploy: true,
		AccessLogSettings: &gateway.CfnStage_AccessLogSettingsProperty{
			DestinationArn: s.logGroup("AccessLogs").LogGroupArn(), Format: new(accessLogFormat),
		},
		DefaultRouteSettings: &gateway.CfnStage_RouteSettingsProperty{
			ThrottlingRateLimit: new(float64(s.requestsPerSecond)), ThrottlingBurstLimit: new(float64(s.requestsPerSecond)),
		},
	})
	s.baseURL = s.api.AttrApiEndpoint()
	if s.domain != "" {
		s.addDomain(stage)
	}
	s.output("URL", "The address of the HTTP API and the console.", s.baseURL)
}

func (s *stack) addDomain(stage gateway.CfnStage) {
	domain := gateway.NewCfnDomainName(s.Stack, new("Domain"), &gateway.CfnDomainNameProps{
		DomainName: &s.domain,
		DomainNameConfigurations: []*gateway.CfnDomainName_DomainNameConfigurationProperty{{
			CertificateArn: &s.certificate, EndpointType: new("REGIONAL"), SecurityPolicy: new("TLS_1_2"),
		}},
	})
	gateway.NewCfnApiMapping(s.Stack, new("DomainMapping"), &gateway.CfnApiMappingProps{
		ApiId: s.api.Ref(), DomainName: domain.Ref(), Stage: stage.Ref(),
	})
	s.baseURL = new("https://" + s.domain)
	s.output("DomainTarget", "Point the domain's CNAME or alias record here.", domain.AttrRegionalDomainName())
}

func (s *stack) addRoutes() {
	anyRoute := s.FormatArn(&awscdk.ArnComponents{Service: new("execute-api"), Resource: s.api.Ref(), ResourceName: new("*")})
	for _, a := range api.Actions() {
		if a.Path == "" {
			continue
		}
		f := s.functions[a.Name]
		f.admit("FromAPI", "apigateway.amazonaws.com", anyRoute)
		integration := gateway.NewCfnIntegration(f.Function, new("Integration"), &gateway.CfnIntegrationProps{
			ApiId: s.api.Ref(), IntegrationType: new("AWS_PROXY"), IntegrationUri: f.FunctionArn(), PayloadFormatVersion: new("2.0"),
		})
		for _, path := range append([]string{a.Path}, a.Also...) {
			key := cmp.Or(a.Method, "ANY") + " " + path
			route := gateway.NewCfnRoute(s.Stack, new(routeID(key)), &gateway.CfnRouteProps{
				ApiId: s.api.Ref(), RouteKey: &key, Target: new("integrations/" + *integration.Ref()),
			})
			suppress(route, "AwsSolutions-APIG4", "Each function checks the token in the read that fetches its other rows. An authorizer would add a round trip, and its cache would delay revocation.")
		}
	}
}

// routeID depends on the route's key alone, so a route that moves to another
// action is updated in place: API Gateway would refuse a second one with the
// same key. The hash tells apart keys that differ only in punctuation.
func routeID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("Route %s %X", key, sum[:2])
}

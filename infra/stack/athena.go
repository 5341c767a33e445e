//go:build cdk

package main

import (
	"encoding/base64"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsathena"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsglue"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/infra/auditsql"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
)

// addAthena lets auditors query the exports: a table over the files, the views,
// a workgroup and the saved queries.
func (s *stack) addAthena(exports awss3.Bucket) {
	name := strings.ReplaceAll(s.prefix, "-", "_") + "_audit"
	database := awsglue.NewCfnDatabase(s.Stack, new("AuditDatabase"), &awsglue.CfnDatabaseProps{
		CatalogId: s.Account(), DatabaseInput: &awsglue.CfnDatabase_DatabaseInputProperty{Name: &name},
	}).Ref()
	tables := []*awsglue.CfnTable_TableInputProperty{exportsTable(exports)}
	for _, view := range auditsql.Views() {
		tables = append(tables, viewTable(name, view))
	}
	for _, table := range tables {
		awsglue.NewCfnTable(s.Stack, new("Audit "+*table.Name), &awsglue.CfnTableProps{CatalogId: s.Account(), DatabaseName: database, TableInput: table})
	}

	week := awscdk.Duration_Days(new(7.0))
	results := s.bucket("QueryResults", []*awss3.LifecycleRule{{Expiration: week, NoncurrentVersionExpiration: week}})
	workgroup := awsathena.NewCfnWorkGroup(s.Stack, new("Workgroup"), &awsathena.CfnWorkGroupProps{
		Name: s.name("audit"), RecursiveDeleteOption: new(true),
		WorkGroupConfiguration: &awsathena.CfnWorkGroup_WorkGroupConfigurationProperty{
			EnforceWorkGroupConfiguration: new(true),
			ResultConfiguration: &awsathena.CfnWorkGroup_ResultConfigurationProperty{
				OutputLocation:          results.S3UrlForObject(new("results/")),
				EncryptionConfiguration: &awsathena.CfnWorkGroup_EncryptionConfigurationProperty{EncryptionOption: new("SSE_S3")},
			},
		},
	}).Ref()
	s.output("Workgroup", "The Athena workgroup that holds the saved queries.", workgroup)
	for _, q := range auditsql.Queries() {
		awsathena.NewCfnNamedQuery(s.Stack, new("Query "+q.Name), &awsathena.CfnNamedQueryProps{
			Name: s.name(q.Name), Description: &q.About, Database: database, WorkGroup: workgroup, QueryString: &q.SQL,
		})
	}

	arn := func(service, resource string) *string {
		return s.FormatArn(&awscdk.ArnComponents{Service: &service, Resource: &resource})
	}
	s.auditor.AddStatements(
		statement([]string{
			"athena:GetWorkGroup", "athena:StartQueryExecution", "athena:StopQueryExecution", "athena:GetQueryExecution", "athena:GetQueryResults",
			"athena:ListQueryExecutions", "athena:BatchGetQueryExecution", "athena:ListNamedQueries", "athena:GetNamedQuery", "athena:BatchGetNamedQuery",
		}, arn("athena", "workgroup/"+*workgroup)),
		statement([]string{"glue:GetDatabase", "glue:GetDatabases", "glue:GetTable", "glue:GetTables"},
			arn("glue", "catalog"), arn("glue", "database/"+name), arn("glue", "table/"+name+"/*")),
		statement([]string{"s3:ListBucket", "s3:GetBucketLocation"}, results.BucketArn()),
		statement([]string{"s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"}, results.ArnForObjects(new("*"))),
	)
}

// exportsTable reads every file of every export. A line of a manifest has neither
// column, so the views drop it.
func exportsTable(bucket awss3.Bucket) *awsglue.CfnTable_TableInputProperty {
	image := auditsql.ImageType()
	return &awsglue.CfnTable_TableInputProperty{
		Name: new(auditsql.Table), TableType: new("EXTERNAL_TABLE"),
		StorageDescriptor: &awsglue.CfnTable_StorageDescriptorProperty{
			Columns:      []*awsglue.CfnTable_ColumnProperty{{Name: new("item"), Type: &image}, {Name: new("newimage"), Type: &image}},
			Location:     bucket.S3UrlForObject(new(exportfile.Root + "/")),
			InputFormat:  new("org.apache.hadoop.mapred.TextInputFormat"),
			OutputFormat: new("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"),
			SerdeInfo: &awsglue.CfnTable_SerdeInfoProperty{
				SerializationLibrary: new("org.openx.data.jsonserde.JsonSerDe"),
				Parameters:           map[string]string{"ignore.malformed.json": "true"},
			},
		},
	}
}

// viewTable is a view as Athena itself stores one in Glue.
func viewTable(database string, view auditsql.Statement) *awsglue.CfnTable_TableInputProperty {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	definition := struct {
		SQL     string   `json:"originalSql"`
		Catalog string   `json:"catalog"`
		Schema  string   `json:"schema"`
		Columns []column `json:"columns"`
	}{SQL: view.SQL, Catalog: "awsdatacatalog", Schema: database}
	var columns []*awsglue.CfnTable_ColumnProperty
	for _, c := range auditsql.Columns() {
		definition.Columns = append(definition.Columns, column(c))
		columns = append(columns, &awsglue.CfnTable_ColumnProperty{Name: &c.Name, Type: new(strings.Replace(c.Type, "varchar", "string", 1))})
	}
	text, _ := json.Marshal(definition) // strings cannot fail
	return &awsglue.CfnTable_TableInputProperty{
		Name: &view.Name, Description: &view.About, TableType: new("VIRTUAL_VIEW"),
		Parameters:        map[string]string{"presto_view": "true", "comment": "Presto View"},
		ViewOriginalText:  new("/* Presto View: " + base64.StdEncoding.EncodeToString(text) + " */"),
		ViewExpandedText:  new("/* Presto View */"),
		StorageDescriptor: &awsglue.CfnTable_StorageDescriptorProperty{Columns: columns, SerdeInfo: &awsglue.CfnTable_SerdeInfoProperty{}},
	}
}

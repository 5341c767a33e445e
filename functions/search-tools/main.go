// Command search-tools is the Lambda function of that action: find the best
// tools and operations for a few words.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.SearchTools()) }

package main

import (
	"crypto/rand"
	"os"
	"testing"
)

func TestAWSConfigurationIsReadOnlyForAURL(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_PROFILE": "absent", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_ENDPOINT_URL": "http://127.0.0.1:0", "AWS_ENDPOINT_URL_S3": "http://127.0.0.1:0",
	} {
		t.Setenv(name, value)
	}
	sh := newShell(t)
	sh.want("a local statement's status", sh.run("db", "-c", "SELECT 1").Exit, exitOK)
	sh.wantIn(sh.run("s3://bucket/db", "-c", "SELECT 1").Err, "the AWS configuration cannot be used", "absent")
}

func TestClusterCommandsOpenADatabaseInABucket(t *testing.T) {
	if os.Getenv("PENSTOCK_TEST_S3") == "" {
		t.Skip("make test-cluster starts the server that this needs")
	}
	sh, db := newShell(t), os.Getenv("PENSTOCK_TEST_S3")+"/"+rand.Text()
	sh.wantIn(sh.run("maintain", db, "--once").Err, "is not a database")
	sh.want("status", sh.run(db, "-c", "CREATE TABLE t (n INT); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)").Exit, exitOK)
	sh.wantIn(sh.run("maintain", db+"/", "--once", "--seal-grace", "0s").Err, "files_before=2 files_after=1")
	sh.want("rows", sh.run(db, "--format", "csv", "-c", "SELECT n FROM t").Out, "n\n1\n2\n")
}

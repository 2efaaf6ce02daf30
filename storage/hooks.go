package storage

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// RoutingHooks let a wrapper keep partitions somewhere else. The engine keeps the partition
// function, the schema and the list of segments; the wrapper owns only the place.
//
// Each hook is optional, and an operation with no hook to serve it is refused by the hook's name.
// Hooks are called from many goroutines at once, must be idempotent, and must return when their
// context ends. An error or a panic in one becomes the error remote.
//
// Each field of a schema has the id of its column under the metadata key "PARQUET:field_id". Store
// and find columns by that, since a rename changes the name and tells no hook.
type RoutingHooks struct {
	// Locate claims a new partition by returning a handle, or leaves it local by returning "".
	// It does no I/O. The handle is stored in the manifest, so it must hold no secret.
	Locate func(RoutedPartition) (handle string)
	// OnPartitionCreate announces each new partition, claimed or not, before its first row, and
	// each partition that is about to move to a handle.
	OnPartitionCreate func(context.Context, RoutedPartition) error
	// OnPartitionDrop says that a claimed partition was dropped or has moved away, and that its
	// segments are released.
	OnPartitionDrop func(context.Context, RoutedPartition) error

	// InsertChunk stores rows durably as a new segment, and returns how many it stored. To keep the
	// batch past the call, retain it.
	InsertChunk func(context.Context, RoutedSegment, arrow.RecordBatch) (rows int64, _ error)
	// InsertRow is InsertChunk for a single row, and falls back to it.
	InsertRow func(context.Context, RoutedSegment, arrow.RecordBatch) error

	// BindScan returns the rows of a segment in the order that they were stored. The engine releases
	// the reader.
	BindScan func(context.Context, ScanRequest) (array.RecordReader, error)
	// LookupRow returns the one row of a segment that passes the filter, which gives each column of
	// the primary key a value, and its position in the segment, from 0. If there is no such row, it
	// returns nil. The engine releases the row. It falls back to BindScan.
	LookupRow func(context.Context, ScanRequest) (row arrow.RecordBatch, position int64, _ error)

	// ListSegments returns, for VACUUM, each segment of a database that any handle holds. Of its
	// partition, the names may be left out.
	ListSegments func(ctx context.Context, database string) ([]RoutedSegment, error)
	// Release deletes segments that no version or reader needs. Some may never have been stored.
	Release func(ctx context.Context, partition RoutedPartition, segments []string) error
}

// RoutedPartition is a partition as the hooks see it. Database, Table and Index identify it for
// ever, through renames. Ids are made of at most 64 lower-case letters, digits and hyphens.
type RoutedPartition struct {
	Database, Table string
	// Index counts from 0 among the hash and range partitions that a table is created with. Any
	// other partition has a large one. None is used again once its partition is dropped.
	Index int64
	// Handle is where it lives, or "" if that is local or not yet decided.
	Handle string

	// TableName and Name, such as "region=eu/bucket=3", are what SHOW PARTITIONS has now. The one
	// partition of a table with no PARTITION BY has the Name "".
	TableName, Name string
}

// RoutedSegment is an immutable run of rows of a claimed partition.
type RoutedSegment struct {
	Partition RoutedPartition
	ID        string // never used again
	Rows      int64
	Bytes     int64 // only ListSegments sets it, for the report of VACUUM
}

// ScanRequest asks for some columns of a segment.
type ScanRequest struct {
	Segment RoutedSegment
	// Schema is what the result must have: one or more of the columns that the segment was stored with.
	Schema *arrow.Schema
	// Filter lets a scan leave out the rows that fail any of its conditions. The engine filters
	// again, so BindScan may ignore some or all. With no filter, it must return every row.
	Filter []Condition
}

// Condition is a test of one column. A NULL passes only OpIsNull. Text compares by its bytes. NaN
// equals NaN and is above every other float, and the two zeros are equal.
type Condition struct {
	Column int // in the request's schema
	Op     Op
	// Values have the column's type, and none is NULL. OpIn has one or more, the tests for NULL have
	// nil, and the others have one. They are lent for as long as the request is served.
	Values arrow.Array
}

// Op is the test of a Condition. A later release may add some, so a scan skips any it does not know.
type Op string

// The tests.
const (
	OpEqual     Op = "="
	OpUnequal   Op = "<>"
	OpLess      Op = "<"
	OpAtMost    Op = "<="
	OpGreater   Op = ">"
	OpAtLeast   Op = ">="
	OpIn        Op = "IN"
	OpIsNull    Op = "IS NULL"
	OpIsNotNull Op = "IS NOT NULL"
)

package penstock_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/penstockdb/penstock"
)

// This wrapper keeps the partition region=eu in a map. A real one stores its segments durably.
func ExampleRoutingHooks() {
	var segments sync.Map
	hooks := penstock.RoutingHooks{
		Locate: func(p penstock.RoutedPartition) string {
			if p.Name == "region=eu" {
				return "memory"
			}
			return ""
		},
		InsertChunk: func(_ context.Context, s penstock.RoutedSegment, rows arrow.RecordBatch) (int64, error) {
			rows.Retain()
			segments.Store(s.ID, rows)
			return rows.NumRows(), nil
		},
		// The engine filters again, so a scan may ignore r.Filter.
		BindScan: func(_ context.Context, r penstock.ScanRequest) (array.RecordReader, error) {
			found, ok := segments.Load(r.Segment.ID)
			if !ok {
				return nil, fmt.Errorf("there is no segment %s", r.Segment.ID)
			}
			stored := found.(arrow.RecordBatch)
			var columns []arrow.Array
			for _, want := range r.Schema.Fields() {
				for i, have := range stored.Schema().Fields() {
					if have.Metadata.Equal(want.Metadata) { // the id, which outlasts a rename
						columns = append(columns, stored.Column(i))
					}
				}
			}
			rows := array.NewRecordBatch(r.Schema, columns, stored.NumRows())
			defer rows.Release()
			return array.NewRecordReader(r.Schema, []arrow.RecordBatch{rows})
		},
		Release: func(_ context.Context, _ penstock.RoutedPartition, ids []string) error {
			for _, id := range ids {
				segments.Delete(id)
			}
			return nil
		},
	}

	ctx := context.Background()
	db, err := penstock.Open("", &penstock.Options{Routing: hooks})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	_, err = db.Exec(ctx, `
		CREATE TABLE site (id BIGINT PRIMARY KEY, region TEXT) PARTITION BY VALUE(region);
		INSERT INTO site VALUES (1, 'eu'), (2, 'us'), (3, 'eu')`)
	fmt.Println(err)

	// The key holds across both places.
	_, err = db.Exec(ctx, "INSERT INTO site VALUES (3, 'us')")
	fmt.Println(penstock.CodeOf(err))
	// Output:
	// <nil>
	// key
}

package sqldriver_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/sqldriver"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db, err := sql.Open("penstock", "") // name a folder to keep the database
	check(err)
	defer db.Close()

	_, err = db.Exec("CREATE TABLE fare (zone INTEGER PRIMARY KEY, price DECIMAL(5,2), since DATE)")
	check(err)
	const insert = "INSERT INTO fare VALUES (?, ?, ?)"
	_, err = db.Exec(insert, 1, "2.40", "2024-01-05")
	check(err)

	_, err = db.Exec(insert, 1, "3.10", nil)
	if e, ok := errors.AsType[*penstock.Error](err); ok {
		fmt.Println("refused by", e.Constraint)
	}

	var price string
	var since time.Time
	check(db.QueryRow("SELECT price * 2, since FROM fare WHERE zone = $1", 1).Scan(&price, &since))
	fmt.Println(price, since.Format(time.DateOnly))
	// Output:
	// refused by fare_pkey
	// 4.80 2024-01-05
}

func ExampleConnector() {
	engine, err := penstock.Open("", &penstock.Options{Threads: 2, WorkDir: "../examples/metro"})
	check(err)
	defer engine.Close()
	db := sql.OpenDB(sqldriver.Connector(engine))
	defer db.Close()

	_, err = db.Exec("CREATE TABLE station (id BIGINT PRIMARY KEY, name TEXT, zone SMALLINT, opened DATE)")
	check(err)
	result, err := db.Exec("LOAD CSV ? INTO station MODE APPEND HEADER", "stations.csv")
	check(err)
	loaded, err := result.RowsAffected()
	check(err)
	fmt.Println(loaded, "rows loaded")
	// Output: 8 rows loaded
}

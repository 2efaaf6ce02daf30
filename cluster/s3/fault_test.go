package s3_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/penstockdb/penstock"
	"github.com/penstockdb/penstock/cluster/s3"
)

const (
	commit  = `^PUT .*/manifest.json`
	createT = "CREATE TABLE t (id BIGINT);" // with no key, which would hide a doubled commit
	allIDs  = "SELECT id FROM t ORDER BY id"
	noGrace = "ALTER DATABASE SET grace = '0s';"
	forever = 1 << 30
)

func insert(id int) string { return fmt.Sprintf("INSERT INTO t VALUES (%d);", id) }

func TestCommitOutlastsEachFault(t *testing.T) {
	faults := map[string]func(*exchange){"a lost reply": loseReply, "a lost request": hangUp, "500 after it": failAfter, "503": slowDown, "409": conflicting}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newSite(t).proxied(0)
			db := p.open()
			for _, statement := range []string{createT, insert(1)} { // the first also creates the database
				p.on(commit, 2, fault)
				db.run(statement)
			}
			db.want(allIDs, "1")
			equal(t, "versions", len(db.rows("SHOW HISTORY")), 2)
		})
	}
}

// The retry's 412 looks like a lost race, and the manifest is no longer the one that was sent.
func TestRule3CommitIsFoundUnderLaterOnes(t *testing.T) {
	s := newSite(t)
	other, p := s.open().run(createT), s.proxied(0)
	p.on(commit, 1, func(x *exchange) {
		x.send()
		for range 20 { // which moves its record to a file of the log
			_ = other.try(insert(2))
		}
		hangUp(x)
	})
	receipt, err := p.open().Exec(t.Context(), insert(1))
	must(t, err)
	equal(t, "version", receipt.Version, 2)
	other.want("SELECT id, count(*) FROM t GROUP BY id ORDER BY id", "1|1", "2|20")
}

func TestRule3CommitThatLostToAnotherIsMadeAgain(t *testing.T) {
	s := newSite(t)
	other, p := s.open().run(createT), s.proxied(0)
	p.on(commit, 1, func(x *exchange) { _ = other.try(insert(2)); hangUp(x) })
	p.open().run(insert(1)).want(allIDs, "1", "2")
}

func TestRule3FenceStopsARequestThatIsStillOnItsWay(t *testing.T) {
	s := newSite(t)
	s.open().run(createT)
	p, late := s.proxied(2), make(chan *exchange, 2)
	p.on(commit, 2, func(x *exchange) { late <- x; hangUp(x) })
	db := p.open()
	refused(t, db.try(insert(1)), penstock.CodeIO, "tried 2 times")
	response, _ := (<-late).send()
	equal(t, "the late request's status", response.StatusCode, http.StatusPreconditionFailed)
	db.want(allIDs)
	equal(t, "a fence", strings.Contains(db.rows("SHOW HISTORY")[1], "fence"), true)
	equal(t, "files", s.find(`parquet$|writers/`), nil)
}

func TestRule3RequestThatOvertakesItsFenceIsTheCommit(t *testing.T) {
	s := newSite(t)
	s.open().run(createT)
	p := s.proxied(1)
	var late atomic.Pointer[exchange]
	p.on(commit, 2, func(x *exchange) {
		if late.CompareAndSwap(nil, x) {
			hangUp(x)
		}
		late.Load().send()
	})
	p.open().run(insert(1)).want(allIDs, "1")
}

func TestRule3UnknownCommitDeletesNothing(t *testing.T) {
	s := newSite(t)
	other, p, late := s.open().run(createT), s.proxied(1), make(chan *exchange, 10)
	p.on(commit, forever, func(x *exchange) { late <- x; hangUp(x) })
	refused(t, p.open().try(insert(1)), penstock.CodeCommitUnknown, "SHOW HISTORY")
	other.want(allIDs)
	(<-late).send()
	other.want(allIDs, "1")
}

func TestRefusedCommitIsCertain(t *testing.T) {
	s := newSite(t)
	other := s.open().run(createT)
	for _, fault := range []func(*exchange){denied, conflicting} {
		p := s.proxied(2)
		p.on(commit, forever, fault)
		refused(t, p.open().try(insert(1)), penstock.CodeIO, "the store answered 40")
	}
	equal(t, "versions", len(other.rows("SHOW HISTORY")), 1)
	equal(t, "files", s.find(`parquet$`), nil)
}

// Whatever fails, a row is there once if its statement succeeded, and not at all if it was refused.
func TestWritersThroughRandomFaults(t *testing.T) {
	s := newSite(t)
	plain := s.open().run(createT + noGrace)
	faults := []func(*exchange){hangUp, loseReply, cutBody, slowDown, failAfter, conflicting}
	var outcomes [4][15]error
	var writers sync.WaitGroup
	for w := range outcomes {
		p, rng := s.proxied(2), rand.New(rand.NewPCG(8, uint64(w)))
		db := p.open()
		p.always(func(x *exchange) {
			p.mu.Lock()
			n := rng.IntN(5 * len(faults))
			p.mu.Unlock()
			if n < len(faults) {
				faults[n](x)
			}
		})
		writers.Go(func() {
			for i := range outcomes[w] {
				if outcomes[w][i] = db.try(insert(100*w + i)); i%5 == 4 {
					_ = db.try([]string{"COMPACT TABLE t", "VACUUM"}[w%2]) // neither may change the rows
				}
			}
		})
	}
	writers.Wait()
	ids, committed := plain.rows(allIDs), 0
	equal(t, "ids without repeats", slices.Compact(slices.Clone(ids)), ids)
	for w := range outcomes {
		for i, err := range outcomes[w] {
			code, stored := penstock.CodeOf(err), slices.Contains(ids, fmt.Sprint(100*w+i))
			if code != penstock.CodeCommitUnknown && stored != (err == nil) || code == penstock.CodeCorrupt {
				t.Errorf("row %d is stored: %v, after %v", 100*w+i, stored, err)
			}
			if err == nil {
				committed++
			}
		}
	}
	equal(t, fmt.Sprint(committed, " commits are enough to tell"), committed >= 20, true)
	plain.run("VERIFY; VACUUM")
	equal(t, "files", len(s.find(`parquet$`)), len(plain.rows("SHOW FILES FROM t")))
}

func TestSixteenWritersCommitOrConflict(t *testing.T) {
	s := newSite(t)
	plain := s.open().run(createT + "CREATE TABLE counter (n BIGINT); INSERT INTO counter VALUES (0)")
	var appended, counted atomic.Int64
	var writers sync.WaitGroup
	for w := range 16 {
		db := s.using(&s3.Options{Config: configFor(s.server, 0)}).open()
		writers.Go(func() {
			for statement, done := range map[string]*atomic.Int64{insert(w): &appended, "BEGIN; UPDATE counter SET n = n + 1; COMMIT": &counted} {
				if err := db.try(statement); err == nil {
					done.Add(1)
				} else if penstock.CodeOf(err) != penstock.CodeConflict {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	equal(t, "appends, and whether any update won", fmt.Sprint(appended.Load(), counted.Load() > 0), "16 true")
	plain.want("SELECT count(*), count(DISTINCT id) FROM t", "16|16")
	plain.want("SELECT n FROM counter", fmt.Sprint(counted.Load()))
}

func TestStoreThatIgnoresAConditionIsOnlyRead(t *testing.T) {
	s := newSite(t)
	s.open().run(createT + insert(1))
	for _, header := range []string{"If-Match", "If-None-Match"} {
		for _, status := range []int{http.StatusOK, http.StatusNotImplemented} {
			p := s.proxied(0)
			p.on("^PUT", forever, func(x *exchange) {
				if x.answered = x.r.Header.Get(header) != ""; x.answered {
					x.w.WriteHeader(status)
				}
			})
			db := p.open()
			refused(t, db.try(insert(2)), penstock.CodeIO, "does not enforce")
			db.want(allIDs, "1")
			equal(t, "writes besides the probe", p.count("^PUT")-p.count("^PUT .*manifest.lock"), 0)
		}
	}
}

func TestMultipartUpload(t *testing.T) {
	s := newSite(t)
	s.put("in.csv", numbers(0, 600_000))
	p := s.proxied(3)
	db := p.openAt("").run("LOAD CSV '@/in.csv' INTO t MODE CREATE")
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(s.url, "s3://"), "/")
	wantNoneOpen := func() {
		t.Helper()
		client := sdk.NewFromConfig(*configFor(s.server, 0), func(o *sdk.Options) { o.Region = "us-east-1" })
		open, err := client.ListMultipartUploads(t.Context(), &sdk.ListMultipartUploadsInput{Bucket: &bucket, Prefix: new(prefix + "/out.csv")})
		must(t, err)
		equal(t, "aborts, open uploads and files", []int{p.count("^DELETE .*uploadId"), len(open.Uploads), len(s.find("out"))}, []int{1, 0, 0})
	}
	for _, failing := range []string{"partNumber=2", "^POST .*uploadId"} {
		p.on(failing, forever, slowDown)
		refused(t, db.try("COPY t TO '@/out.csv'"), penstock.CodeIO, "503 SlowDown (tried 3 times)")
		wantNoneOpen()
	}

	p.on("partNumber=2", 1, func(x *exchange) { x.answer(http.StatusNotFound, "NoSuchUpload") })
	refused(t, db.try("COPY t TO '@/out.csv'"), penstock.CodeIO, "404 NoSuchUpload")
	wantNoneOpen()

	ctx, cancel := context.WithCancel(t.Context())
	p.on("partNumber=2", 1, func(x *exchange) { cancel(); <-x.r.Context().Done(); hangUp(x) })
	_, err := db.Exec(ctx, "COPY t TO '"+s.url+"/out.csv'")
	refused(t, err, penstock.CodeCanceled, "")
	wantNoneOpen()

	p.on("partNumber=2|^POST .*uploadId", forever, func() func(*exchange) {
		var seen sync.Map
		return func(x *exchange) {
			if _, again := seen.LoadOrStore(x.line, true); !again {
				loseReply(x)
			}
		}
	}())
	db.run("COPY t TO '@/out.csv'; LOAD CSV '@/out.csv' INTO u MODE CREATE HEADER")
	equal(t, "rows", db.rows("SELECT count(*) FROM u"), []string{"600000"})
}

func TestFailedUploadStopsALoadEarly(t *testing.T) {
	p := newSite(t).proxied(1)
	p.put("in.csv", numbers(0, 2000))
	db := p.open().run("CREATE TABLE t (id BIGINT, name TEXT) PARTITION BY VALUE(id)")
	p.on(`^PUT .*parquet`, forever, denied)
	refused(t, db.try("LOAD CSV '@/in.csv' INTO t MODE APPEND"), penstock.CodeIO, "AccessDenied")
	equal(t, "it gave up", p.count(`^PUT .*parquet`) < 1000, true)
	db.want(allIDs)
}

func TestSourceThatChangesRefusesTheLoad(t *testing.T) {
	for _, format := range []string{"csv", "parquet"} {
		s := newSite(t)
		s.put("rows.csv", numbers(0, 20_000))
		other := s.openAt("").run("CREATE TABLE t (id BIGINT, name TEXT); LOAD CSV '@/rows.csv' INTO t MODE APPEND")
		p := s.proxied(0)
		db := p.open().run("CREATE TABLE t (id BIGINT, name TEXT); SET slice_bytes = '200KiB'")
		load := map[string]string{"csv": "LOAD CSV '@/in.csv' INTO t MODE APPEND HEADER", "parquet": "LOAD PARQUET '@/in.parquet' INTO t MODE APPEND"}[format]
		for read := int64(1); ; read++ {
			other.run("COPY t TO '@/in." + format + "'")
			var reads atomic.Int64
			p.on(`^GET .*/in\.`, forever, func(*exchange) {
				if reads.Add(1) == read {
					_ = other.try("COPY (SELECT * FROM t ORDER BY id DESC) TO '@/in." + format + "'")
				}
			})
			err := db.try(load)
			if reads.Load() < read {
				must(t, err)
				break
			}
			refused(t, err, penstock.CodeIO, "changed while it was read")
		}
		db.want("SELECT count(*) FROM t", "20000")
	}
}

// fake is a server that needs no installing.
func fake(t *testing.T, handle func(*exchange)) *s3.Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(&exchange{w: w, r: r}) }))
	t.Cleanup(server.Close)
	static := credentials.NewStaticCredentialsProvider("HUSHID", "HUSHKEY", "HUSHTOKEN")
	return &s3.Options{Config: &aws.Config{BaseEndpoint: &server.URL, Credentials: static, RetryMaxAttempts: 2}}
}

func TestFailuresAreBoundedAndHoldNoCredentials(t *testing.T) {
	stalled, unprovided := fake(t, func(x *exchange) { <-x.r.Context().Done() }), fake(t, denied)
	stalled.Timeout = 20 * time.Millisecond
	unprovided.Config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{}, fmt.Errorf("cannot parse HUSHKEY: %w", os.ErrInvalid)
	})
	for _, c := range []struct {
		url     string
		options *s3.Options
		text    string
	}{
		{"s3://bucket/db", fake(t, denied), "403 AccessDenied; check the credentials"},
		{"s3://bucket/db", fake(t, slowDown), "503 SlowDown (tried 2 times)"},
		{"s3://bucket/db", fake(t, hangUp), "(tried 2 times)"},
		{"s3://bucket/db", fake(t, func(x *exchange) { x.answer(http.StatusMovedPermanently, "PermanentRedirect") }), "AWS_REGION"},
		{"s3://bucket/db", stalled, "has not answered in 20ms (tried 2 times)"},
		{"s3://bucket/db", unprovided, "no credentials"},
		{"s3://HUSHID:HUSHKEY@bucket/db", fake(t, denied), "name of a bucket"},
		{"s3://", fake(t, denied), "name of a bucket"},
		{"https://HUSHID:HUSHKEY@127.0.0.1/db", fake(t, denied), "no store for https://"},
	} {
		_, err := penstock.Open(c.url, &penstock.Options{ObjectStore: s3.New(c.options)})
		refused(t, err, penstock.CodeIO, c.text)
		if e := err.(*penstock.Error); strings.Contains(fmt.Sprintf("%#v %+v", *e, e.Err), "HUSH") { //nolint:errorlint // as Open returns it
			t.Errorf("%#v has a credential", *e)
		}
	}
	_, err := penstock.Open("s3://bucket/db", nil)
	refused(t, err, penstock.CodeIO, "cluster/s3")
}

func TestCancelEndsAWaitForTheStore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	db, err := penstock.Open("", &penstock.Options{ObjectStore: s3.New(fake(t, func(x *exchange) { cancel(); <-x.r.Context().Done() }))})
	must(t, err)
	defer db.Close()
	_, err = db.Exec(ctx, "LOAD CSV 's3://bucket/a.csv' INTO t MODE CREATE")
	refused(t, err, penstock.CodeCanceled, "")
}

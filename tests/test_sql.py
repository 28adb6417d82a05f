"""The `sql` block, on SQLite and on PostgreSQL."""
import socket

import pytest

from flows import block, each_at_once, run_flow, set_var
from program import wait_until
from servers import HOST

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
TABLE = "CREATE TABLE t (id bigint PRIMARY KEY, name text)"


def sql(query, *args, **settings):
    return block("sql", connector="db", query=query, **({"args": args} if args else {}), **settings)


def runner(cronwright, dsn):
    def run(*blocks, arguments=(), **settings):
        connector = {"name": "db", "type": "database", "settings": {"dsn": dsn, **settings}}
        return run_flow(cronwright, *blocks, connectors=[connector], arguments=arguments)
    run.dsn = dsn
    return run


@pytest.fixture
def on_postgres(cronwright, postgres):
    return runner(cronwright, postgres.new_database())


@pytest.fixture(params=["sqlite", "postgres"])
def run(request, cronwright):
    if request.param == "postgres":
        return request.getfixturevalue("on_postgres")
    return runner(cronwright, "file:app.db")


def test_arguments_are_bound_and_never_parsed(run):
    result = run(sql(TABLE, exec=True),
                 sql("INSERT INTO t (name, id) VALUES ($2, $1)", "1.0", "\"'); DROP TABLE t; --\""),
                 sql("INSERT INTO t VALUES (?, ?), (?, '?') /* ? */", "2", '""', "9007199254740993",
                     exec=True, resultVar="inserted"),
                 sql("SELECT id, name FROM t WHERE id >= $1 OR id = $1 ORDER BY id", "0"))
    assert result.vars["inserted"] == {"rowsAffected": 2}
    assert result.body == [{"id": 1, "name": "'); DROP TABLE t; --"}, {"id": 2, "name": ""},
                           {"id": 9007199254740993, "name": "?"}]


def test_single_gives_the_first_row_or_null(run):
    result = run(sql("SELECT 1 AS n UNION SELECT 2 ORDER BY n", single=True, resultVar="first"),
                 sql("SELECT 1 WHERE 1 = 0", single=True))
    assert (result.vars["first"], result.body) == ({"n": 1}, None)


def test_a_large_batch_goes_in_whole_or_not_at_all(run):
    insert, count = "INSERT INTO t VALUES ($1, $2)", sql("SELECT count(*) AS n FROM t")
    rows = f'lists.range(30000).map(i, [i, "{"x" * 200}"])'
    run(sql(TABLE + "; CREATE INDEX names ON t (name)", exec=True)).body
    failure = run(sql(insert, batch=rows + ' + [[7, "again"], [-1, "new"]]')).failure
    assert "unique" in failure.lower() and "row 30001 of the batch" in failure
    assert "of the batch" not in run(sql("INSERT INTO missing VALUES ($1)", batch="[[1]]")).failure
    assert run(count).body == [{"n": 0}]
    assert run(sql(insert, batch="[]"), sql(insert, batch=rows)).body == {"rowsAffected": 30000}


@pytest.mark.parametrize("step, message", [
    (sql("SELECT * FROM missing"), "missing"),
    (sql("SELECT $1 || $2", '"a"'), "takes 2 arguments but was given 1"),
    (sql("SELECT 1 AS n, 2 AS n"), 'two columns are named "n"'),
    (sql("BEGIN", exec=True), "left a transaction open"),
    (sql("SELECT $1", batch="[[1], [1, 2]]"), "row 2 of the batch: batch must give a list of"),
    (sql(ENDLESS.format("i")), "raise maxResultBytes"),
])
def test_failures_name_their_cause(run, step, message):
    assert message in run(step, maxResultBytes="1MB").failure


def test_several_statements_need_exec(run):
    assert "exec: true" in run(sql("SELECT 1; SELECT 2")).load_error
    assert run(sql("SELECT ';' AS s; -- the end")).body == [{"s": ";"}]
    assert run(sql(TABLE + "; INSERT INTO t VALUES (1, 'a')", exec=True)).body == {
        "rowsAffected": None}


def test_foreign_keys_hold(run):
    run(sql(TABLE + "; CREATE TABLE child (id bigint REFERENCES t)", exec=True)).body
    orphan = sql("INSERT INTO child VALUES (1)", exec=True)
    assert "foreign key" in run(orphan).failure.lower()
    if run.dsn.startswith("file:"):
        assert run(orphan, foreignKeys=False).body == {"rowsAffected": 1}


@pytest.mark.parametrize("failing", [sql(ENDLESS.format("max(i)")) | {"timeout": "100ms"},
                                     sql("BEGIN; DELETE FROM t", exec=True)])
def test_a_database_in_memory_outlives_a_failure(cronwright, failing):
    result = runner(cronwright, ":memory:")(
        sql(TABLE + "; INSERT INTO t VALUES (1, 'a')", exec=True),
        block("handle-errors", process=[failing], error=[sql("SELECT id FROM t")]))
    assert result.body == [{"id": 1}]


def test_a_timeout_interrupts_and_the_next_statement_works(run):
    result = run(block("handle-errors", process=[sql(ENDLESS.format("max(i)")) | {"timeout": "1s"}],
                       error=[set_var("why", "vars.error.message")]), sql("SELECT 1 AS n"))
    assert "timed out" in result.vars["why"] and result.body == [{"n": 1}]


def test_runs_queue_for_the_pool(run):
    result = run(sql(TABLE, exec=True), each_at_once(40, sql("INSERT INTO t VALUES (abs(?), 'a') "
                                                             "ON CONFLICT DO NOTHING", "-3")),
                 sql("SELECT id FROM t"), maxOpenConns=2)
    assert result.body == [{"id": 3}]


def test_a_dry_run_opens_nothing(cronwright):
    result = runner(cronwright, "app.db")(sql("DELETE FROM t WHERE id = ?", "7"),
                                          arguments=["--dry-run"])
    assert "DELETE FROM t WHERE id = ? with [7]" in result.out and result.body == []
    assert not (cronwright.folder / "app.db").exists()


def test_postgres_types(on_postgres):
    result = on_postgres(sql("""
        SELECT $1::bool AS flag, $2::bytea AS bytes, $3::jsonb AS json, $3 ? 'a' AS has,
               12.50 AS price, 0.12345678901234567890 AS exact, 'NaN'::float8 AS nan,
               timestamptz '2027-03-15 08:00:00.5+01' AS at, $4::timestamptz AS given,
               date '2027-03-15' AS day, $5::int AS nothing
        """, "true", 'b"\\x00\\xff"', '{"a": [1]}', 'timestamp("2027-01-01T00:00:00Z")', "null",
                             single=True))
    assert result.body == {
        "flag": True, "bytes": "AP8=", "json": {"a": [1]}, "has": True, "price": 12.5,
        "exact": "0.12345678901234567890", "nan": "NaN", "at": "2027-03-15T07:00:00.5Z",
        "given": "2027-01-01T00:00:00Z", "day": "2027-03-15", "nothing": None}


def test_postgres_notices_stay_off_standard_error(on_postgres):
    result = on_postgres(sql("DROP TABLE IF EXISTS missing", exec=True))
    assert (result.status, result.err) == (0, "")


def test_a_statement_survives_a_changed_table(on_postgres):
    read = sql("SELECT * FROM t")
    result = on_postgres(sql(TABLE + "; INSERT INTO t VALUES (1)", exec=True), read,
                         sql("ALTER TABLE t DROP name"), read)
    assert result.body == [{"id": 1}]


def test_an_argument_takes_the_type_that_its_column_has_now(on_postgres):
    insert = sql("INSERT INTO t VALUES ($1) RETURNING at", 'timestamp("2027-01-02T08:30:00Z")')
    result = on_postgres(sql("CREATE TABLE t (at date)"), insert,
                         sql("ALTER TABLE t ALTER at TYPE timestamptz"), insert)
    assert result.body == [{"at": "2027-01-02T08:30:00Z"}]


def test_statements_do_not_pile_up_on_the_server(on_postgres):
    result = on_postgres(*[sql(f"SELECT {n}") for n in range(300)],
                         sql("SELECT count(*) AS n FROM pg_prepared_statements", single=True))
    assert result.body["n"] == 0


def test_a_stale_connection_is_replaced(on_postgres, postgres):
    pid = "SELECT pg_backend_pid() AS pid"
    end_it = block("shell", env={"PID": "string(body.pid)"}, command=(
        f'{postgres.bin}/psql {on_postgres.dsn} -c "SELECT pg_terminate_backend($PID, 60000)"'))
    result = on_postgres(sql(pid, single=True, resultVar="first"), sql(pid, single=True),
                         set_var("second", "body"), end_it, sql(pid, single=True))
    assert result.vars["first"] == result.vars["second"] != result.body


def test_a_timeout_also_ends_the_statement_on_the_server(on_postgres, postgres):
    assert "timed out" in on_postgres(sql("SELECT pg_sleep(600)") | {"timeout": "1s"}).failure
    wait_until(lambda: not postgres.query(
        on_postgres.dsn, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' "
                         "AND datname = current_database()"))


def test_a_server_that_never_answers(cronwright):
    with socket.create_server((HOST, 0)) as silent:
        run = runner(cronwright, f"postgres://me:hunter2@{HOST}:{silent.getsockname()[1]}/app")
        assert "no answer from" in run(sql("SELECT 1"), connectTimeout="300ms").failure
        assert "timed out" in run(sql("SELECT 1") | {"timeout": "1s"}, connectTimeout="1h").failure


@pytest.mark.parametrize("dsn", [f"postgres://me:hun%zzter@{HOST}/app",
                                 f"postgres://me:hun/ter@{HOST}/app", f"mysql://me:hun@{HOST}/app"])
def test_a_bad_address_does_not_show_its_password(cronwright, dsn):
    failure = runner(cronwright, dsn)(sql("SELECT 1")).failure
    assert "postgres://" in failure and "hun" not in failure


def test_a_host_that_is_down_gives_way_to_the_next_after_connect_timeout(cronwright, postgres):
    # With its queue full, a listener drops further attempts, as a machine that is off does.
    with socket.create_server((HOST, 0), backlog=0) as down:
        with socket.create_connection(down.getsockname()):
            hosts = f"@{HOST}:{down.getsockname()[1]},"
            run = runner(cronwright, postgres.url().replace("@", hosts) + "?connect_timeout=2")
            assert run(sql("SELECT 1 AS n"), connectTimeout="1h").body == [{"n": 1}]


def test_a_host_that_accepts_and_stays_silent_gives_way_too(cronwright, postgres):
    with socket.create_server((HOST, 0)) as frozen:
        url = postgres.url().replace("@", f"@{HOST}:{frozen.getsockname()[1]},")
        one = sql("SELECT 1 AS n")
        assert runner(cronwright, url)(one, connectTimeout="2s").body == [{"n": 1}]
        assert "does not exist" in runner(cronwright, url + "x")(one, connectTimeout="2s").failure

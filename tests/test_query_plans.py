"""PostgreSQL keeps a plan that it made for a small table, however fast the table then grows."""
import contextlib

from program import Cronwright, wait_until
from servers import Postgres

LOGS_PLANS = ("shared_preload_libraries=auto_explain", "auto_explain.log_min_duration=0")


def test_schedules_are_found_by_index_though_they_were_few_when_analysed(tmp_path):
    with Postgres(*LOGS_PLANS) as database, \
            contextlib.closing(Cronwright(tmp_path, database.new_database())) as program:
        program("deploy", program.write("flows: [{name: job, run: 'true'}]"))
        program("schedule", "add", "job", "first", "--cron", "@yearly")
        database.query(program.store, "ANALYZE")
        since = len(database.log.read_text())
        program("schedule", "add", "job", "now", "--at", "now")
        program("schedule", "list")
        program("status")
        for verb in ("show", "pause", "resume", "remove"):
            program("schedule", verb, "job", "first")
        assert "Seq Scan on schedules" not in database.log.read_text()[since:]

        program.serve()
        program.await_runs("job")
        plans = database.log.read_text()[since:].split("Query Text: ")
        for statement in ("AS busy_until", "UPDATE schedules SET through"):
            found = [plan for plan in plans if statement in plan]
            assert found and not any("Seq Scan on schedules" in plan for plan in found)


def test_records_are_written_by_index_though_they_were_few_when_analysed(tmp_path):
    with Postgres(*LOGS_PLANS) as database, \
            contextlib.closing(Cronwright(tmp_path, database.new_database())) as program:
        program.serve(program.write("flows: [{name: job, run: 'true'}]"))
        program("trigger", "job", "--wait")
        database.query(program.store, "ANALYZE")
        since = len(database.log.read_text())
        program("trigger", "job", "--wait")
        plans = database.log.read_text()[since:].split("Query Text: ")
        found = [plan for plan in plans if plan.startswith("UPDATE runs SET")]
        assert found and not any("Seq Scan on runs" in plan for plan in found)


def test_many_rows_are_changed_by_their_keys_though_they_were_few_when_analysed(tmp_path):
    with Postgres(*LOGS_PLANS) as database, \
            contextlib.closing(Cronwright(tmp_path, database.new_database())) as program:
        program("deploy", program.write("flows: [{name: job, workers: 50, process: [type: log]}]"))
        program("trigger", "job")
        database.query(program.store, "ANALYZE")
        for number in range(30):
            program("schedule", "add", "job", number, "--cron", "* * * * * *")
        program.serve()

        def plans_of(action):
            return [plan for plan in database.log.read_text().split("Query Text: ")
                    if plan.startswith(action) and "given.a1" in plan]
        for action in ("UPDATE schedules", "UPDATE runs"):
            wait_until(lambda: len(plans_of(action)) >= 2)
            for plan in plans_of(action)[:-1]:
                assert "Index Cond: (id = ANY" in plan
                assert "Nested Loop" not in plan

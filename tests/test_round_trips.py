"""How often a server waits for PostgreSQL, which is what a distant database makes slow."""
import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from api_client import listen, new_key
from program import Cronwright, wait_until
from proxy import TracingProxy

# A statement's first run may take one more, so each kind of work is judged by its least count.
ENOUGH = 5
FENCE, CLAIM = "SET accounted_through", "INSERT INTO runs"
END, TAKE = "UPDATE runs SET status", "UPDATE runs SET kind"
# The statements that tell each kind of commit, and its round trips.
COMMITS = {"claims": ({FENCE, CLAIM}, 4), "ends on the leader": ({FENCE, END}, 3),
           "ends on another replica": ({END}, 2), "taking offers": ({TAKE}, 2)}


@pytest.fixture(scope="module")
def connections(tmp_path_factory, postgres):
    """The round trips of two replicas that share the ticks of one project."""
    url = postgres.new_database()
    program = Cronwright(tmp_path_factory.mktemp("trips"), url)
    with contextlib.closing(TracingProxy(postgres.port)) as proxy, contextlib.closing(program):
        program("deploy", program.write("flows:\n" + "".join(
            f"  - {{name: f{number}, schedule: '* * * * * *', process: [type: log]}}\n"
            for number in range(6))))
        for _ in range(2):
            program.serve("--store", proxy.url(url))
        wait_until(lambda: all(len(counts_of(proxy.connections, marks)) >= ENOUGH
                               for marks, _ in COMMITS.values()), timeout=120, interval=0.5)
        yield proxy.connections


def has(trip, mark):
    return any(mark in statement for statement in trip)


def transactions_of(trips):
    open_one = None
    for trip in trips:
        if has(trip, "BEGIN"):
            open_one = []
        if open_one is not None:
            open_one.append(trip)
            if "COMMIT" in trip:
                yield open_one
                open_one = None


def counts_of(connections, marks):
    def marks_of(transaction):
        return {mark for mark in (FENCE, CLAIM, END, TAKE)
                if any(has(trip, mark) for trip in transaction)}
    return [len(transaction) for trips in connections for transaction in transactions_of(trips)
            if marks_of(transaction) == marks]


@pytest.mark.parametrize("kind", COMMITS)
def test_a_commit_waits_only_for_the_results_that_it_needs(connections, kind):
    marks, trips = COMMITS[kind]
    assert min(counts_of(connections, marks)) == trips


def test_a_wake_reads_replicas_projects_and_offers_at_once(connections):
    engines = [trips for trips in connections if any(has(trip, "LISTEN") for trip in trips)]
    rounds = [trip for trips in engines for trip in trips if has(trip, "FROM stops s CROSS")]
    assert len(rounds) >= ENOUGH
    for trip in rounds:
        assert has(trip, "replicas.labels") and has(trip, "LEFT JOIN project_problems")
        assert has(trip, "offered_to FROM runs")


def test_a_heartbeat_takes_one_round_trip(connections):
    """It takes more only if it finds that the clock has to be read again."""
    def is_beat(trip):
        return has(trip, "FROM stops s CROSS") and has(trip, "run_count = ")
    wait_until(lambda: any(is_beat(first) and is_beat(second) for trips in connections
                           for first, second in itertools.pairwise(trips)))


def test_a_put_checks_its_key_and_flow_in_one_round_trip_and_commits_in_two(tmp_path, postgres):
    url = postgres.new_database()
    program = Cronwright(tmp_path, url)
    with contextlib.closing(TracingProxy(postgres.port)) as proxy, contextlib.closing(program):
        flows = "service: {name: app}\nflows: [{name: work, run: ls, inputs: {%s: {type: int}}}]"
        program("deploy", program.write(flows % "old"))
        api = listen(program, "--store", proxy.url(url))
        api = api.with_key(new_key(program, "app", "operator", "app"))

        def put(name, status=200, **variables):
            api("PUT", f"/flows/app/work/schedules/{name}",
                {"schedule": "@yearly", "vars": variables}, status)
        for number in range(ENOUGH):
            put(number, old=1)
        trips = next(one for one in proxy.connections
                     if any(has(trip, "INSERT INTO schedules") for trip in one))
        checks, begins, commits = trips[-3:]
        assert has(checks, "FROM api_keys") and has(checks, "FROM schedule_defaults")
        assert has(begins, "BEGIN") and has(commits, "COMMIT")

        # None of what it checks is older than the request.
        program("deploy", program.write(flows % "new"))
        put("refused", 400, old=1)
        put("taken", new=1)
        program("user", "remove", "app")
        put("refused", 401, new=1)


def test_puts_to_many_flows_hold_their_lock_for_two_round_trips(tmp_path, postgres):
    url = postgres.new_database()
    program = Cronwright(tmp_path, url)
    with contextlib.closing(TracingProxy(postgres.port, round_trip=0.01)) as proxy, \
            contextlib.closing(program):
        program("deploy", program.write("flows:\n" + "".join(
            f"  - {{name: f{number}, run: ls}}\n" for number in range(10))))
        api = listen(program, "--store", proxy.url(url))

        def put(number):
            api("PUT", f"/flows/jobs/f{number % 10}/schedules/{number}", {"schedule": "@yearly"})
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(put, range(100)))
        shared = [len(one) for trips in proxy.connections for one in transactions_of(trips)
                  if sum("SELECT deployed, active" in text for trip in one for text in trip) > 2]
        assert min(shared) == 2

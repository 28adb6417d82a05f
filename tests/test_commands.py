"""The commands that need no server."""
import json
import re

import pytest

from program import ROOT, seconds

CASES = [json.loads(line)
         for line in (ROOT / "tests/data/schedules.jsonl").read_text().splitlines()]


def test_next_gives_the_right_ticks_in_every_case(cronwright):
    for case in CASES:
        options = [word for key in ("timezone", "dialect", "after") if key in case
                   for word in (f"--{key}", case[key])]
        env = {"TZ": case["hostTZ"]} if "hostTZ" in case else {}
        if case["expect"] == "error":
            cronwright("next", case["expr"], *options, status=2, env=env)
        else:
            answer = cronwright.json("next", case["expr"], *options, "-n", len(case["expect"]),
                                     env=env)
            assert answer["ticks"] == case["expect"], case


def test_next_marks_a_clock_change_and_points_at_a_mistake(cronwright):
    lines = cronwright("next", "30 2 * * *", "--timezone", "Europe/Berlin", "--after",
                       "2027-03-27", "-n", 2).stdout.splitlines()
    assert lines[2].split() == ["Sat", "2027-03-27", "02:30:00", "CET", "2027-03-27T01:30:00Z"]
    assert "03:00:00 CEST  2027-03-28T01:00:00Z  02:30 does not exist" in lines[3]
    errors = cronwright("next", "0 */90 * * * *", status=2).stderr
    assert re.search(r"\n  0 \*/90 \* \* \* \*\n    +\^~+\n  hint: .*@every", errors), errors


@pytest.mark.parametrize("arguments, output", [
    (["body.n + 1", "--body", '{"n": 41}'], "42"),
    (["-(1 + 2)"], "-3"),
    (["--1", "--json"], "1"),
    (["unknown || true"], "true"),
    (['{"at": timestamp(0), "who": vars.who}', "--var", "who=a=b"],
     '{"at":"1970-01-01T00:00:00Z","who":"a=b"}')])
def test_eval(cronwright, arguments, output):
    assert cronwright("eval", *arguments).stdout == output + "\n"


def test_eval_tells_a_mistake_from_a_failure(cronwright):
    assert 'did you mean "body"?' in cronwright("eval", "bodi.n", status=2).stderr
    assert "no such key: n" in cronwright("eval", "body.n", "--body", "{}", status=1).stderr


def test_check_says_when_each_flow_fires(cronwright):
    cronwright.fake_clock("2027-03-13T12:00:00Z")
    path = cronwright.write("""
        flows: [{name: digest, schedule: "0 9 * * MON-FRI", timezone: Europe/Berlin, run: x}]
    """)
    result = cronwright("check", path)
    assert (result.stdout, result.stderr) == ("""jobs/digest
  At 09:00, Monday to Friday, Europe/Berlin
    next: 2027-03-15 09:00 CET; catch-up: up to 60 ticks of the last 1h
""", "")
    cronwright.write("flows: [{name: a, schedul: '@daily', run: x}]")
    assert cronwright.json("check", path, status=2)["diagnostics"][0]["column"] == 19


def test_run_renders_a_payloads_template_for_its_tick(cronwright):
    cronwright.write("Digest for {{ string(now) }}, after {{ event.previousFireAt }}",
                     "digest.tmpl")
    output = cronwright.run("""
        resources: {templates: [{resource: digest.tmpl, as: digest}]}
        flows:
          - name: digest
            schedule: "@every 24h"
            correlationID: daily
            payload: '{"text": templateResource("digest")}'
            process: [{type: log, message: 'correlationID + ": " + body.text'}]
    """, "--at", "2027-03-15T00:00:00Z").stdout
    assert "daily: Digest for 2027-03-15T00:00:00Z, after 2027-03-14T00:00:00Z" in output


def test_a_costly_expression_delays_no_other_flow(cronwright):
    cronwright.serve(cronwright.write("""
        flows:
          - {name: probe, schedule: "* * * * * *", process: [type: log]}
          - name: costly
            process:
              - type: set-payload
                value: cel.bind(n, lists.range(30000), n.all(a, n.all(b, a + b >= 0)))
    """))
    costly = cronwright.json("trigger", "costly", "--wait", status=1)
    assert any(seconds(costly["startedAt"]) < seconds(record["startedAt"])
               and seconds(record["finishedAt"]) < seconds(costly["finishedAt"])
               for record in cronwright.await_runs("probe"))


def test_a_command_that_only_reads_makes_no_store_and_names_it(cronwright):
    for command in (["status"], ["runs"], ["logs", "a"], ["why", "a", "--at", "1h"], ["state"]):
        errors = cronwright(*command, status=1, env={"CRONWRIGHT_STORE": ""}).stderr
        assert f"{cronwright.folder}/xdg-state/cronwright/state.db" in errors
    assert list(cronwright.folder.iterdir()) == []


def test_no_library_is_loaded_from_the_working_directory(cronwright):
    cronwright.write("not a library", "libstdc++.so.6")
    assert cronwright("eval", "1 + 1").stdout == "2\n"


def test_every_command_has_help_with_examples(cronwright):
    def check(*command):
        text = cronwright(*command, "--help").stdout
        assert f"Examples:\n  cronwright {' '.join(command[:1])}" in text
        listing = text.partition("Commands:\n")[2].partition("\n\n")[0]
        assert max(map(len, text.partition("Examples:")[0].splitlines())) <= 80, command
        return 1 + sum(check(*command, name) for name in re.findall(r"^  (\S+)", listing, re.M))
    assert check() > 40


def test_a_crontab_can_be_piped_in(cronwright):
    assert "0 3 * * *" in cronwright("import", "crontab", input="0 3 * * * ./backup\n").stdout


def test_help_comes_however_it_is_asked_for(cronwright):
    text = cronwright("secret", "--help").stdout
    assert "Usage: cronwright secret COMMAND" in text
    assert cronwright("help", "secret").stdout == cronwright("secret", status=2).stderr == text
    assert "A TIME is" in cronwright("why", "-h").stdout
    assert 'next "30 2 * * *"' in cronwright("next", *"0 9 * * 1".split(), status=2).stderr

"""Times commands on the store and through a server on loopback, with and without TLS.

Exits with 1 if one takes over 10 ms longer by plain HTTP, which is what loopback calls for. With
TLS, each command also pays for starting OpenSSL and for a handshake.
"""
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import BINARY, cronwright, free_port, report, running
from stores import hourly_flows

COMMANDS = ["status", "runs", "logs f1", "why f1", "next --flow f1", "trigger f2", "pause f3",
            "state set cursor 1", "deploy jobs.yaml --dry-run --replace"]
ROUNDS = 21
MOST_EXTRA_MS = 10


def took_ms(command: str, variables: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([BINARY, *command.split()], env=os.environ | variables, check=True,
                   capture_output=True)
    return (time.perf_counter() - start) * 1000


def compare(scheme: str, key: str) -> float:
    """Returns the most that a command takes longer."""
    address = f"127.0.0.1:{free_port()}"
    remote = {"CRONWRIGHT_SERVER": f"{scheme}://{address}", "CRONWRIGHT_TOKEN": key,
              "CRONWRIGHT_SERVER_CA": "cert.pem"}
    tls = ["--tls-cert", "cert.pem", "--tls-key", "key.pem"] if scheme == "https" else []
    extra: dict[str, float] = {}
    with running(BINARY, "serve", "--listen", address, *tls):
        cronwright("trigger", "f1")
        time.sleep(1)
        for command in COMMANDS:
            rounds = [(took_ms(command, {}), took_ms(command, remote)) for _ in range(ROUNDS)]
            local_ms, remote_ms = (statistics.median(way) for way in zip(*rounds))
            extra[command] = round(remote_ms - local_ms, 1)
    report(f"ms longer through {scheme}", **extra)
    return max(extra.values())


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["CRONWRIGHT_STORE"] = f"{folder}/state.db"
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                       "-subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -keyout key.pem "
                       "-out cert.pem".split(), check=True, capture_output=True)
        Path("jobs.yaml").write_text(hourly_flows(100))
        cronwright("deploy", "jobs.yaml")
        cronwright("user", "add", "ci", "--role", "admin")
        key = cronwright("key", "create", "ci").strip()
        extra = {scheme: compare(scheme, key) for scheme in ("http", "https")}
        return int(extra["http"] > MOST_EXTRA_MS)


if __name__ == "__main__":
    sys.exit(main())

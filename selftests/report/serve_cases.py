# SPDX-License-Identifier: GPL-2.0
"""serve, scraped by this test and by a Prometheus that it starts on loopback."""

import json
import pathlib
import re
import socket
import subprocess

from harness import PATIENCE, TOOL, TOP, eventually
from live import LiveCase
from results import HERE, HOSTILE

PROMETHEUS = HERE / "prometheus"


def fetch(port, path, method="GET"):
    """The status and the body."""
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as server:
        server.sendall(f"{method} {path} HTTP/1.0\r\n\r\n".encode())
        head, _, body = server.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), body.decode()


class Serve(LiveCase):
    def start_server(self, *args):
        self.server = self.spawn(TOOL, "serve", "--listen", "0", *args, stderr=subprocess.PIPE)
        said = self.server.stderr.readline()
        self.assertRegex(said, r"serving http://127\.0\.0\.1:\d+/metrics")
        self.port = int(re.search(r":(\d+)/", said)[1])

    def scrape(self):
        status, text = fetch(self.port, "/metrics")
        self.assertEqual(status, 200)
        return text

    def value(self, text, family, labels=""):
        series = f'pmcnode_{family}{{program="subject",pid="{self.pid}"{labels}}}'
        found = re.search(rf"^{series} (\d+)$", text, re.M)
        return found and int(found[1])

    def test_serve_counts_on_through_clear_restart_and_ended_threads(self):
        self.start_subject("n")
        self.start_server()
        before = {}

        def step(packets, measuring=1):
            text = self.scrape()
            now = dict(re.findall(r"^(\w+_total{.*}) (\d+)$", text, re.M))
            for series, count in before.items():
                self.assertGreaterEqual(int(now[series]), int(count), series)
            before.update(now)
            self.assertEqual(self.value(text, "packets_total", ',node="n"'), packets)
            self.assertEqual(self.value(text, "measuring"), measuring)
            return text

        step(None, measuring=0)
        self.act("start", "-e", "instructions")
        self.tell("call 0 10 8")
        step(80)
        self.tell("call 0 1 8")
        self.act("clear")
        self.tell("thread 0 2 6")
        step(100)
        self.tell("thread 0 1 5")
        self.act("stop")
        step(105, measuring=0)
        self.act("start", "-e", "branches")
        self.tell("call 0 1 2", "call 0 3 0")
        text = step(107)
        self.assertEqual(self.value(text, "empty_calls_total", ',node="n"'), 3)
        self.assertIn('event="instructions"', text)

        self.end_subject()
        eventually(self.scrape, lambda text: f'pid="{self.pid}"' not in text)
        self.assertEqual(self.end(self.server), 0)

    def test_serve_refuses_other_requests_and_a_port_in_use(self):
        self.start_server()
        self.assertEqual(fetch(self.port, "/../etc/passwd")[0], 404)
        self.assertEqual(fetch(self.port, "/metrics", "POST")[0], 405)
        with socket.create_connection(("127.0.0.1", self.port)) as dawdler:
            dawdler.sendall(b"GET /met")
            self.assertIn("pmcnode_tsc_hertz", self.scrape())
        self.assertRegex(self.refused("serve", "--listen", str(self.port), status=1),
                         "in use.*--listen")

    def test_serve_drops_clients_that_trickle_and_answers_the_rest(self):
        def connect():
            client = self.enterContext(socket.create_connection(("127.0.0.1", self.port)))
            client.sendall(b"GET /metrics HTTP/1.0\r\nX: ")
            return client

        def still_open(client):
            try:
                return client.send(b"x")
            except ConnectionError:
                return False

        self.start_server()
        # They take every connection, and are never idle. The last one is alone.
        slow = [connect() for _ in range(16)]
        scraper = connect()
        scraper.sendall(b"y\r\n\r\n")
        slow.append(connect())
        eventually(lambda: [client for client in slow if still_open(client)],
                   lambda left: not left)
        self.assertIn(b"pmcnode_tsc_hertz", scraper.makefile("rb").read())

    def test_serve_keeps_nothing_of_earlier_scrapes_and_measurements(self):
        self.start_subject()
        self.start_server()

        def restart(times):
            """The server's resident kilobytes."""
            for _ in range(times):
                self.act("start", "-e", "instructions")
                self.tell("wide 1 2000 1")
                self.assertIn('node="wide-1999"', self.scrape())
                self.act("stop")
            process = pathlib.Path(f"/proc/{self.server.pid}")
            return int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1])

        # A snapshot and an answer take 1 MB each, so a leak of either would be 8 MB.
        before = restart(3)
        self.assertLess(restart(8) - before, 4000)

    def test_serve_bounds_a_scrape_of_64_threads_of_1000_nodes(self):
        self.start_subject()
        self.act("start", "-e", "instructions")
        self.tell("wide 64 1000 1")
        self.start_server("--max-size", "2")
        text = self.scrape()
        self.assertLess(len(text), 2 << 20)
        self.assertIn("\npmcnode_series_left_out 0\n", text)
        self.assertEqual(re.findall(r"^pmcnode_packets_total.* (\d+)$", text, re.M), 1000 * ["64"])

        self.start_server("--max-size", "1", "--by-thread")
        text = self.scrape()
        self.assertTrue(1 << 19 < len(text) < 1 << 20, len(text))
        self.assertRegex(text, r"\npmcnode_series_left_out [1-9]")

    def start_prometheus(self):
        self.save("prometheus.yml", json.dumps({"scrape_configs": [{
            "job_name": "pmcnode", "scrape_interval": "1s",
            "static_configs": [{"targets": [f"127.0.0.1:{self.port}"]}]}]}))
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        log = self.dir / "log"
        with open(log, "w", encoding="utf-8") as out:
            self.spawn(PROMETHEUS / "prometheus", "--config.file=prometheus.yml",
                       "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}",
                       stderr=out)
        eventually(log.read_text, lambda text: "Server is ready" in text)
        return port

    def query(self, port, expression):
        """From each node to its value."""
        encoded = "".join(f"%{byte:02x}" for byte in expression.encode())
        status, body = fetch(port, "/api/v1/query?query=" + encoded)
        self.assertEqual(status, 200, f"{expression}: {body}")
        return {each["metric"].get("node"): float(each["value"][1])
                for each in json.loads(body)["data"]["result"]}

    def test_serve_satisfies_promtool_and_prometheus_answers_per_packet(self):
        self.start_subject(*HOSTILE)
        self.act("start", "-b", "inst-and-clock")
        calls = [f"call {index} 5 32" for index in range(len(HOSTILE))]
        self.tell(*calls, "call 0 1 0")
        self.start_server("--by-thread")
        self.assertIn('thread="main"', self.scrape())
        check = subprocess.run([PROMETHEUS / "promtool", "check", "metrics"], input=self.scrape(),
                               capture_output=True, encoding="utf-8", check=False)
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, ""))

        port = self.start_prometheus()
        manual = (TOP / "Documentation/serve.md").read_text()
        per_packet, *others = re.findall(r"```promql\n(.*?)```", manual, re.S)
        self.assertTrue(others)

        def ask():
            self.tell(*calls)
            return self.query(port, per_packet.replace("cpu-cycles", "instructions"))

        answer = eventually(ask, lambda nodes: len(nodes) == len(HOSTILE) and
                            all(value > 0 for value in nodes.values()))
        self.assertCountEqual(answer, HOSTILE.values())
        for instructions in answer.values():
            self.assertAlmostEqual(instructions, 100, delta=1)
        for expression in others:
            self.assertTrue(self.query(port, expression.replace("> 0", ">= 0")), expression)

"""How to start and ask each product in the server benchmark. All stay on loopback, with telemetry off."""

import itertools
import os
import socket
import sys
import time
from datetime import UTC, datetime


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Runreel:
    """It keeps answers until its next write. Unless `again`, each query has a filter that makes it new."""

    name, health, headers = "Runreel", "/healthz", {}
    _moments = itertools.count()

    def __init__(self, again=False):
        self.again = again

    def ask(self, http, path, **query):
        if not self.again:
            query["since"] = datetime.fromtimestamp(next(self._moments), UTC).isoformat()
        return http.get(f"/api/v1/{path}", params=query).json()

    def command(self, folder, port):
        command = [sys.executable, "-m", "runreel", "serve", "--data", folder / "data", "--port", port]
        return command, {"RUNREEL_HOME": folder / "home", "RUNREEL_CONFIG": os.devnull}

    def count(self, http):
        return http.get("/api/v1/metrics").json()["spans"] // 5

    def list(self, http):
        return self.ask(http, "runs", limit=50)["runs"]

    def search(self, http, word):
        return self.ask(http, "runs", q=word, limit=50)["runs"]

    def one(self, http, trace_id):
        return http.get(f"/api/v1/runs/{trace_id}").json()["steps"]

    def percentiles(self, http):
        return self.ask(http, "metrics")["latency_ms"]["p95"]


class MLflow:
    name, health, headers = "MLflow", "/health", {"x-mlflow-experiment-id": "0"}
    api = "/ajax-api/3.0/mlflow/traces"

    def __init__(self, environment):
        self.program = environment / "bin" / "mlflow"

    def command(self, folder, port):
        command = [self.program, "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
        return [*command, "--backend-store-uri", f"sqlite:///{folder}/data/mlflow.db"], {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }

    def metric(self, http, name, aggregations):
        query = {
            "experiment_ids": ["0"],
            "view_type": "TRACES",
            "metric_name": name,
            "aggregations": aggregations,
        }
        points = http.post(f"{self.api}/metrics", json=query).json().get("data_points")
        return points[0]["values"] if points else {}

    def count(self, http):
        return self.metric(http, "trace_count", [{"aggregation_type": "COUNT"}]).get("COUNT", 0)

    def list(self, http, **more):
        locations = [{"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}]
        return http.post(
            f"{self.api}/search", json={"locations": locations, "max_results": 50, **more}
        ).json()["traces"]

    def search(self, http, word):
        return self.list(http, filter=f"trace.text ILIKE '%{word}%'")

    def one(self, http, trace_id):
        return http.get(f"{self.api}/get", params={"trace_id": f"tr-{trace_id}"}).json()["trace"]["spans"]

    def percentiles(self, http):
        levels = [{"aggregation_type": "PERCENTILE", "percentile_value": level} for level in (50, 95, 99)]
        return self.metric(http, "latency", levels)


class Phoenix:
    """It binds gRPC to every address, so it is started only where loopback is the one interface."""

    name, health, headers = "Phoenix", "/healthz", {}

    def __init__(self, environment):
        self.program = environment / "bin" / "phoenix"

    def command(self, folder, port):
        if not is_isolated():
            raise RuntimeError("Phoenix needs a network namespace of its own.")
        return [self.program, "serve"], {
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_PORT": port,
            "PHOENIX_GRPC_PORT": free_port(),
            "PHOENIX_WORKING_DIR": folder / "data",
            "PHOENIX_TELEMETRY_ENABLED": "false",
            "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        }

    def ask(self, http, fields):
        query = f"{{ projects {{ edges {{ node {{ {fields} }} }} }} }}"
        reply = http.post("/graphql", json={"query": query}).json()
        if reply.get("errors"):
            raise RuntimeError(reply["errors"])
        return reply["data"]["projects"]["edges"][0]["node"]

    def count(self, http):
        time.sleep(0.5)  # counting takes time from its inserts
        return self.ask(http, "recordCount")["recordCount"] // 5

    def list(self, http, condition="parent_id is None"):
        row = "name startTime latencyMs input { truncatedValue } output { truncatedValue }"
        spans = f'spans(first: 50, sort: {{col: startTime, dir: desc}}, filterCondition: "{condition}")'
        return self.ask(http, f"{spans} {{ edges {{ node {{ {row} }} }} }}")["spans"]["edges"]

    def search(self, http, word):
        return self.list(http, f"'{word}' in input.value or '{word}' in output.value")

    def one(self, http, trace_id):
        spans = "spans(first: 50) { edges { node { name attributes } } }"
        return self.ask(http, f'trace(traceId: "{trace_id}") {{ {spans} }}')["trace"]["spans"]["edges"]

    def percentiles(self, http):
        return self.ask(http, " ".join(f"p{n}: latencyMsQuantile(probability: 0.{n})" for n in (50, 95, 99)))


def is_isolated():
    return [name for _, name in socket.if_nameindex()] == ["lo"]

"""A loopback stand-in for IBM's service, which the real client can talk to.

It validates the ISA and the job limits, runs circuits on Aer, keeps an allowance, and injects faults.
"""

import functools
import json
import math
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import jwt
import numpy as np
from ibm_quantum_schemas.executor.version_2_0 import models
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.fake_provider.executor.broadcast_sample import broadcast_sample
from qiskit_ibm_runtime.quantum_program.converters.converters_2_0 import (
    CompressedTensorModel,
    quantum_program_from_2_0,
)

from qcircuits.running.aer import sample
from qcircuits.running.device_model import components, device_model, noise_model
from qcircuits.running.requests import Task

TOKEN = "secret-key-of-the-loopback-account"
FREE, PAID = (f"crn:v1:bluemix:public:quantum-computing:us-east:a/test:{name}::" for name in ("free", "paid"))
PLANS = {FREE: ("my-open", "Open", "free"), PAID: ("my-paid", "Pay-As-You-Go", "paygo")}
MAX_EXECUTIONS = 10_000_000

COMPLETED = {"status": "Completed"}
QUEUED = {"status": "Queued"}
CANCELLED = {"status": "Cancelled"}
FAILED = {"status": "Failed", "reason": "The control system stopped", "reason_code": 1517}
TOO_LONG = {"status": "Cancelled", "reason": "Ran too long", "reason_code": 1305}
HANG_UP = "hang up"


def model_of(device):
    return device_model(device.replace("ibm_", "fake_"))


@functools.cache
def device_file(device, kind):
    model = model_of(device)
    return Path(model.dirname, getattr(model, f"{kind}_filename")).read_text(encoding="utf-8")


@functools.cache
def device_noise(device, qubits):
    return noise_model(model_of(device).target, qubits)


@dataclass
class Job:
    id: str
    request: dict
    instance: str
    state: dict
    results: str | None = None

    @functools.cached_property
    def program(self):
        return quantum_program_from_2_0(models.ParamsModel.model_validate(self.request["params"]))[0]

    @property
    def executions(self):
        return self.program.shots * sum(math.prod(item.shape) for item in self.program.items)

    def violation(self):
        target = model_of(self.request["backend"]).target
        for item in self.program.items:
            for gate in item.circuit.data:
                qubits = tuple(item.circuit.find_bit(qubit).index for qubit in gate.qubits)
                if gate.name != "barrier" and qubits not in target.get(gate.name, ()):
                    return f"{gate.name} on {qubits} is not in the ISA"
        return "Too many executions" if self.executions > MAX_EXECUTIONS else None


@dataclass
class IBMServer:
    devices: dict = field(default_factory=lambda: {"ibm_guadalupe": 1, "ibm_kingston": 9})
    """The length of each device's queue."""
    offline: set = field(default_factory=set)
    instances: list = field(default_factory=lambda: [PAID, FREE])
    allowance: float = 600
    noisy: bool = False
    slowdown: float = 1.0
    """How many times the usual QPU time a job takes."""
    endings: list = field(default_factory=list)
    """The states of the next jobs. Later ones complete."""
    answers: list = field(default_factory=list)
    """What the next accepted submissions get instead of a job id: an HTTP status, or `HANG_UP`."""
    before: object = None
    """Called with each request's method and path. What it returns replaces the answer."""
    jobs: list = field(default_factory=list)

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.ibm = self
        self._lock = threading.Lock()
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def environment(self, home):
        """Every setting that would otherwise point the client at IBM, or at the user's own account."""
        url, empty = f"http://127.0.0.1:{self._http.server_port}", Path(home, "ibm-credentials.env")
        empty.touch()
        return {
            "IAM_URL": url,
            "GLOBAL_SEARCH_URL": url,
            "GLOBAL_CATALOG_URL": url,
            "QISKIT_IBM_URL": f"{url}/experimental",
            "QISKIT_IBM_TOKEN": TOKEN,
            "QISKIT_IBM_INSTANCE": FREE,
            "IBM_CREDENTIALS_FILE": str(empty),
            "HOME": str(home),
            "USERPROFILE": str(home),
            "no_proxy": "*",
        }

    def seconds(self, job):
        ran = job.state in (COMPLETED, TOO_LONG)
        return min(self.slowdown * (2 + 0.00035 * job.executions), job.request["cost"]) if ran else 0

    def answer(self, method, path, query, body, instance):
        if self.before and (replacement := self.before(method, path)):
            return replacement
        with self._lock:
            for pattern, route in self._routes().items():
                if match := re.fullmatch(pattern, f"{method} {path}"):
                    return route(*match.groups(), query=query, body=body, instance=instance)
        return 404, {}

    def _routes(self):
        return {
            "POST /identity/token": self._token,
            "POST /v3/resources/search": self._instances,
            r"GET /plan-(\d)": self._plan,
            "GET /instances/usage": self._usage,
            "GET /backends": self._devices,
            r"GET /backends/(\w+)/(configuration|properties|status)": self._device,
            "POST /jobs": self._submit,
            "GET /jobs": self._search,
            r"(?:GET|POST) /jobs/([\w-]+)/?(results|metrics|cancel)?": self._job,
        }

    def _token(self, body, **_):
        key = parse_qs(body.decode())["apikey"][0]
        if key != TOKEN:
            return 400, {"errorCode": "BXNIM0415E", "errorMessage": f"The API key {key} was not found."}
        now = int(time.time())
        return 200, {"access_token": jwt.encode({"iat": now, "exp": now + 3600}, "x" * 32)}

    def _instances(self, **_):
        common = {"tags": [], "doc": {"extensions": {"allocation": 1}}}
        return 200, {
            "items": [
                {"crn": crn, "name": PLANS[crn][0], "service_plan_unique_id": f"plan-{index}", **common}
                for index, crn in enumerate(self.instances)
            ]
        }

    def _plan(self, index, **_):
        _, name, pricing = PLANS[self.instances[int(index)]]
        return 200, {
            "overview_ui": {"en": {"display_name": name}},
            "metadata": {"pricing": {"type": pricing}},
        }

    def _usage(self, instance, **_):
        if instance == PAID:
            return 200, {}
        used = 600 - self.allowance + sum(map(self.seconds, self.jobs))
        return 200, {
            "usage_limit_seconds": 600,
            "usage_consumed_seconds": used,
            "usage_limit_reached": used >= 600,
        }

    def _devices(self, **_):
        return 200, {
            "devices": [
                {
                    "name": name,
                    "status": {"name": "offline" if name in self.offline else "online"},
                    "queue_length": queue,
                }
                for name, queue in self.devices.items()
            ]
        }

    def _device(self, name, part, **_):
        if part == "status":
            online = name not in self.offline
            status = "active" if online else "maintenance"
            return 200, {"state": online, "status": status, "length_queue": self.devices[name]}
        if part == "properties":
            return 200, device_file(name, "props")
        return 200, {**json.loads(device_file(name, "conf")), "backend_name": name}

    def _submit(self, body, instance, **_):
        state = self.endings.pop(0) if self.endings else COMPLETED
        job = Job(f"job-{len(self.jobs)}", json.loads(body), instance, state)
        job.request.setdefault("cost", math.inf)
        if reason := job.violation():
            job.state = {**FAILED, "reason": reason}
        elif state == COMPLETED and self.seconds(job) == job.request["cost"]:
            job.state = TOO_LONG
        self.jobs.append(job)
        if self.answers:
            return self.answers.pop(0), {}
        return 200, {"id": job.id, "backend": job.request["backend"]}

    def _search(self, query, instance, **_):
        tags = set(query.get("tags", []))
        found = [job for job in self.jobs if job.instance == instance and tags <= set(job.request["tags"])]
        return 200, {"jobs": [self._view(job) for job in reversed(found)], "count": len(found)}

    def _job(self, name, part, **_):
        job = next((job for job in self.jobs if job.id == name), None)
        if job is None:
            return 404, {}
        if part == "cancel":
            if job.state != QUEUED:
                return 409, {}
            job.state = CANCELLED
        if part == "metrics":
            return 200, {"usage": {"status": "complete", "qpu_charge_time_seconds": self.seconds(job)}}
        if part == "results":
            if job.state == COMPLETED and job.results is None:
                job.results = self._run(job)
            return 200, job.results or ""
        return 200, self._view(job)

    def _view(self, job):
        return {
            "id": job.id,
            "backend": job.request["backend"],
            "program": {"id": job.request["program_id"]},
            "tags": job.request.get("tags"),
            "state": job.state,
        }

    def _run(self, job):
        """The n-th result that a server makes has the seed n, so equal runs on two servers agree."""
        rng = np.random.default_rng(sum(other.results is not None for other in self.jobs))
        data = []
        for item in job.program.items:
            if hasattr(item, "samplex"):
                item.samplex.finalize()
                fields = broadcast_sample(item.samplex, item.samplex_arguments, item.shape, rng)
                values = fields.pop("parameter_values")
            else:
                fields, values = {}, item.circuit_arguments
            [register] = item.circuit.cregs
            bits = self._measure(job, item.circuit, values.reshape(math.prod(item.shape), -1), rng)
            fields[register.name] = bits.reshape(*item.shape, *bits.shape[1:])
            tensors = {name: CompressedTensorModel.from_numpy(array) for name, array in fields.items()}
            data.append({"results": tensors, "metadata": {}})
        sent = job.request["params"]["quantum_program"]
        return models.QuantumProgramResultModel(
            data=data,
            metadata={"chunk_timing": []},
            passthrough_data=sent["passthrough_data"],
            semantic_role=sent["semantic_role"],
        ).model_dump_json()

    def _measure(self, job, circuit, values, rng):
        columns = {parameter.name: values[:, index] for index, parameter in enumerate(circuit.parameters)}
        bits = np.zeros((len(values), job.program.shots, circuit.num_clbits), bool)
        for part in components(circuit):
            noise = device_noise(job.request["backend"], part.qubits) if self.noisy else None
            task = Task(part.circuit, job.program.shots, len(values), columns, "automatic")
            codes, _ = sample(AerSimulator(), task, rng, noise_model=noise)
            for place, clbit in enumerate(part.clbits):
                bits[..., clbit] = (codes >> place) & 1
        return bits


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlparse(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.ibm.answer(
            self.command,
            url.path.removeprefix("/experimental"),
            parse_qs(url.query),
            body,
            self.headers.get("Service-CRN"),
        )
        if status == HANG_UP:
            return
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass

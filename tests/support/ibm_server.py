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
RUNNING = {"status": "Running"}
CANCELLED = {"status": "Cancelled"}
FAILED = {"status": "Failed", "reason": "The control system stopped", "reason_code": 1517}
TOO_LONG = {"status": "Cancelled", "reason": "Ran too long", "reason_code": 1305}
HANG_UP = "hang up"
IDLE = ("barrier", "delay")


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
    slowdown: float = 1.0
    usage_lag: float = 0
    """For how many more questions its usage is pending."""
    search_lag: float = 0
    """How many more searches miss it."""
    result_lag: float = 0
    """How many more times its result is empty."""
    has_started: bool = False
    results: str | None = None
    shots: list = field(default_factory=list)
    """The measured bits of each circuit, once its result has been asked for."""

    @functools.cached_property
    def program(self):
        return quantum_program_from_2_0(models.ParamsModel.model_validate(self.request["params"]))[0]

    @property
    def executions(self):
        return self.program.shots * sum(math.prod(item.shape) for item in self.program.items)

    @property
    def full_seconds(self):
        """The QPU time that it needs: 2 s for each sub-job, and the repetition delay for each execution."""
        device = json.loads(device_file(self.request["backend"], "conf"))
        circuits = sum(math.prod(item.shape) for item in self.program.items)
        overhead = 2 * math.ceil(circuits / device["max_experiments"])
        return self.slowdown * (overhead + (device["default_rep_delay"] + 100) * 1e-6 * self.executions)

    @property
    def qubits(self):
        """Each set of qubits that a gate acts on."""
        circuits = [item.circuit for item in self.program.items]
        gates = [(each, gate) for each in circuits for gate in each.data if gate.name not in IDLE]
        return {tuple(circuit.find_bit(qubit).index for qubit in gate.qubits) for circuit, gate in gates}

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
    paused: set = field(default_factory=set)
    """Devices that accept jobs and run none."""
    retired: set = field(default_factory=set)
    """Devices of which only their jobs are left."""
    edit_properties: object = None
    """Called with a device's calibration, which it may change."""
    instances: list = field(default_factory=lambda: [PAID, FREE])
    allowance: float = 600
    usage: dict | None = None
    """The instance's usage, in place of the one that follows from `allowance`."""
    in_resource_units: bool = False
    """Whether a job's usage comes without seconds."""
    usage_lag: float = 0
    search_lag: float = 0
    result_lag: float = 0
    """These three, and `slowdown`, are given to each new `Job`."""
    noisy: bool = False
    slowdown: float = 1.0
    """How many times the usual QPU time a job takes."""
    endings: list = field(default_factory=list)
    """The states of the next jobs. Later ones complete."""
    answers: list = field(default_factory=list)
    """What the next accepted submissions get instead of a job id: an HTTP status, or `HANG_UP`."""
    rejections: list = field(default_factory=list)
    """The same, for the next submissions, which then make no job."""
    before: object = None
    """Called with each request's method and path. What it returns replaces the answer: a status, a body,
    and perhaps headers."""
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
            # Or else the client inspects its stack at each request, which is slow.
            "USAGE_DATA_OPT_OUT": "True",
        }

    def seconds(self, job):
        """What the job is charged in the end, if it stays as it is. One that is stopped has run half."""
        if job.state == TOO_LONG:
            return job.request["cost"]
        share = 1 if job.state == COMPLETED else 0.5 if job.has_started else 0
        return min(share * job.full_seconds, job.request["cost"])

    def finish(self, job):
        """Let a job run to its end, or to its time limit."""
        job.state = TOO_LONG if job.full_seconds > job.request["cost"] else COMPLETED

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
        if self.usage is not None or instance == PAID:
            return 200, self.usage or {}
        used = 600 - self.allowance + sum(map(self.seconds, self.jobs))
        return 200, {
            "usage_limit_seconds": 600,
            "usage_consumed_seconds": used,
            "usage_limit_reached": used >= 600,
        }

    def _devices(self, **_):
        def status(name):
            return "offline" if name in self.offline else "paused" if name in self.paused else "online"

        return 200, {
            "devices": [
                {"name": name, "status": {"name": status(name)}, "queue_length": queue}
                for name, queue in self.devices.items()
                if name not in self.retired
            ]
        }

    def _device(self, name, part, **_):
        if name in self.retired:
            return 404, {}
        if part == "status":
            online = name not in self.offline
            status = "maintenance" if not online else "internal" if name in self.paused else "active"
            return 200, {"state": online, "status": status, "length_queue": self.devices[name]}
        if part == "configuration":
            return 200, {**json.loads(device_file(name, "conf")), "backend_name": name}
        if self.edit_properties is None:
            return 200, device_file(name, "props")
        self.edit_properties(properties := json.loads(device_file(name, "props")))
        return 200, properties

    def _submit(self, body, instance, **_):
        request = {"cost": 10_800, **json.loads(body)}
        if self.rejections or request["backend"] in self.retired:
            return self.rejections.pop(0) if self.rejections else 404, {}
        state = self.endings.pop(0) if self.endings else COMPLETED
        lags = self.usage_lag, self.search_lag, self.result_lag
        job = Job(f"job-{len(self.jobs)}", request, instance, state, self.slowdown, *lags, state == RUNNING)
        if reason := job.violation():
            job.state = {**FAILED, "reason": reason}
        elif state == COMPLETED:
            self.finish(job)
        self.jobs.append(job)
        if self.answers:
            return self.answers.pop(0), {}
        return 200, {"id": job.id, "backend": job.request["backend"]}

    def _search(self, query, instance, **_):
        tags = set(query.get("tags", []))
        found = [job for job in self.jobs if job.instance == instance and tags <= set(job.request["tags"])]
        for job in found:
            job.search_lag -= 1
        found = [job for job in found if job.search_lag < 0]
        return 200, {"jobs": [self._view(job) for job in reversed(found)], "count": len(found)}

    def _job(self, name, part, **_):
        job = next((job for job in self.jobs if job.id == name), None)
        if job is None:
            return 404, {}
        if part == "cancel":
            if job.state not in (QUEUED, RUNNING):
                return 409, {}
            job.state = CANCELLED
        if part == "metrics":
            return 200, {"usage": self._job_usage(job)}
        if part == "results":
            job.result_lag -= 1
            if job.result_lag >= 0:
                return 200, ""
            if job.state == COMPLETED and job.results is None:
                job.results = self._run(job)
            return 200, job.results or ""
        return 200, self._view(job)

    def _job_usage(self, job):
        job.usage_lag -= 1
        if job.usage_lag >= 0 or job.state in (QUEUED, RUNNING):
            return {"status": "pending", "qpu_charge_time_seconds": 0}
        if self.in_resource_units:
            return {"status": "complete", "value": self.seconds(job) / 4}
        # The seconds of a job that was stopped at its time limit may be left out of the figure.
        return {"status": "complete", "qpu_charge_time_seconds": self.seconds(job) * (job.state != TOO_LONG)}

    def _view(self, job):
        return {
            "id": job.id,
            "backend": job.request["backend"],
            "program": {"id": job.request["program_id"]},
            "tags": job.request.get("tags"),
            "state": job.state,
            "cost": job.request["cost"],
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
            job.shots.append(bits)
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
        status, answer, *headers = self.server.ibm.answer(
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
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass

"""A job that takes commands, started through the user's own `kubectl`."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from envbuild.errors import BadInput, ClusterError
from envbuild.export.cluster.channel import Channel, open_channel
from envbuild.export.cluster.gateway import Gateway, last_lines
from envbuild.export.cluster.job import ClusterJob
from envbuild.export.cluster.manifest import CONTAINER, PodOptions, manifest
from envbuild.export.cluster.waiting import Started, Wait
from envbuild.matrix import Matrix
from envbuild.util.reporter import Reporter

_MINUTES_TO_RUN = 120
_SECONDS_KEPT = 120  # long enough to read why it ended
_SECONDS_TO_ATTACH = 240
_MISSES_BORNE = 5
_CANNOT_PULL = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_CANNOT_CREATE = ("CreateContainerConfigError", "CreateContainerError")

Object = dict[str, Any]


@dataclass(frozen=True)
class Kubernetes:
    gateway: Gateway
    options: tuple[str, ...]
    """The user's, for kubectl."""
    minutes: int
    """How long the job may take to start."""
    pod: PodOptions
    patch: str | None
    """The user's changes to the Job, as `kubectl patch` takes them."""
    matrix: Matrix

    name = "kubernetes"
    program = "kubectl"

    @contextmanager
    def start(self, job: ClusterJob, reporter: Reporter) -> Iterator[Started]:
        with self._created(job, reporter):
            with reporter.script("Start a job on Kubernetes"):
                pod = self._running_pod(job, Wait(self.minutes, reporter))
            # A patch or a webhook may name a mirror, but the report must be about this image.
            if not _main(pod["spec"]["containers"]).get("image", "").endswith(job.source.location.partition("@")[2]):
                raise ClusterError(f"The pod was given another image than {job.source.location}. Check --patch.")
            attach = ["attach", "--stdin", "--quiet", f"--container={CONTAINER}", pod["metadata"]["name"]]
            with open_channel(self.gateway.line(["kubectl", *self.options, *attach])) as channel:
                self._greet(channel, pod)
                yield Started(job.name, pod["spec"]["nodeName"], channel)

    def _greet(self, channel: Channel, pod: Object) -> None:
        try:
            greeting = channel.greeting(_SECONDS_TO_ATTACH)
        except ClusterError as error:  # it may have ended just before kubectl could attach
            raise ClusterError(error.message + self._log(pod)) from None
        if not greeting:
            raise ClusterError("`kubectl attach` does not reach the pod. Check that your cluster allows it.")

    def _log(self, pod: Object) -> str:
        with suppress(ClusterError):
            return last_lines(self._kubectl("logs", pod["metadata"]["name"], f"--container={CONTAINER}"))
        return ""

    def _kubectl(self, *words: str, stdin: str = "") -> str:
        return self.gateway.run(["kubectl", *self.options, *words], stdin)

    def _json(self, *words: str, stdin: str = "") -> Object:
        answer = self._kubectl(*words, "--output=json", stdin=stdin)
        try:
            return dict(json.loads(answer[answer.index("{") :]))  # a login script may print before it
        except ValueError:
            raise ClusterError("`kubectl` printed no JSON. Give it only options such as --namespace.") from None

    def _list(self, *words: str) -> list[Object]:
        return list(self._json("get", *words)["items"])

    def _manifest(self, job: ClusterJob) -> Object:
        document = manifest(job, self.pod, self.matrix)
        # With these the cluster itself removes it, if envbuild is killed or cut off.
        lifetime = (self.minutes + _MINUTES_TO_RUN) * 60
        document["spec"] |= {"activeDeadlineSeconds": lifetime, "ttlSecondsAfterFinished": _SECONDS_KEPT}
        _main(document["spec"]["template"]["spec"]["containers"]).update(stdin=True, stdinOnce=True)
        if not self.patch:
            return document
        patched = self._json("patch", "--local", "--filename=-", f"--patch={self.patch}", stdin=json.dumps(document))
        metadata = patched.get("metadata", {})
        if metadata.get("name") != job.name or "namespace" in metadata:  # it could not be found to be deleted
            raise BadInput("--patch may not name the Job or its namespace. Put --namespace after `--`.")
        return patched

    @contextmanager
    def _created(self, job: ClusterJob, reporter: Reporter) -> Iterator[None]:
        text = json.dumps(self._manifest(job))
        is_created = False
        try:
            self._kubectl("create", "--filename=-", stdin=text)
            is_created = True
            yield
        finally:
            try:  # also if creating it was cut short
                self._kubectl("delete", f"job/{job.name}", "--ignore-not-found", "--wait=false")
            except ClusterError:
                if is_created:
                    reporter.warn(
                        f"The job could not be deleted. It ends by itself, or by `kubectl delete job/{job.name}`."
                    )

    def _running_pod(self, job: ClusterJob, wait: Wait) -> Object:
        misses = 0
        pauses = wait.pauses()
        while True:
            time.sleep(next(pauses))
            try:
                pods = self._list("pods", f"--selector=job-name={job.name}")
                held = None if pods else self._why_no_pod(job)
            except ClusterError:  # a wait of hours should outlast a restart of the API server
                if (misses := misses + 1) > _MISSES_BORNE:
                    raise
                continue
            misses = 0
            if not pods:
                if held is None:
                    raise ClusterError(
                        f"Job {job.name} was deleted or stopped before it started. Run the command again."
                    )
                wait.tell(held)
            elif "running" in _state_of(pods[0]):
                return pods[0]
            else:
                self._check_may_start(pods[0])
                wait.tell(self._why_pending(job, pods[0]))

    def _why_no_pod(self, job: ClusterJob) -> str | None:
        """Empty if there is no reason yet, and None if it will never have one."""
        jobs = self._list("jobs", f"--field-selector=metadata.name={job.name}")
        if not jobs or jobs[0].get("status", {}).get("failed"):
            return None
        if jobs[0]["spec"].get("suspend"):
            return f"Job {job.name} waits in the queue: it is suspended until it is admitted."
        events = self._list("events", f"--field-selector=involvedObject.name={job.name},reason=FailedCreate")
        if not events:
            return ""
        # Each attempt names another pod.
        return f"Job {job.name} waits, and may have no pod yet: {events[0]['message'].split('forbidden: ')[-1]}"

    def _check_may_start(self, pod: Object) -> None:
        state, status = _state_of(pod), pod["status"]
        waiting = state.get("waiting", {})
        if waiting.get("reason") in _CANNOT_PULL:
            raise ClusterError(
                "The node cannot pull the image. If its registry wants credentials, name a Secret with --pull-secret.\n"
                f"  {waiting.get('message', waiting['reason'])}"
            )
        if waiting.get("reason") in _CANNOT_CREATE:
            raise ClusterError(f"The node cannot create the container. Check --patch.\n  {waiting.get('message', '')}")
        if "terminated" in state or status.get("phase") in ("Failed", "Succeeded"):
            about = state.get("terminated") or status
            said = last_lines(about.get("message", "")) or self._log(pod)
            raise ClusterError(
                f"The pod ended before the checks began ({about.get('reason', 'no reason is given')}). "
                f"Fix that, and run the command again.{said}"
            )

    def _why_pending(self, job: ClusterJob, pod: Object) -> str | None:
        if node := pod["spec"].get("nodeName"):
            return f"Job {job.name} is starting on {node}."
        conditions = pod["status"].get("conditions", ())
        if not (why := next((one.get("message") for one in conditions if one["type"] == "PodScheduled"), None)):
            return None
        hint = " If the nodes lack the labels of NVIDIA's GPU feature discovery, give --any-node."
        return f"Job {job.name} waits in the queue: {why}{hint if 'affinity' in pod['spec'] else ''}"


def _main(containers: list[Object]) -> Object:
    return next((one for one in containers if one["name"] == CONTAINER), {})


def _state_of(pod: Object) -> Object:
    return dict(_main(pod["status"].get("containerStatuses", [])).get("state", {}))

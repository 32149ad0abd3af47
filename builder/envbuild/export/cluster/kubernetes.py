"""Starts a verification job on Kubernetes, with the user's own `kubectl`."""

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
_SECONDS_KEPT = 120  # long enough to read why the job ended
_SECONDS_TO_ATTACH = 240
_MAX_FAILED_POLLS = 5
_CANNOT_PULL = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_CANNOT_CREATE = ("CreateContainerConfigError", "CreateContainerError")

Object = dict[str, Any]


@dataclass(frozen=True)
class Kubernetes:
    """A Kubernetes cluster, with the user's settings for a job on it."""

    gateway: Gateway
    options: tuple[str, ...]
    """The user's options for kubectl, such as --namespace."""
    minutes: int
    """How long the job may take to start."""
    pod: PodOptions
    patch: str | None
    """The user's changes to the Job, in the format of `kubectl patch`."""
    matrix: Matrix

    name = "kubernetes"
    program = "kubectl"

    @contextmanager
    def start(self, job: ClusterJob, reporter: Reporter) -> Iterator[Started]:
        """Create the Job, wait for its pod, and yield a connection to the pod. The Job is deleted afterwards."""
        with self._created(job, reporter):
            with reporter.script("Start a job on Kubernetes"):
                pod = self._running_pod(job, Wait(self.minutes, reporter))
            # A patch or a webhook may name a mirror, but the report must be about this image.
            if (
                not _main_container(pod["spec"]["containers"])
                .get("image", "")
                .endswith(job.source.location.partition("@")[2])
            ):
                raise ClusterError(f"The pod runs another image, and not {job.source.location}. Check --patch.")
            attach = ["attach", "--stdin", "--quiet", f"--container={CONTAINER}", pod["metadata"]["name"]]
            with open_channel(self.gateway.command(["kubectl", *self.options, *attach])) as channel:
                self._greet(channel, pod)
                yield Started(job.name, pod["spec"]["nodeName"], channel)

    def _greet(self, channel: Channel, pod: Object) -> None:
        try:
            greeting = channel.greeting(_SECONDS_TO_ATTACH)
        except ClusterError as error:  # the pod may have ended just before kubectl could attach
            raise ClusterError(error.message + self._log(pod)) from None
        if not greeting:
            raise ClusterError("`kubectl attach` does not reach the pod. Check that your cluster allows it.")

    def _log(self, pod: Object) -> str:
        with suppress(ClusterError):
            return last_lines(self._kubectl("logs", pod["metadata"]["name"], f"--container={CONTAINER}"))
        return ""

    def _kubectl(self, *arguments: str, stdin: str = "") -> str:
        return self.gateway.run(["kubectl", *self.options, *arguments], stdin)

    def _json(self, *arguments: str, stdin: str = "") -> Object:
        output = self._kubectl(*arguments, "--output=json", stdin=stdin)
        try:
            return dict(json.loads(output[output.index("{") :]))  # a login script may print before it
        except ValueError:
            raise ClusterError("`kubectl` printed no JSON. Give it only options such as --namespace.") from None

    def _list(self, *arguments: str) -> list[Object]:
        return list(self._json("get", *arguments)["items"])

    def _manifest(self, job: ClusterJob) -> Object:
        document = manifest(job, self.pod, self.matrix)
        # With these limits, the cluster removes the Job even if envbuild is killed or disconnected.
        lifetime = (self.minutes + _MINUTES_TO_RUN) * 60
        document["spec"] |= {"activeDeadlineSeconds": lifetime, "ttlSecondsAfterFinished": _SECONDS_KEPT}
        _main_container(document["spec"]["template"]["spec"]["containers"]).update(stdin=True, stdinOnce=True)
        if not self.patch:
            return document
        patched = self._json("patch", "--local", "--filename=-", f"--patch={self.patch}", stdin=json.dumps(document))
        metadata = patched.get("metadata", {})
        if metadata.get("name") != job.name or "namespace" in metadata:  # envbuild could not delete such a Job
            raise BadInput("--patch may not set the Job's name or namespace. Put --namespace after `--`.")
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
            try:  # the Job may exist even if `create` was interrupted
                self._kubectl("delete", f"job/{job.name}", "--ignore-not-found", "--wait=false")
            except ClusterError:
                if is_created:
                    reporter.warn(
                        f"The job could not be deleted. It will expire, or you can run `kubectl delete job/{job.name}`."
                    )

    def _running_pod(self, job: ClusterJob, wait: Wait) -> Object:
        failed_polls = 0
        pauses = wait.pauses()
        while True:
            time.sleep(next(pauses))
            try:
                pods = self._list("pods", f"--selector=job-name={job.name}")
                reason = None if pods else self._why_no_pod(job)
            except ClusterError:  # a wait of hours should outlast a restart of the API server
                if (failed_polls := failed_polls + 1) > _MAX_FAILED_POLLS:
                    raise
                continue
            failed_polls = 0
            if not pods:
                if reason is None:
                    raise ClusterError(
                        f"Job {job.name} was deleted or stopped before it started. Run the command again."
                    )
                wait.tell(reason)
            elif "running" in _state_of(pods[0]):
                return pods[0]
            else:
                self._check_may_start(pods[0])
                wait.tell(self._why_pending(job, pods[0]))

    def _why_no_pod(self, job: ClusterJob) -> str | None:
        """Return why the Job has no pod: "" if the reason is unknown, or None if it will never get a pod."""
        jobs = self._list("jobs", f"--field-selector=metadata.name={job.name}")
        if not jobs or jobs[0].get("status", {}).get("failed"):
            return None
        if jobs[0]["spec"].get("suspend"):
            return f"Job {job.name} waits in the queue: it is suspended until it is admitted."
        events = self._list("events", f"--field-selector=involvedObject.name={job.name},reason=FailedCreate")
        if not events:
            return ""
        # Each attempt names another pod.
        return f"Job {job.name} waits for a pod: {events[0]['message'].split('forbidden: ')[-1]}"

    def _check_may_start(self, pod: Object) -> None:
        state, status = _state_of(pod), pod["status"]
        waiting = state.get("waiting", {})
        if waiting.get("reason") in _CANNOT_PULL:
            raise ClusterError(
                "The node cannot pull the image. If its registry needs credentials, name a Secret with "
                f"--pull-secret.\n  {waiting.get('message', waiting['reason'])}"
            )
        if waiting.get("reason") in _CANNOT_CREATE:
            raise ClusterError(f"The node cannot create the container. Check --patch.\n  {waiting.get('message', '')}")
        if "terminated" in state or status.get("phase") in ("Failed", "Succeeded"):
            details = state.get("terminated") or status
            output = last_lines(details.get("message", "")) or self._log(pod)
            raise ClusterError(
                f"The pod ended before the checks began ({details.get('reason', 'no reason is given')}). "
                f"Fix that, and run the command again.{output}"
            )

    def _why_pending(self, job: ClusterJob, pod: Object) -> str | None:
        if node := pod["spec"].get("nodeName"):
            return f"Job {job.name} is starting on {node}."
        conditions = pod["status"].get("conditions", ())
        if not (why := next((entry.get("message") for entry in conditions if entry["type"] == "PodScheduled"), None)):
            return None
        hint = " If the nodes lack the labels of NVIDIA's GPU feature discovery, give --any-node."
        return f"Job {job.name} waits in the queue: {why}{hint if 'affinity' in pod['spec'] else ''}"


def _main_container(containers: list[Object]) -> Object:
    return next((container for container in containers if container["name"] == CONTAINER), {})


def _state_of(pod: Object) -> Object:
    return dict(_main_container(pod["status"].get("containerStatuses", [])).get("state", {}))

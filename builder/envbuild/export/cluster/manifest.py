"""Renders a job as the manifest of a Kubernetes Job."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from envbuild.errors import BadInput
from envbuild.export.cluster.affinity import node_affinity
from envbuild.export.cluster.job import ClusterJob
from envbuild.image.render import workspace
from envbuild.matrix import Matrix

CONTAINER = "main"

_GPU = "nvidia.com/gpu"
_USER = 1000
_SHARED_MEMORY = "16Gi"  # data loaders pass batches through it; only the used part takes memory


@dataclass(frozen=True)
class PodOptions:
    """The user's settings for a job's pod."""

    pull_secret: str | None = None
    """The name of the Kubernetes Secret that holds the registry's credentials."""
    any_node: bool = False
    """Whether to leave out the node affinity, for clusters whose nodes lack NVIDIA's labels."""

    def __post_init__(self) -> None:
        if self.pull_secret is not None and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", self.pull_secret):
            # The value is not shown, since it may be the secret itself.
            raise BadInput(
                "--pull-secret takes the name of a Secret. `kubectl create secret docker-registry` makes one."
            )


def manifest(job: ClusterJob, options: PodOptions, matrix: Matrix) -> dict[str, Any]:
    """Return the manifest of a Kubernetes Job. Its pod meets the "restricted" Pod Security Standard."""
    environment = job.source.environment
    platform = environment.platform if environment else job.source.platform
    assert platform
    volumes = {
        "shm": ("/dev/shm", {"medium": "Memory", "sizeLimit": _SHARED_MEMORY}),
        "tmp": ("/tmp", {}),
        **({"home": (workspace.HOME, {})} if environment else {}),  # a third-party image may keep its Python there
    }
    container = {
        "name": CONTAINER,
        "image": job.source.location,
        "command": [_literal(word) for word in job.command],
        "env": [{"name": name, "value": _literal(value)} for name, value in _variables(job).items()],
        "resources": {
            "requests": {"cpu": job.cpus, "memory": f"{job.memory_gib}Gi"},
            **({"limits": {_GPU: job.gpus}} if job.gpus else {}),
        },
        "securityContext": {
            "readOnlyRootFilesystem": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": name, "mountPath": path} for name, (path, _) in volumes.items()],
    }
    pod = {
        "restartPolicy": "Never",
        "containers": [{key: value for key, value in container.items() if value}],
        "volumes": [{"name": name, "emptyDir": settings} for name, (_, settings) in volumes.items()],
        "securityContext": {
            "runAsNonRoot": True,
            **dict.fromkeys(("runAsUser", "runAsGroup", "fsGroup"), _USER),
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "automountServiceAccountToken": False,
        "nodeSelector": {"kubernetes.io/os": "linux", "kubernetes.io/arch": platform.architecture},
    }
    if options.pull_secret:
        pod["imagePullSecrets"] = [{"name": options.pull_secret}]
    if job.gpus:
        pod["tolerations"] = [{"key": _GPU, "operator": "Exists", "effect": "NoSchedule"}]
    if job.gpus and environment and not options.any_node:
        pod["affinity"] = {"nodeAffinity": node_affinity(environment, matrix)}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": job.name},
        "spec": {"backoffLimit": 0, "template": {"spec": pod}},
    }


def manifest_text(document: Mapping[str, Any], comments: list[str]) -> str:
    heading = "".join(f"# {comment}\n" for comment in comments)
    return heading + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=10_000)


def _variables(job: ClusterJob) -> dict[str, str]:
    environment = job.source.environment
    # Without HOME and USER, Python looks up the user id, which may have no account in the image.
    defaults = {"HOME": "/tmp", "USER": "user", **(workspace.variables(environment) if environment else {})}
    variables = {name: value for name, value in defaults.items() if name not in job.source.variables}
    if not job.gpus and "NVIDIA_VISIBLE_DEVICES" in job.source.variables:
        variables["NVIDIA_VISIBLE_DEVICES"] = "void"  # the image's `all` would expose the GPUs of other pods
    return variables


def _literal(text: str) -> str:
    """Escape `$`, since Kubernetes would expand $(NAME)."""
    return text.replace("$", "$$")


class _Dumper(yaml.SafeDumper):
    """Writes readable YAML: no anchors, and one line for each list of strings or selector expression."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        # Kubernetes reads more as numbers and booleans than PyYAML would quote, such as 1e-3 and n.
        is_plain = re.fullmatch(r"[A-Za-z/][\w./-]+", text, re.ASCII)
        return self.represent_scalar(self.DEFAULT_SCALAR_TAG, text, style=None if is_plain else '"')

    def sequence(self, items: list[object]) -> yaml.Node:
        return self.represent_sequence(self.DEFAULT_SEQUENCE_TAG, items, all(isinstance(item, str) for item in items))

    def mapping(self, pairs: dict[str, object]) -> yaml.Node:
        return self.represent_mapping(self.DEFAULT_MAPPING_TAG, pairs, "operator" in pairs)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(list, _Dumper.sequence)
_Dumper.add_representer(dict, _Dumper.mapping)

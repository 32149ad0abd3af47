"""A job as a Kubernetes Job."""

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
from envbuild.model.platform import LINUX_AMD64

CONTAINER = "main"

_GPU = "nvidia.com/gpu"
_USER = 1000
_SHARED_MEMORY = "16Gi"  # data loaders pass batches through it; only what they use is taken


@dataclass(frozen=True)
class PodOptions:
    pull_secret: str | None = None
    """The name of a Secret that the cluster has."""
    any_node: bool = False

    def __post_init__(self) -> None:
        if self.pull_secret is not None and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", self.pull_secret):
            # Not echoed: it may be the secret itself.
            raise BadInput(
                "--pull-secret takes the name of a Secret. `kubectl create secret docker-registry` makes one."
            )


def manifest(job: ClusterJob, options: PodOptions, matrix: Matrix) -> dict[str, Any]:
    """The Job. Its pod meets Kubernetes' "restricted" security standard."""
    environment = job.source.environment
    volumes = {
        "shm": ("/dev/shm", {"medium": "Memory", "sizeLimit": _SHARED_MEMORY}),
        "tmp": ("/tmp", {}),
        **({"home": (workspace.HOME, {})} if environment else {}),  # another's image may keep its Python there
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
        "volumeMounts": [{"name": name, "mountPath": location} for name, (location, _) in volumes.items()],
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
        "nodeSelector": {"kubernetes.io/os": "linux", "kubernetes.io/arch": LINUX_AMD64.architecture},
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
    # With no HOME or USER, Python looks the user's id up, and an image need not know it.
    defaults = {"HOME": "/tmp", "USER": "user", **(workspace.variables(environment) if environment else {})}
    variables = {name: value for name, value in defaults.items() if name not in job.source.variables}
    if not job.gpus and "NVIDIA_VISIBLE_DEVICES" in job.source.variables:
        variables["NVIDIA_VISIBLE_DEVICES"] = "void"  # the image's `all` would get it the cards of other pods
    return variables


def _literal(text: str) -> str:
    """Kubernetes expands $(NAME), and reads $$ as $."""
    return text.replace("$", "$$")


class _Dumper(yaml.SafeDumper):
    """Writes as a person would: no anchors, and a line for a list of words or for a comparison."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        # Kubernetes reads more as numbers and booleans than PyYAML would quote, such as 1e-3 and n.
        is_plain = re.fullmatch(r"[A-Za-z/][\w./-]+", text, re.ASCII)
        return self.represent_scalar(self.DEFAULT_SCALAR_TAG, text, style=None if is_plain else '"')

    def sequence(self, items: list[object]) -> yaml.Node:
        return self.represent_sequence(self.DEFAULT_SEQUENCE_TAG, items, all(isinstance(one, str) for one in items))

    def mapping(self, pairs: dict[str, object]) -> yaml.Node:
        return self.represent_mapping(self.DEFAULT_MAPPING_TAG, pairs, "operator" in pairs)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(list, _Dumper.sequence)
_Dumper.add_representer(dict, _Dumper.mapping)

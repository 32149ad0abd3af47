"""Kubernetes from conda-forge, on loopback: a control plane, and for root a node that runs pods."""

import io
import json
import os
import secrets
import subprocess
import tarfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import trustme
from daemons import daemon, free_ports, logs, need, wait_for

_CGROUPS = Path("/sys/fs/cgroup")
_CONTAINERD = """\
version = 2
root = "{directory}/containerd"
state = "{directory}/containerd-state"
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "{directory}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
disable_apparmor = true
cni.bin_dir = "{directory}/cni"
cni.conf_dir = "{directory}/cni"
"""
# Pods get an address, for the record, and no network.
_NO_NETWORK = """\
#!/bin/sh
echo '{"cniVersion": "0.4.0", "interfaces": [{"name": "eth0"}],
       "ips": [{"version": "4", "address": "192.0.2.1/24", "interface": 0}]}'
"""


class Kubernetes:
    def __init__(self, directory):
        self.directory = directory
        self.env = {"KUBECONFIG": str(directory / "kubeconfig"), "KUBECACHEDIR": str(directory / "cache")}

    def run(self, *words, **options):
        line = ["kubectl", *map(str, words)]
        return subprocess.run(line, env=os.environ | self.env, capture_output=True, text=True, timeout=900, **options)

    def __call__(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, *words):
        return json.loads(self("get", *words, "--output=json"))["items"]

    def create(self, kind, name, labels=None, **parts):
        document = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": labels or {}}, **parts}
        self("create", "--filename=-", input=json.dumps(document))

    def new_namespace(self):
        """One that holds pods to the strictest of Kubernetes' security standards."""
        name = f"test-{secrets.token_hex(4)}"
        modes = [f"pod-security.kubernetes.io/{mode}" for mode in ("enforce", "warn")]
        self.create("Namespace", name, dict.fromkeys(modes, "restricted"))
        self("create", "serviceaccount", "default", "--namespace", name)
        return name


@contextmanager
def control_plane():
    etcd, server, controllers, scheduler, _ = map(
        need, ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
    )
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="kube-")))  # short, for the sockets
        store_port, peer_port, port = free_ports(3)
        _write_credentials(directory, port)
        cache = f"http://127.0.0.1:{store_port}"
        addresses = [f"--{kind}-client-urls={cache}" for kind in ("listen", "advertise")]
        stack.enter_context(
            daemon(directory, "etcd", etcd, *addresses, f"--listen-peer-urls=http://127.0.0.1:{peer_port}")
        )
        options = (
            f"--etcd-servers={cache} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} "
            "--endpoint-reconciler-type=none --service-cluster-ip-range=198.51.100.0/24 --token-auth-file=tokens "
            "--tls-cert-file=tls.pem --tls-private-key-file=tls.pem --authorization-mode=RBAC "
            "--service-account-issuer=test --service-account-key-file=tls.pem "
            "--service-account-signing-key-file=tls.pem --kubelet-preferred-address-types=Hostname "
            "--kubelet-client-certificate=tls.pem --kubelet-client-key=tls.pem "
            "--disable-admission-plugins=TaintNodesByCondition"
        )
        stack.enter_context(daemon(directory, "server", server, *options.split()))
        kubernetes = Kubernetes(directory)
        wait_for(lambda: kubernetes.run("get", "--raw=/readyz").returncode == 0, lambda: logs(directory))
        common = ("--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false")
        wanted = "--controllers=job,garbagecollector,ttl-after-finished"
        stack.enter_context(daemon(directory, "controllers", controllers, *common, wanted))
        stack.enter_context(daemon(directory, "scheduler", scheduler, *common))
        yield kubernetes


@contextmanager
def node(kubernetes, registry):
    """Adds the node `localhost`, which takes its pause image from `registry`."""
    for program in ("containerd", "runc", "kubelet", "gcc"):
        need(program)
    if os.getuid() or not (_CGROUPS / "cpuset/cpuset.cpus").exists():
        pytest.skip("the tests' own node needs root, and version 1 of cgroups")
    directory = kubernetes.directory
    registry.put_image("pause", {}, layer=_pause_layer(directory), Entrypoint=["/pause"])
    _write_node_settings(directory, f"{registry.name}:pause")

    script = Path(__file__).with_name("kubernetes_node.sh")
    apart = ("unshare", "--mount", "--pid", "--mount-proc", "--kill-child")
    variables = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
    with _cgroups(directory.name), daemon(directory, "node", *apart, "sh", script, directory.name, env=variables):
        ready = ("wait", "node/localhost", "--for=condition=Ready", "--timeout=5s")
        wait_for(lambda: kubernetes.run(*ready).returncode == 0, lambda: logs(directory))
        yield
    kubernetes("delete", "node/localhost")


def _write_credentials(directory, port):
    authority, token = trustme.CA(), secrets.token_hex()
    authority.cert_pem.write_to_path(directory / "authority.pem")
    authority.issue_cert("127.0.0.1", common_name="test").private_key_and_cert_chain_pem.write_to_path(
        directory / "tls.pem"
    )
    (directory / "tokens").write_text(f"{token},admin,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(directory / "authority.pem")}
    settings = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    }
    (directory / "kubeconfig").write_text(json.dumps(settings))


def _write_node_settings(directory, pause):
    (directory / "containerd.toml").write_text(_CONTAINERD.format(directory=directory, pause=pause))
    (cni := directory / "cni").mkdir()
    (cni / "none.conf").write_text(json.dumps({"cniVersion": "0.4.0", "name": "none", "type": "none"}))
    for plugin in ("none", "loopback"):
        (cni / plugin).write_text(_NO_NETWORK)
        (cni / plugin).chmod(0o755)
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": "127.0.0.1",
        "port": free_ports(1)[0],
        "healthzPort": 0,
        "authentication": {"x509": {"clientCAFile": str(directory / "authority.pem")}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "containerRuntimeEndpoint": f"unix://{directory}/containerd.sock",
        "volumePluginDir": str(directory / "volumes"),
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "makeIPTablesUtilChains": False,
        "failSwapOn": False,
        "failCgroupV1": False,
        "evictionHard": {"memory.available": "1Mi"},
        "imageGCHighThresholdPercent": 100,
    }
    (directory / "kubelet.json").write_text(json.dumps(settings))


def _pause_layer(directory):
    source = "#include <unistd.h>\nint main(void) { for (;;) pause(); }"
    subprocess.run(["gcc", "-static", "-o", directory / "pause", "-xc", "-"], input=source, text=True, check=True)
    with tarfile.open(fileobj=(layer := io.BytesIO()), mode="w") as tar:
        tar.add(directory / "pause", "pause")
    return layer.getvalue()


@contextmanager
def _cgroups(name):
    groups = [top / name for top in _CGROUPS.iterdir() if not top.is_symlink()]

    def removed():
        for group in groups:
            for inner, _, _ in os.walk(group, topdown=False):
                with suppress(OSError):  # busy, until its last process has gone
                    Path(inner).rmdir()
        return not any(group.exists() for group in groups)

    try:
        for group in groups:
            group.mkdir()
        for file in ("cpuset.cpus", "cpuset.mems"):
            (_CGROUPS / "cpuset" / name / file).write_text((_CGROUPS / "cpuset" / file).read_text())
        yield
    finally:
        wait_for(removed)

"""A Slurm cluster of one node, from Debian's packages, with its own key, ports and directory."""

import getpass
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from daemons import daemon, free_ports, logs, need, wait_for

# The GPU is only counted: Slurm hands it out, and nothing is behind it. No job in `closed` ever starts.
_SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=60
MinJobAge=3600
MpiDefault=none
MailProg=/bin/true
GresTypes=gpu
NodeName=node1 NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:1
PartitionName=open Nodes=node1 Default=YES State=UP
PartitionName=closed Nodes=node1 State=DOWN
"""


class Slurm:
    def __init__(self, directory):
        self.directory, self.env = directory, {"SLURM_CONF": str(directory / "slurm.conf")}

    def run(self, *line, env=None, **options):
        variables = os.environ | self.env | (env or {})
        return subprocess.run(line, env=variables, capture_output=True, text=True, timeout=900, **options)

    def jobs(self, *options):
        """The state of each job that is in the queue, by its id."""
        listed = self.run("squeue", "--noheader", "--format=%i %T", *options, check=True).stdout
        return dict(line.split() for line in listed.splitlines())


@contextmanager
def slurm_cluster():
    munged, slurmctld, slurmd = map(need, ("munged", "slurmctld", "slurmd"))
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="slurm-")))  # short, for the sockets
        for name in ("state", "spool"):
            (directory / name).mkdir()
        (directory / "munge.key").write_bytes(os.urandom(64))
        (directory / "munge.key").chmod(0o600)
        (directory / "slurm.conf").write_text(
            _SETTINGS.format(directory=directory, ports=free_ports(2), user=getpass.getuser())
        )
        (directory / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        files = [f"--{kind}-file={directory}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(
            daemon(directory, "munged", munged, "-F", "-f", f"--socket={directory}/munge.socket", *files)
        )
        wait_for((directory / "munge.socket").exists, lambda: logs(directory))

        slurm = Slurm(directory)
        variables = os.environ | slurm.env
        stack.enter_context(daemon(directory, "slurmctld", slurmctld, "-D", env=variables))
        stack.enter_context(daemon(directory, "slurmd", slurmd, "-D", "-N", "node1", env=variables))
        wait_for(
            lambda: "idle" in slurm.run("sinfo", "--noheader", "--format=%T").stdout.split(), lambda: logs(directory)
        )
        try:
            yield slurm
        finally:
            slurm.run("scancel", "--me")
            wait_for(lambda: not slurm.jobs(), lambda: logs(directory))

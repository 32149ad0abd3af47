"""A Slurm cluster of one node, from Debian's packages, with its own key, ports and folder."""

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
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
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
    def __init__(self, folder):
        self.folder, self.env = folder, {"SLURM_CONF": str(folder / "slurm.conf")}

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
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="slurm-")))  # short, for the sockets
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        (folder / "slurm.conf").write_text(_SETTINGS.format(folder=folder, ports=free_ports(2), user=getpass.getuser()))
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(daemon(folder, "munged", munged, "-F", "-f", f"--socket={folder}/munge.socket", *files))
        wait_for((folder / "munge.socket").exists, lambda: logs(folder))

        slurm = Slurm(folder)
        variables = os.environ | slurm.env
        stack.enter_context(daemon(folder, "slurmctld", slurmctld, "-D", env=variables))
        stack.enter_context(daemon(folder, "slurmd", slurmd, "-D", "-N", "node1", env=variables))
        wait_for(lambda: "idle" in slurm.run("sinfo", "--noheader", "--format=%T").stdout.split(), lambda: logs(folder))
        try:
            yield slurm
        finally:
            slurm.run("scancel", "--me")
            wait_for(lambda: not slurm.jobs(), lambda: logs(folder))

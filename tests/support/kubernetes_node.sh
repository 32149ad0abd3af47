#!/bin/sh
# A kubelet and its containerd, run in the cluster's directory as the first process of new PID and mount namespaces.
# $1 names cgroups that exist. All that the two change is then in those namespaces, those cgroups or that directory.
set -eu

if [ $# = 1 ]; then
    for group in /sys/fs/cgroup/*/"$1"; do echo 0 > "$group/cgroup.procs"; done
    exec unshare --cgroup sh "$0"
fi

grep ' /sys/fs/cgroup/' /proc/mounts > hierarchies
umount --recursive /sys/fs/cgroup
mount -t tmpfs none /sys/fs/cgroup
while read -r _ place kind options _; do
    mkdir "$place"
    mount -t "$kind" -o "$options" none "$place"
done < hierarchies

for place in /run /var/lib /var/log; do mount -t tmpfs none $place; done
# A kubelet insists on tuning the kernel, so it gets copies of those settings.
mount --bind -o ro /proc/sys /proc/sys
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys \
    kernel/keys/root_maxbytes; do
    cat /proc/sys/$setting > "/run/${setting##*/}"
    mount --bind "/run/${setting##*/}" /proc/sys/$setting
done
mount --make-rshared /

containerd --config containerd.toml &
until [ -S containerd.sock ]; do sleep 0.2; done
kubelet --config kubelet.json --kubeconfig kubeconfig --hostname-override localhost \
    --root-dir "$PWD/kubelet" --cert-dir "$PWD/kubelet" &
wait

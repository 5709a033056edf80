#!/bin/bash
# An emulated cluster on one machine. It needs root, and lives in namespaces of its own, so the
# machine's network, mounts and host name stay as they are.
#
# The nodes are login, n1, n2 and n3. Each has its own host name, network, process ids, IPC, /tmp,
# /dev/shm and monotonic clock. Each mounts $CLUSTER/scratch through its own sshfs, so they share
# no cache and no locks. "head" holds the switch and Slurm's controller, and can reach every node
# as by ssh, through $CLUSTER/rsh.
#
# usage: CLUSTER=FOLDER cluster.sh COMMAND
#   up [FOLDER...]     prints "ready", and runs until its input ends; the nodes see these folders
#                      even if they are under /tmp
#   on NODE COMMAND... runs a command there, in the current folder
#   wipe NODE          empties its /tmp and /dev/shm, as an epilog does
#   stall NODE         its mount stops answering
#   cut NODE           its mount gives errors, and the files that were open stay broken
#   mend NODE          undoes those two
set -eu

: "${CLUSTER:?name an empty folder}"
export SLURM_CONF=$CLUSTER/slurm.conf
SELF=$(realpath "$0")
NODES=(login n1 n2 n3)
NETWORK=10.77.0
NAMESPACES=(--net --uts --mount --pid --ipc)
# These exist only inside the namespaces.
HEAD_MARK=/run/emulated
LOCAL=/run/node

await() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.05
    done
    echo "cluster.sh: gave up waiting for: $*" >&2
    exit 1
}

child_of() {
    cut -d' ' -f1 "/proc/$1/task/$1/children"
}

write_configuration() {
    mkdir -p "$CLUSTER"/{scratch,slurm/{controller,n1,n2,n3}}
    printf '127.0.0.1 localhost\n%s head\n' $NETWORK.1 >"$CLUSTER/hosts"
    for i in "${!NODES[@]}"; do
        echo "$NETWORK.$((i + 2)) ${NODES[i]}"
    done >>"$CLUSTER/hosts"
    sed 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf >"$CLUSTER/nsswitch.conf"
    for command in rsh sftp; do
        printf '#!/bin/bash\nCLUSTER=%q exec %q _%s "$@"\n' "$CLUSTER" "$SELF" $command >"$CLUSTER/$command"
        chmod +x "$CLUSTER/$command"
    done
    (umask 077 && head -c 128 /dev/urandom >"$CLUSTER/munge.key")
    # No cgroup is used; this only stops Slurm from looking for one.
    echo CgroupPlugin=cgroup/v1 >"$CLUSTER/cgroup.conf"
    sed "s|@CLUSTER@|$CLUSTER|" "${SELF%/*}/slurm.conf" >"$SLURM_CONF"
}

start_node() {
    local name=$1 number=$2 pid
    shift 2
    unshare "${NAMESPACES[@]}" --time --monotonic $((number * number * 1000)) \
        --boottime $((number * number * 1000)) --kill-child --mount-proc "$SELF" _node "$name" "$@" &
    await test -e "$CLUSTER/$name.ready"
    pid=$(child_of $!)
    echo "$pid" >"$CLUSTER/$name.pid"
    ip link add "to-$name" type veth peer name eth0 netns "$pid"
    ip link set "to-$name" master switch up
    nsenter --target "$pid" --net sh -ec \
        "ip link set lo up; ip address add $NETWORK.$number/24 dev eth0; ip link set eth0 up"
}

nodes_are_idle() {
    [ "$(sinfo --noheader --format='%D %t')" = "3 idle" ]
}

start_slurm() {
    munged --force --key-file="$CLUSTER/munge.key" --log-file="$CLUSTER/munge.log" \
        --pid-file=/run/munge/pid --seed-file=/run/munge/seed
    slurmctld
    for name in n1 n2 n3; do
        "$SELF" on $name slurmd -N $name
    done
    await nodes_are_idle
}

# The first process of the outermost namespace: when it ends, the kernel ends all others.
be_head() {
    hostname head
    mount -t sysfs sysfs /sys
    mount -t tmpfs tmpfs /run
    mkdir $HEAD_MARK $LOCAL /run/munge /run/export
    mount --bind "$CLUSTER/scratch" /run/export
    mount --bind "$CLUSTER/hosts" /etc/hosts
    mount --bind "$CLUSTER/nsswitch.conf" /etc/nsswitch.conf
    ip link set lo up
    ip link add switch type bridge
    ip address add $NETWORK.1/24 dev switch
    ip link set switch up
    {
        for i in "${!NODES[@]}"; do
            start_node "${NODES[i]}" $((i + 2)) "$@"
        done
        start_slurm
    } </dev/null >&2
    echo ready
    cat >/dev/null
}

be_node() {
    local name=$1
    shift
    hostname "$name"
    mount -t sysfs sysfs /sys
    mount -t tmpfs -o size=1g tmpfs $LOCAL
    mkdir -m 1777 $LOCAL/tmp $LOCAL/shm
    for folder in "$@" "$CLUSTER"; do
        if [[ $folder = /tmp/* ]]; then
            mkdir -p "$LOCAL$folder"
            mount --bind "$folder" "$LOCAL$folder"
        fi
    done
    mount --rbind $LOCAL/tmp /tmp
    mount --bind $LOCAL/shm /dev/shm
    sshfs -f -o "ssh_command=$CLUSTER/sftp,reconnect,allow_other" server:/run/export "$CLUSTER/scratch" &
    echo $! >$LOCAL/client.pid
    await mountpoint -q "$CLUSTER/scratch"
    touch "$CLUSTER/$name.ready"
    # While it waits, bash also reaps the node's orphans.
    sleep infinity
}

# From outside, the way to a node leads through head.
run_on() {
    local name=$1
    shift
    if [ -d $HEAD_MARK ]; then
        exec nsenter --target "$(<"$CLUSTER/$name.pid")" "${NAMESPACES[@]}" --time --wdns="$PWD" "$@"
    fi
    [ "$name" = head ] || set -- "$SELF" on "$name" "$@"
    exec nsenter --target "$(child_of "$(<"$CLUSTER/head.pid")")" "${NAMESPACES[@]}" --wdns="$PWD" "$@"
}

command=${1:?name a command}
shift
case $command in
up)
    write_configuration
    echo $$ >"$CLUSTER/head.pid"
    exec unshare "${NAMESPACES[@]}" --kill-child --mount-proc "$SELF" _head "$@"
    ;;
on) run_on "$@" ;;
wipe | stall | cut | mend) run_on "$1" "$SELF" "_$command" ;;
_head) be_head "$@" ;;
_node) be_node "$@" ;;
_rsh)
    while [[ $1 = -* ]]; do shift; done
    run_on "$1" sh -c "${*:2}"
    ;;
_sftp)
    [ ! -e $LOCAL/cut ]
    echo $$ >$LOCAL/server.pid
    exec /usr/lib/openssh/sftp-server
    ;;
# The folders that were named to "up" are mounts, which find neither enters nor can remove.
_wipe) find $LOCAL -xdev -mindepth 2 -delete 2>/dev/null || true ;;
_stall) kill -STOP "$(<$LOCAL/client.pid)" ;;
_cut)
    touch $LOCAL/cut
    kill -KILL "$(<$LOCAL/server.pid)"
    ;;
_mend)
    rm -f $LOCAL/cut
    kill -CONT "$(<$LOCAL/client.pid)"
    await stat --file-system "$CLUSTER/scratch" &>/dev/null
    ;;
*)
    echo "cluster.sh: no such command: $command" >&2
    exit 2
    ;;
esac

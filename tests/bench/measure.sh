# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The guest's half of the benchmark. Each sample is a line: SUBJECT WORK VALUE.
# A line that describes the guest is: fact NAME TEXT.
# A round sets up every subject in turn, so that they share the machine's moods.

# shellcheck source=tests/guest/lib/iwarp.sh
. "$TOP/tests/guest/lib/iwarp.sh"
# shellcheck source=tests/guest/lib/storage.sh
. "$TOP/tests/guest/lib/storage.sh"
# shellcheck source=tests/guest/lib/tracing.sh
. "$TOP/tests/guest/lib/tracing.sh"
# shellcheck source=tests/bench/fabrics.sh
. "$TOP/tests/bench/fabrics.sh"

wanted() {
	[[ $1 =~ ^($WORKS)$ ]]
}

# Leaves no server behind, even if the client fails.
run_perftest() (
	trap 'jobs -p | xargs -r kill' EXIT
	between_ends -x "$1" -F "${CONNECT[@]}" "${@:2}"
)

# sample WORK COLUMN SCALE PROGRAM [ARGUMENT...]
# perftest reports zeroes when it has been disturbed in calibrating its clock, and
# can crash on siw. Only a peer is forgiven a failure.
sample() {
	local value

	wanted "$1" || return 0
	for _ in 1 2 3 4 5; do
		if ! run_perftest "${@:4}" >"$SCRATCH/log"; then
			cat "$SCRATCH/log" >&2
			[[ $SUBJECT == @(siw|rxe)* ]] || fail "$4 failed on $SUBJECT"
			continue
		fi
		value=$(awk -v column="$2" -v scale="$3" \
			'/^ *[0-9]+ +[0-9]+ +[0-9.]+ / { print $column * scale; exit }' "$SCRATCH/log")
		if [[ $value == [0-9]* && $value != 0 ]]; then
			echo "$SUBJECT $1 $value"
			return
		fi
	done
	fail "$4 gave no figure on $SUBJECT: $(<"$SCRATCH/log")"
}

# Each run lasts about a second, so PACE says how much faster than rxe it may be.
# perftest would ask for more receives than nes has.
latency() {
	sample latency 5 1 ib_send_lat -s 2 -r 256 -n $((2000 * $1))
}

bandwidth() {
	sample "$1_64k" 4 1 "ib_$1_bw" -s 65536 -n $((640 * $2)) -N
}

large_bandwidth() {
	sample "$1_1m" 4 1 "ib_$1_bw" -s 1048576 -n $((40 * $2)) -N
}

message_rate() {
	sample rate 5 1000 ib_write_bw -s 64 -n $((16000 * $1)) -N
}

list_rate() {
	sample rate_lists 5 1000 ib_write_bw -s 64 -l 16 -n $((16000 * $1)) -N
}

verbs() {
	bench_verbs "$CLIENT_DEVICE${CLIENT_GID:+:$CLIENT_GID}" \
		"$SERVER_DEVICE${SERVER_GID:+:$SERVER_GID}" "$@"
}

own_samples() {
	local work

	for work; do
		! wanted "$work" || verbs "$work" | sed "s/^/$SUBJECT /"
	done
}

# What an idle QP keeps of the allocations that our modules make, and of the one
# that ib_core makes for them. The provider's rings are the program's own memory.
qp_memory() {
	local count

	wanted qp_bytes || return 0
	prepare_tracing
	put 0 $TRACING/tracing_on
	put 8192 $TRACING/buffer_size_kb
	put 1 $TRACING/options/verbose
	put kmem:kmalloc$'\n'kmem:kfree $TRACING/set_event
	count=$(verbs traced)
	awk -v name="$SUBJECT qp_bytes" -v count="$count" '
		function field(key) { match($0, key "=[0-9a-f]+"); return substr($0, RSTART + length(key) + 1, RLENGTH - length(key) - 1) }
		/ kfree: / { delete held[field("ptr")] }
		/ kmalloc: / && /\[rdmasim|call_site=create_qp/ { held[field("ptr")] = field("bytes_alloc") }
		END { for (ptr in held) sum += held[ptr]; print name, sum / count }' $TRACING/trace
	: >$TRACING/set_event
	: >$TRACING/trace
}

random_reads() {
	fio --name=reads --filename="$1" --direct=1 --ioengine=libaio --rw=randread --bs=4k \
		--iodepth=32 --time_based --runtime=2 --thread --gtod_reduce=1 --norandommap \
		--clocksource=clock_gettime --output-format=terse |
		awk -F';' -v name="$SUBJECT nvme" '{ print name, $8 / 1000 }'
}

# The disk does no work, and both ends are on one adapter.
nvme_reads() {
	local namespace=$NVMET/subsystems/$NVME_NQN/namespaces/1 CLIENT_ADDRESS=$SERVER_ADDRESS

	wanted nvme || return 0
	modprobe null_blk
	nvme_target_start "$SERVER_ADDRESS"
	put 0 "$namespace/enable"
	put /dev/nullb0 "$namespace/device_path"
	put 0 "$namespace/buffered_io"
	put 1 "$namespace/enable"
	nvme_connect >"$SCRATCH/log"
	random_reads "$NVME_DISK"
	nvme_stop >"$SCRATCH/log"
}

# Every rank is on the server's adapter, and UCX may not use shared memory.
# On rxe its datagrams fail its check of their destination, so that is off for all.
all_to_all() {
	wanted mpi || return 0
	timeout 10m mpirun --oversubscribe -np 8 --mca pml ucx --mca btl self --mca osc ^ucx \
		-x UCX_TLS=rc,ud -x UCX_NET_DEVICES="$SERVER_DEVICE:1" -x UCX_IB_GID_INDEX="$SERVER_GID" \
		-x UCX_UD_VERBS_ETH_DGID_CHECK=n \
		bench_mpi >"$SCRATCH/log" 2>&1 </dev/null || fail "mpirun on $SUBJECT: $(<"$SCRATCH/log")"
	grep '^mpi_' "$SCRATCH/log" | sed "s/^/$SUBJECT /"
}

# headline PACE BANDWIDTH_PACE
headline() {
	latency "$1"
	bandwidth write "$2"
	message_rate "$1"
}

large_messages() {
	large_bandwidth write "$1"
	large_bandwidth read "$1"
}

local_link() {
	headline 4 16
	large_messages 16
}

# on_infiniband MODEL COMMAND...
on_infiniband() {
	local SERVER_DEVICE=$1_sim0 CLIENT_DEVICE=$1_sim1

	add_adapter "$SERVER_DEVICE" "$1"
	add_adapter "$CLIENT_DEVICE" "$1"
	"${@:2}"
	remove_adapter "$SERVER_DEVICE"
	remove_adapter "$CLIENT_DEVICE"
}

measure_limit() {
	modprobe -a rdmasim_copy_limit null_blk
	on_infiniband mlx4 own_samples trap copy
	! wanted nvme || random_reads /dev/nullb0
}

infiniband_samples() {
	local_link
	list_rate 16
	own_samples threads register
}

mlx4_samples() {
	infiniband_samples
	own_samples idle
	((ROUND > 1)) || qp_memory
}

measure_ib() {
	on_infiniband mlx4 mlx4_samples
}

measure_mlx5() {
	on_infiniband mlx5 infiniband_samples
}

immediate_samples() {
	put immediate "$DEBUGFS/$SERVER_DEVICE/timing"
	put immediate "$DEBUGFS/$CLIENT_DEVICE/timing"
	headline 4 16
}

measure_immediate() {
	on_infiniband mlx4 immediate_samples
}

paging_samples() {
	local CONNECT=(--odp)

	bandwidth write 16
	large_messages 16
}

measure_paging() {
	on_infiniband mlx5 paging_samples
}

measure_mlx4() {
	roce_pair mlx4 local
	nvme_reads
	all_to_all
	roce_unpair
}

measure_hns() {
	roce_pair hns local
	local_link
	roce_unpair
}

# rxe holds the RoCE port for as long as it is loaded.
unload_rxe() {
	wait_until 20 rmmod rdma_rxe 2>/dev/null
}

# With both ends on one device, rxe passes the network stack by, and is at its best.
measure_rxe() {
	ip -batch - <<-END
		link add rxe_if mtu 9000 type veth peer name rxe_peer mtu 9000
		address add 10.1.0.1/24 dev rxe_if
		link set rxe_if up
		link set rxe_peer up
	END
	add_roce_device rxe0 rxe rxe_if
	SERVER_DEVICE=rxe0 SERVER_ADDRESS=10.1.0.1 SERVER_GID=$(await_gid rxe0 10.1.0.1)
	CLIENT_DEVICE=rxe0 CLIENT_GID=$SERVER_GID
	headline 1 1
	own_samples register
	nvme_reads
	all_to_all
	ip link delete rxe_if
	unload_rxe
}

# on_iwarp MODEL COMMAND...: both ends are on one adapter.
on_iwarp() {
	local CONNECT=(-R)

	# TCP between two addresses of one machine goes by lo.
	ip link set lo mtu 9000
	iwarp_alone "$1"
	"${@:2}"
	iwarp_remove_alone
}

measure_cxgb4() {
	on_iwarp cxgb4 local_link
}

measure_siw() {
	on_iwarp siw headline 1 2
}

# The rest run on the first of two nodes, and have their server on the second.

on_both() {
	on 2 "$@" &
	"$@"
	wait $!
}

across_guests() {
	sample latency 5 1 ib_send_lat -s 2 -r 256 -n 1000
	bandwidth write 1
}

# roce_across MODEL|rxe
roce_across() {
	roce_nodes "$1" "$1"
	across_guests
	on_both remove_own_device roce
}

# Named after the node, as roce_nodes and iwarp_server_on have them.
remove_own_device() {
	remove_iwarp_device "$1$NODE"
	[ ! -d /sys/module/rdma_rxe ] || unload_rxe
	[ ! -d /sys/module/siw ] || wait_until 20 rmmod siw 2>/dev/null
}

measure_roce_guests() {
	roce_across mlx4
}

measure_rxe_guests() {
	roce_across rxe
}

add_own_iwarp_device() {
	if [ "$1" = siw_crc ]; then
		# Every implementation, so that siw gets the fastest.
		modprobe -a crc32c libcrc32c iw_cm
		insmod "$TOP/build/bench/siw/siw.ko"
	fi
	add_iwarp_device "iw$NODE" "${1%_crc}" eth0
}

# iwarp_across MODEL|siw|siw_crc
iwarp_across() {
	local CONNECT=(-R)

	on_both add_own_iwarp_device "$1"
	iwarp_server_on 2
	across_guests
	on_both remove_own_device iw
}

measure_iwarp_guests() {
	iwarp_across cxgb4
}

measure_siw_crc_guests() {
	iwarp_across siw_crc
}

measure_siw_guests() {
	iwarp_across siw
}

# The cable takes the network of rdmasim-on.
measure_cable() {
	local SERVER_PREFIX=(on 2) SERVER_ADDRESS=169.254.0.2

	across_guests
}

measure_tcp() {
	wanted write_64k || return 0
	pair 19765 on 2 qperf -- \
		qperf 169.254.0.2 --time 2 --msg_size 65536 --unify_units tcp_bw quit >"$SCRATCH/log"
	awk '$1 == "bw" { print "tcp write_64k", $3 / 1048576 }' <<<"$CLIENT_OUTPUT"
}

describe_guest() {
	local file

	! grep -qs 'TCG\|QEMU Virtual' /proc/cpuinfo || echo "fact emulated yes"
	echo "fact linux $(uname -r | cut -d. -f1,2)"
	echo "fact rdma-core $(rdma_core_release)"
	for file in /sys/devices/system/cpu/vulnerabilities/*; do
		[[ $(<"$file") =~ ^Mitigation:\ ([^\;]*) ]] || continue
		echo "fact mitigation \`${file##*/}\` (${BASH_REMATCH[1]})"
	done
}

# measure ROUNDS WORKS SUBJECT...: WORKS is a regular expression.
measure() {
	local ROUND SUBJECT WORKS=$2 CONNECT=()

	describe_guest
	((RDMASIM_NODES == 1)) || on_both ip link set eth0 mtu 9000
	for ((ROUND = 1; ROUND <= $1; ROUND++)); do
		for SUBJECT in "${@:3}"; do
			("measure_$SUBJECT")
		done
	done
}

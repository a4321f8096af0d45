# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What the tests of regions on demand and of dma-buf share.

for library in bugs/lib/links lib/pingpong lib/perftest lib/middleware lib/tracing; do
	# shellcheck source=/dev/null
	. "$TOP/tests/guest/$library.sh"
done

HUGE_PAGES=/proc/sys/vm/nr_hugepages

# with_memory COMMAND...: with huge pages, a folder on a disk, and swap if the kernel has it.
with_memory() {
	export DISK_FOLDER=$SCRATCH/disk
	trap give_memory_back EXIT
	put 4 $HUGE_PAGES
	modprobe brd rd_nr=2 rd_size=16384
	mke2fs -q -t ext4 -b 4096 /dev/ram0
	mount --mkdir /dev/ram0 "$DISK_FOLDER"
	if [ -e /proc/swaps ]; then
		mkswap -q /dev/ram1
		swapon /dev/ram1
		export HAS_SWAP=1
	fi
	"$@"
}

give_memory_back() {
	[ -z "${HAS_SWAP-}" ] || swapoff /dev/ram1
	umount "$DISK_FOLDER"
	rmmod brd
	put 0 $HUGE_PAGES
}

region_cases() {
	with_memory tap paging_cases "${ENDS[@]}" '!removal_*'
}

# churn SEED ROUNDS
churn() {
	SEED=$1 ROUNDS=$2 with_memory tap paging_churn "${ENDS[@]}"
}

# The page is held until the adapter has gone.
removal_with_a_held_page() {
	tap paging_cases "${ENDS[@]}" 'removal_*' &
	wait_until 60 test -e held
	put 0 "$CONFIGFS/adapters/$SERVER_DEVICE/enable"
	rm held
	wait $!
}

# ucx_on_demand TRANSPORTS
# Debian 12's has UCX_IB_REG_METHODS=odp, but with it crashes when it closes any adapter.
ucx_on_demand() {
	# shellcheck disable=SC2034 # ucx_run reads it
	local UCX_LAUNCHER=(with-newest-ucx env UCX_REG_NONBLOCK_MEM_TYPES=host)

	[ -d /opt/ucx ] || skip "the newest UCX needs x86-64, and micromamba on the host"
	prepare_tracing
	: >"$TRACING/trace"
	put 1 "$TRACING/events/rdmasim/rdmasim_pages/enable"
	ucx_run tag_bw 300000 "$1"
	put 0 "$TRACING/events/rdmasim/rdmasim_pages/enable"
	assert_match 'rdmasim_pages: .* write' "$(<"$TRACING/trace")"
}

# For "cases".
program_cases() {
	run_case "$1 rc_pingpong -o" pingpong rc -o
	run_case "$1 rc_pingpong -O" pingpong rc -o -O
	run_case "$1 rc_pingpong -P" pingpong rc -o -P
	run_case "$1 ib_write_bw" perftest write bw --odp
	run_case "$1 ucx" ucx_on_demand rc_mlx5,ud_mlx5
}

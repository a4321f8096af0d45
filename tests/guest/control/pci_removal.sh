# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: debug
# tier: long
# timeout: 200
#
# Removing an adapter that is a PCI function: in use, in a race, and half made.

# shellcheck source=tests/guest/control/lib/removal.sh
. "$TOP/tests/guest/control/lib/removal.sh"

FAULTS=(/sys/kernel/debug/{failslab,fail_page_alloc})

teardown() {
	local faults

	put 0 "${FAULTS[0]}/probability"
	for faults in "${FAULTS[@]}"; do
		put 0 "$faults/reject-end"
	done
	clean_up
	assert_no_cards
}

pci_removal() {
	A0_PCI=1 removal "$@"
	wait_until 10 no_cards
}

cases() {
	run_case ib/remove pci_removal ib remove
	run_case ib/rmmod pci_removal ib rmmod
	run_case mlx4/namespace pci_removal mlx4 namespace
	run_case hns/unbind pci_removal hns unbind
	run_case hns/interface pci_removal hns interface
	run_case cxgb4/link pci_removal cxgb4 link
}

# Any of these may lose to another, so only the kernel's health is judged.
test_every_route_at_once() {
	local model

	for model in hns cxgb4 hns cxgb4; do
		ip link add sim0 type veth peer name sim1
		add_adapter a0 $model netdev=sim0 pci=1
		{
			rdma link delete a0 &
			rmdir "$CONFIGFS/adapters/a0" &
			ip link delete sim0 &
			rmmod rdmasim_$model &
			put 1 $PCI/rescan &
			unplug unbind 0100:01:00.0 &
			unplug remove 0100:01:00.0 &
			wait
		} 2>>errors
		gone a0
		assert_no_cards
	done
}

# keep_unplugging ROUTE: hits each function as soon as it can, so mostly while
# its adapter is being made.
keep_unplugging() {
	until [ -e stop ]; do
		if unplug "$1" 0100:01:00.0; then
			echo "$1" >>hits
		fi
	done 2>/dev/null
}

test_unplugging_what_is_being_made() {
	local enable=$CONFIGFS/adapters/a0/enable route

	add_adapter a0 mlx4 pci=1
	for route in remove unbind; do
		keep_unplugging $route &
		for _ in {1..6}; do
			put 0 "$enable"
			put 1 "$enable" 2>>errors || true
		done
		touch stop
		wait
		rm stop
		assert_match $route "$(<hits)"
	done
	put 0 "$enable"
	assert_no_cards
	put 1 "$enable"
	assert_ours 0100:01:00.0
}

# A writer of "remove" holds no reference to the function while it waits for the
# rescan lock. Rescans keep that lock busy, so that our own removal waits in front.
test_a_writer_of_remove_is_not_overtaken() {
	local late=0 round rescanner

	add_adapter a0 mlx4 pci=1
	# The writer gets in by chance, so go on until it has.
	for ((round = 0; round < 8 || (!late && round < 48); round++)); do
		put 1 "$CONFIGFS/adapters/a0/enable"
		for rescanner in {1..4}; do
			{
				: >"rescanning$rescanner"
				until [ -e stop ]; do put 1 $PCI/rescan; done
			} &
			wait_until 10 test -e "rescanning$rescanner"
		done
		unplug unbind 0100:01:00.0
		! unplug remove 0100:01:00.0 2>>errors || late=$((late + 1))
		touch stop
		wait
		rm stop rescanning?
		wait_until 10 no_cards
	done
	((late)) || fail 'no writer came between an adapter and its function'
	note "a writer came between them in $late of $round rounds"
}

# Deleting "remove" waits for a writer that is inside it, who needs the rescan lock.
test_a_writer_of_remove_may_be_slow() {
	local writer

	add_adapter a0 mlx4 pci=1
	for _ in {1..4}; do
		put 1 "$CONFIGFS/adapters/a0/enable"
		modprobe rdmasim_slow_remove
		unplug remove 0100:01:00.0 &
		writer=$!
		wait_until 10 grep -q Y /sys/module/rdmasim_slow_remove/parameters/writing
		unplug unbind 0100:01:00.0
		wait_until 20 no_cards
		wait $writer
		rmmod rdmasim_slow_remove
	done
}

test_rescans_through_the_cards_own_files() {
	local file

	add_adapter a0 mlx4 pci=1
	for file in $PCI/devices/0100:01:00.0/rescan /sys/class/pci_bus/0100:01/rescan; do
		put 1 "$file"
		while put 1 "$file"; do :; done 2>>errors &
	done
	remove_adapter a0
	wait
	assert_no_cards
}

# Linux's own scan of a bus warns of a failed allocation, or crashes, so it is spared.
test_no_memory() {
	local enable=$CONFIGFS/adapters/a0/enable faults range figures

	mapfile -t range < <(grep -w -A1 'T pci_scan_root_bus_bridge' /proc/kallsyms | cut -d' ' -f1)
	for faults in "${FAULTS[@]}"; do
		put 32 "$faults/stacktrace-depth"
		put "0x${range[0]}" "$faults/reject-start"
		put "0x${range[1]}" "$faults/reject-end"
	done
	add_adapter a0 mlx4 pci=1
	put 0 "$enable"
	figures=$(starve_write "$enable" 1 0 100 50) || fail "$figures"
	note "$figures"
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: 6.12 debug
# timeout: 200
# quick-cases: regions dmabuf
#
# Regions on demand and of a dma-buf, on InfiniBand.

# shellcheck source=tests/guest/paging/lib/paging.sh
. "$TOP/tests/guest/paging/lib/paging.sh"

dmabuf_regions() {
	modprobe rdmasim_exporter
	with_memory tap dmabuf_cases "${ENDS[@]}"
}

# A pinned region would be stale in each of these.
strict_finds_no_misuse() {
	local adapter

	for adapter in "${ENDS[@]}"; do
		put strict "$DEBUGFS/$adapter/timing"
		put 0 "$DEBUGFS/$adapter/reports"
	done
	tap paging_cases "${ENDS[@]}" 'discarded_*' 'moved_*' 'window_*' 'unmapped_*' 'each_*/RC'
	assert_no_match 'stale-region|buffer-changed' "$(cat "$DEBUGFS"/ib_?/reports)"
	assert_match "WRITE: remote key 0x[0-9a-f]+ allows $(getconf PAGESIZE) bytes at 0x[0-9a-f]+, but not all lead to memory that can be written" \
		"$(<"$DEBUGFS/ib_s/reports")"
}

cases() {
	use_link mlx5 infiniband
	run_case regions region_cases
	run_case churn churn 1 3
	run_case dmabuf dmabuf_regions
	is_debug_kernel || program_cases infiniband
	run_case strict strict_finds_no_misuse
	run_case removal removal_with_a_held_page
}

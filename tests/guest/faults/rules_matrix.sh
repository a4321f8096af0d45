# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# kernels: 6.1 debug
# tier: long
# timeout: 600
#
# Every kind of rule on every link, also under KASAN and lockdep.

# shellcheck source=tests/guest/faults/lib/rules.sh
. "$TOP/tests/guest/faults/lib/rules.sh"

cases() {
	local kind transport

	for kind in rule event; do
		run_case "infiniband_${kind}s" on_infiniband mlx4 ${kind}_cases
		run_case "hns_local_${kind}s" on_roce hns local ${kind}_cases
		run_case "mlx5_${kind}s" on_infiniband mlx5 ${kind}_cases '!ib_*'
		run_case "mlx4_wire_${kind}s" on_roce mlx4 wire ${kind}_cases
		run_case "cxgb4_${kind}s" on_iwarp cxgb4 ${kind}_cases
		run_case "nes_${kind}s" on_iwarp nes ${kind}_cases '!srq_*'
	done
	for transport in rc xrc; do
		run_case "${transport}_infiniband" over $transport on_infiniband mlx4 once_cases
		run_case "${transport}_local" over $transport on_roce hns local once_cases
		run_case "${transport}_wire" over $transport on_roce hns wire once_cases
	done
	run_case dc_infiniband over dc on_infiniband mlx5 once_cases
	run_case dc_local over dc on_roce mlx5 local once_cases
	run_case dc_wire over dc on_roce mlx5 wire once_cases
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# tier: long
# kernels: 6.12 6.1 debug
# timeout: 600
#
# DC, direct verbs and DEVX on every link and timing, with the slow cases and
# more random input.

# shellcheck source=tests/guest/mlx5/lib/own_programs.sh
. "$TOP/tests/guest/mlx5/lib/own_programs.sh"

setup() {
	infiniband_pair
}

all_three() {
	quick_dc
	direct
	devx
}

everything_on_roce() {
	all_three
	dc 'long_each*' 'long_target*'
}

more_random() {
	export SEED=2 ROUNDS=200

	direct 'random_*'
	random_commands
}

cases() {
	run_case infiniband dc 'long_each*' 'long_target*'
	run_case strict with_timing strict all_three
	run_case immediate with_timing immediate all_three
	run_case local on_roce local everything_on_roce
	run_case wire on_roce wire everything_on_roce
	run_case reborn on_roce local dc_replacing special_reborn_adapter
	run_case removed on_roce local dc_replacing special_removed_adapter
	run_case full_target dc 'long_*crowd' 'long_patient*'
	run_case full_target_wire on_roce wire dc long_crowd
	run_case random more_random
}

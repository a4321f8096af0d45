# SPDX-License-Identifier: GPL-2.0-only
"""The shared folder on the other kernels, between nodes, and without virtiofsd."""

import os
import re
from unittest import mock

from test_folder import CHECKS, FolderCase


class Folder(FolderCase):
    def test_on_6_1(self):
        self.check_folder("--kernel", "6.1")

    def test_on_the_debug_kernel(self):
        self.check_folder("--kernel", "debug")

    def test_two_nodes_append_to_one_file(self):
        write = "exec 3>>log; for n in $(seq 200); do echo $0 $n >&3; done"
        script = 'rdmasim-on node2 sh -c "$0" two & sh -c "$0" one; wait; wc -l <log'
        lines = self.output_of("-m", "none", "-n", "2", "sh", "-c", script, write)
        self.assertEqual(lines, "400\n")
        expected = [f"{node} {n}" for node in ("one", "two") for n in range(1, 201)]
        self.assertCountEqual((self.cwd / "log").read_text().splitlines(), expected)

    def test_two_nodes_get_right_data_or_a_refusal(self):
        result = self.vm("-m", "none", "-n", "2", "python3", "-S", "-", stdin=CHECKS.read_bytes())
        log = result.stderr.decode()
        if "not safe for several nodes" not in log:
            self.assertEqual(result.returncode, 0, log)
            self.check_results()
            return
        # unittest says ERROR of a call that was refused, and FAIL of a wrong result.
        refused = ("a_file_outlives_its_name", "fifo", "shared_mapping", "socket")
        outcomes = set(re.findall(r"^(ERROR|FAIL): test_(\w+)", log, re.MULTILINE))
        self.assertEqual(outcomes, {("ERROR", name) for name in refused}, log)
        self.assertEqual((self.cwd / "appended").read_bytes(), b"abc")
        self.assertEqual((self.cwd / "mapped-appending").read_bytes(), b"......")

    @mock.patch.dict(os.environ, RDMASIM_VIRTIOFSD="false")
    def test_data_is_safe_without_virtiofsd(self):
        result = self.vm(
            *("-m", "none", "python3", "-S", "-", "Folder.test_append", "Folder.test_locks"),
            stdin=CHECKS.read_bytes(),
        )
        self.assertEqual(result.returncode, 0, result.stderr.decode())
        self.assertIn(b"virtiofsd cannot run", result.stderr)
        self.assertEqual((self.cwd / "appended").read_bytes(), b"abc")

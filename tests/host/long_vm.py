# SPDX-License-Identifier: GPL-2.0-only
"""The rest of what rdmasim-vm offers."""

import os
import pty
import signal
import subprocess

from vm_case import TOP, VmCase


class Session(VmCase):
    def test_shell_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start("-m", "none", stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        self.expect(ours, b"# ")
        os.write(ours, b"sh -c 'echo $((6 * 7)); exec sleep 1000'\n")
        self.expect(ours, b"42")
        os.write(ours, b"\x03")
        self.expect(ours, b"# ")
        os.write(ours, b"exit $?\n")
        self.assertEqual(process.wait(60), 128 + signal.SIGINT)

    def test_time_out(self):
        result = self.vm("-m", "none", "--timeout", "1", "sleep", "1000")
        self.assertEqual(result.returncode, 124)
        self.assertIn(b"timed out", result.stderr)

    def test_a_time_out_shows_what_is_blocked(self):
        script = "fsfreeze --freeze / && touch /frozen"
        result = self.vm("-m", "none", "--timeout", "5", "sh", "-c", script)
        self.assertEqual(result.returncode, 124)
        self.assertRegex(result.stderr.decode(), r"task:touch +state:D")

    def test_missing_command(self):
        result = self.vm("-m", "none", "no-such-program")
        self.assertEqual(result.returncode, 127)
        self.assertIn(b"no-such-program", result.stderr)

    def test_reader_goes_away(self):
        process = self.start("-m", "none", "yes", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        self.expect(process.stdout.fileno(), b"y\n")
        with open(os.devnull) as null:
            os.dup2(null.fileno(), process.stdout.fileno())
        self.assertEqual(process.wait(60), -signal.SIGPIPE)


class Adapters(VmCase):
    def test_every_model_and_opensm(self):
        models = "mlx4,mlx4-roce,mlx5-roce,mlx5,hns,cxgb4,cxgb3,nes,amso1100"
        script = "ibv_devinfo | grep -c PORT_ACTIVE; ls /sys/class/infiniband; sminfo -C mlx4_sim0"
        lines = self.output_of("-m", models, "--opensm", "sh", "-c", script).splitlines()
        self.assertIn("SMINFO_MASTER", lines.pop())
        names = ["amso1100_sim0", "cxgb3_sim0", "cxgb4_sim0", "hns_sim0"]
        names += ["mlx4_roce0", "mlx4_sim0", "mlx4_sim1"]
        names += ["mlx5_roce0", "mlx5_sim0", "mlx5_sim1", "nes_sim0"]
        self.assertEqual(lines, [str(len(names)), *names])

    def test_opensm_with_mlx5_alone(self):
        script = "ls /sys/class/infiniband; sminfo -C mlx5_sim1"
        lines = self.output_of("-m", "mlx5", "--opensm", "sh", "-c", script).splitlines()
        self.assertIn("SMINFO_MASTER", lines.pop())
        self.assertEqual(lines, ["mlx5_sim0", "mlx5_sim1"])

    def test_three_nodes(self):
        script = "for n in 1 2 3; do echo $n | rdmasim-on node$n sh -c 'uname -n; cat'; done"
        output = self.output_of("-m", "none", "--nodes", "3", "sh", "-c", script)
        self.assertEqual(output.split(), ["node1", "1", "node2", "2", "node3", "3"])

    def test_one_subnet(self):
        lid = "cat /sys/class/infiniband/mlx5_sim1/ports/1/lid"
        script = f"{lid}; rdmasim-on node2 {lid}; ibnetdiscover | grep -c ^Ca; "
        script += "mpirun -H node1,node2 --mca pml ucx --mca btl self -x UCX_TLS=rc,ud "
        script += f"python3 -BS {TOP}/tests/guest/lib/mpi_exchange.py"
        options = ("-m", "mlx5", "--nodes", "2", "--read-only", TOP)
        output = self.output_of(*options, "sh", "-c", script)
        self.assertEqual(output.split()[:3], ["0x3", "0x403", "4"])
        self.assertEqual(output.count("has the right data"), 2, output)

    def test_one_manager_or_one_each(self):
        script = "for n in 1 2; do rdmasim-on node$n sh -c 'pgrep -c opensm; saquery -c'; done"
        for options, managers in (((), ["1", "0"]), (("--separate-fabrics",), ["1", "1"])):
            output = self.output_of("--nodes", "2", "--opensm", *options, "sh", "-c", script)
            self.assertEqual([line for line in output.splitlines() if line.isdigit()], managers)

    def test_mpi_across_nodes(self):
        # UCX may use nothing but the adapter, whose wire is RoCEv2.
        output = self.output_of(
            *("--models", "hns", "--nodes", "2", "--read-only", TOP, "--"),
            *("mpirun", "-H", "node1,node2", "--mca", "pml", "ucx", "--mca", "btl", "self"),
            *("-x", "UCX_TLS=rc,ud", "python3", "-BS", TOP / "tests/guest/lib/mpi_exchange.py"),
        )
        self.assertEqual(output.count("has the right data"), 2, output)

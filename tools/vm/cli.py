# SPDX-License-Identifier: GPL-2.0-only
"""The command line of rdmasim-vm."""

import argparse
import contextlib
import os
import random
import re
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import (
    CHECKOUT,
    FAILED,
    MISUSED,
    PACKAGE,
    VERSION,
    VmError,
    VmTimeoutError,
    capture,
    checkout,
    console,
    reports,
)
from .arch import ARCHES, ARM64, DEFAULT_ARCH, Arch
from .initramfs import GUEST_BIN, SYSTEM_PATH
from .kernel import Kernel, installed_kernel
from .machine import INFINIBAND_MODELS, KERNEL_MODELS, MODELS, ROCE_MODELS, TIMINGS, Machine, Share
from .qemu import Cluster
from .session import ERRAND_SECONDS, Session

MAX_NODES = 16
MAX_CPUS = 16
MAX_SEED = 2**32 - 1
LOG_LINES = 300
# What means something in a root that is not this machine's.
PORTABLE_VARIABLES = re.compile(r"TERM|RDMASIM_\w+")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(FAILED, f"{self.prog}: {message}\nTry '{self.prog} --help'.\n")


def count_up_to(limit: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= limit:
            raise argparse.ArgumentTypeError(f"'{text}' is not a number from 1 to {limit}")
        return int(text)

    return parse


def mebibytes(text: str) -> int:
    match = re.fullmatch(r"(\d+)([MG]?)", text.upper())
    size = int(match[1]) * (1024 if match[2] == "G" else 1) if match else 0
    if size < 256:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size of 256M or more, such as 4G")
    return size


def seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"'{text}' is not a time, such as 90, 10m or 2h")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def model_list(text: str) -> list[str]:
    names = [] if text == "none" else list(dict.fromkeys(text.split(",")))
    for name in names:
        if name not in MODELS:
            raise argparse.ArgumentTypeError(f"no model '{name}': there are {', '.join(MODELS)}")
        if name in ROCE_MODELS and "rxe" in names:
            raise argparse.ArgumentTypeError(f"rxe and {name} both need UDP port 4791")
    return names


def seed(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text) or int(text) > MAX_SEED:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0 to {MAX_SEED}")
    return int(text)


def kind_list(text: str) -> list[str]:
    kinds = text.split(",")
    for kind in kinds:
        if kind not in reports.KINDS:
            known = ", ".join(reports.KINDS)
            raise argparse.ArgumentTypeError(f"no kind of misuse '{kind}': there are {known}")
    return kinds


def architecture(text: str) -> Arch:
    for arch in ARCHES.values():
        if text in (arch.name, arch.machine):
            return arch
    raise argparse.ArgumentTypeError(f"no architecture '{text}': there are {', '.join(ARCHES)}")


def folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a folder")
    return Path(text).resolve()


def check_foreign(parser: Parser, args: argparse.Namespace) -> None:
    """A guest of another architecture can use nothing that this machine has installed."""
    option = f"--arch {args.arch.name}"
    if args.arch != ARM64:
        parser.error(f"{option} needs such a machine")
    if not CHECKOUT:
        parser.error(f"{option} needs such a machine, or a checkout of rdmasim")
    if args.root == "host":
        parser.error(f"{option} cannot have --root host on this machine")
    if args.accel == "kvm":
        parser.error(f"{option} cannot have --accel kvm on this machine")
    if args.kernel not in ARM64.kernels:
        parser.error(f"{option} needs one of these kernels: {', '.join(ARM64.kernels)}")


def has_infiniband(args: argparse.Namespace) -> bool:
    return not set(args.models).isdisjoint(INFINIBAND_MODELS)


def parse_args() -> argparse.Namespace:
    parser = Parser(
        prog="rdmasim-vm",
        usage="%(prog)s [OPTION...] [--] [COMMAND [ARG...]]",
        description="Run a command, or else a shell, in the current folder of a QEMU guest "
        "that has RDMA adapters.",
        epilog="The exit status is the command's, 123 if --strict found misuse, 124 after a "
        "time-out, and 125 if the guest crashed or could not start.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add("-m", "--models", type=model_list, default=["mlx4"], metavar="LIST",
        help=f"none, or a list with commas of {', '.join(MODELS)} (default: mlx4)")
    add("--arch", type=architecture, default=DEFAULT_ARCH,
        help=f"{' or '.join(ARCHES)} (default: this machine's)" if CHECKOUT
        else "only this machine's: another needs a checkout of rdmasim")
    add("-k", "--kernel", default="6.12" if CHECKOUT else None,
        help=f"{', '.join(checkout.KERNELS)}, or a release in /boot (default: 6.12)" if CHECKOUT
        else "a release in /boot (default: the running one, or else the newest with rdmasim)")
    add("--kernel-args", default="", metavar="ARGS",
        help="add to each kernel's command line; mitigations=auto undoes mitigations=off")
    add("-r", "--root", default="debian12" if CHECKOUT else "host",
        help=f"{', '.join(checkout.ROOTS) + ', ' if CHECKOUT else ''}an ext4 image, or host for "
        "this machine's files; changes to it are dropped (default: %(default)s)")
    add("-n", "--nodes", type=count_up_to(MAX_NODES), default=1, metavar="N",
        help="start N guests on a private network; 'ssh node2 COMMAND' reaches another")
    add("--separate-fabrics", action="store_true",
        help="give each node its own InfiniBand subnet, and not one for all")
    add("-c", "--cpus", type=count_up_to(MAX_CPUS), default=2, metavar="N",
        help="processors of each guest (default: 2)")
    add("--memory", type=mebibytes, default=2048, metavar="SIZE",
        help="memory of each guest (default: 2G)")
    add("--numa-nodes", type=count_up_to(MAX_CPUS), default=1, metavar="N",
        help="divide each guest's processors and memory among N NUMA nodes (default: 1)")
    add("-t", "--timeout", type=seconds, metavar="TIME",
        help="stop the command after this many seconds, or 10m, or 2h")
    add("--opensm", action="store_true", help="run opensm, and bring up the subnet and IPoIB")
    add("--services", action="store_true", help="run udev and the system's D-Bus")
    add("--strict", action="store_true",
        help="find bugs: strict timing, then show the adapters' reports and fail on misuse")
    add("--timing", choices=TIMINGS, help="when adapters carry out requests (default: mixed)")
    add("--seed", type=seed, metavar="N",
        help="repeat the adapters' choices (default: 0, or a random one with --strict)")
    add("--ignore", type=kind_list, action="extend", default=[], metavar="KINDS",
        help=f"misuse not to report: a list with commas of {', '.join(reports.KINDS)}")
    add("--capture", type=Path, metavar="FILE",
        help="record the packets of every rdmasim adapter, for Wireshark")
    add("-w", "--writable", type=folder, action="append", default=[], metavar="DIR",
        help="let the guest write to DIR, as it can to the current folder")
    add("--read-only", type=folder, action="append", default=[], metavar="DIR",
        help="share DIR, or the current folder, but only for reading")
    add("--accel", choices=("auto", "kvm", "tcg"), default="auto",
        help="KVM or emulation (default: KVM where it works)")
    add("--logs", type=Path, metavar="DIR", help="keep each kernel's log as DIR/nodeN.log")
    add("--no-build", action="store_true",
        help="use the modules as they were last built" if CHECKOUT else argparse.SUPPRESS)
    add("--version", action="version", version=f"%(prog)s {VERSION}")

    args = parser.parse_args()
    if args.command[:1] == ["--"]:
        del args.command[0]
    if args.opensm and not has_infiniband(args):
        parser.error("--opensm needs the mlx4 or the mlx5 model")
    if not args.arch.is_native:
        check_foreign(parser, args)
    if args.cpus % args.numa_nodes:
        parser.error(f"--cpus must be a multiple of --numa-nodes, and is {args.cpus}")
    if args.strict:
        if args.timing not in (None, "strict"):
            parser.error(f"--strict cannot have --timing {args.timing}")
        args.timing = "strict"
        if args.seed is None:
            args.seed = random.randint(0, MAX_SEED)
    return args


def find_kernel(args: argparse.Namespace) -> Kernel:
    if CHECKOUT and args.kernel in checkout.KERNELS:
        kernel = checkout.kernel(args.kernel, args.arch, build=not args.no_build)
    else:
        simulated = any(model not in KERNEL_MODELS for model in args.models)
        kernel = installed_kernel(args.kernel, need_rdmasim=simulated)
    for model, module in KERNEL_MODELS.items():
        if model in args.models and not kernel.has_module(module):
            raise VmError(f"the kernel {kernel.modules.name} was built without {model}")
    return kernel


def find_image(root: str, arch: Arch) -> Path | None:
    if root == "host":
        return None
    if CHECKOUT and root in checkout.ROOTS:
        return checkout.root(root, arch)
    if not os.path.isfile(root):
        raise VmError(f"no root '{root}': it is neither a known name nor a file")
    return Path(root).resolve()


def folder_shares(args: argparse.Namespace) -> list[Share]:
    writable = dict.fromkeys([Path.cwd(), *args.writable], True)
    writable |= dict.fromkeys(args.read_only, False)
    if writable.pop(Path("/"), False):
        raise VmError("/ cannot be writable: run from another folder, or give --read-only /")
    return [Share(path, path, may_write) for path, may_write in writable.items()]


def kernel_shares(kernel: Kernel) -> list[Share]:
    modules = Share(kernel.modules, Path("/lib/modules", kernel.modules.name), False)
    return [modules, *(Share(path, path, False) for path in kernel.linked)]


def module_parameters(args: argparse.Namespace) -> dict[str, str]:
    ignore = ",".join(dict.fromkeys(args.ignore)) or None
    given = {"timing": args.timing, "seed": args.seed, "ignore": ignore}
    return {name: str(value) for name, value in given.items() if value is not None}


def describe(args: argparse.Namespace, scratch: Path) -> Machine:
    # Finding the kernel may start a long build, so it comes after what can be refused.
    folders = folder_shares(args)
    if args.capture:
        args.capture.open("ab").close()
        folders.append(capture.share(scratch))
    image = find_image(args.root, args.arch)
    kernel = find_kernel(args)
    return Machine(
        arch=args.arch,
        kernel=kernel,
        image=image,
        agent=checkout.agent(args.arch) if CHECKOUT else PACKAGE / "guest/rdmasim-agent",
        busybox=None if args.arch.is_native else checkout.busybox(args.arch),
        shares=sorted(folders + kernel_shares(kernel), key=lambda share: share.target),
        models=args.models,
        opensm=args.opensm,
        capture=bool(args.capture),
        services=args.services,
        kernel_args=args.kernel_args,
        nodes=args.nodes,
        one_subnet=args.nodes > 1 and has_infiniband(args) and not args.separate_fabrics,
        cpus=args.cpus,
        memory_mib=args.memory,
        numa_nodes=args.numa_nodes,
        parameters=module_parameters(args),
    )


def environment(machine: Machine) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if not machine.image or PORTABLE_VARIABLES.fullmatch(name)
    }
    env["PATH"] = ":".join(filter(None, (GUEST_BIN, env.get("PATH"), SYSTEM_PATH)))
    env["RDMASIM_NODES"] = str(machine.nodes)
    if machine.nodes > 1:
        env["OMPI_MCA_plm_rsh_agent"] = env["PRTE_MCA_plm_ssh_agent"] = "rdmasim-rsh"
        env.setdefault("PDSH_RCMD_TYPE", "ssh")
    # A shared folder is a file system of its own, and its repository may begin above it.
    env.setdefault("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")
    # The command runs as root, whoever started the guest.
    env["OMPI_ALLOW_RUN_AS_ROOT"] = env["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1"
    return env


def show_logs(cluster: Cluster, failed: bool) -> None:
    for guest in cluster.guests:
        if not guest.process:
            continue
        log = console.read(guest.console)
        if failed and guest.process.returncode > 0:
            log += console.read(guest.errors)
        if log and (failed or console.has_report(log)):
            print(f"rdmasim-vm: the log of node{guest.node}:", file=sys.stderr)
            print(*log.splitlines()[-LOG_LINES:], sep="\n", file=sys.stderr)


def judge(session: Session, status: int) -> int:
    """Show the reports, and return the wait status that --strict makes of the command's."""
    try:
        session.wait_for_agent(ERRAND_SECONDS)
        misused = reports.show(session)
    except VmError as error:
        message = f"cannot read the reports: {error}"
        if not status:
            raise VmError(message) from error
        print(f"rdmasim-vm: {message}", file=sys.stderr)
        return status
    if misused:
        print("rdmasim-vm: the command misused an adapter", file=sys.stderr)
    return status or (MISUSED << 8 if misused else 0)


def end_capture(session: Session) -> None:
    """If this fails, the file lacks only its last packets."""
    try:
        capture.stop(session)
    except VmError as error:
        print(f"rdmasim-vm: cannot end the capture: {error}", file=sys.stderr)


def explain_hang(args: argparse.Namespace, session: Session) -> None:
    """Reports and packets often say what a command was waiting for, if the guest still answers."""
    with contextlib.suppress(VmError):
        session.kill()
        if args.capture:
            end_capture(session)
        if args.strict:
            reports.show(session)


def run(args: argparse.Namespace, scratch: Path, boots_left: int = 3) -> int:
    machine = describe(args, scratch)
    if args.logs:
        args.logs.mkdir(parents=True, exist_ok=True)
    cluster = Cluster(machine, args.logs or scratch)
    shell = "bash" if machine.image else os.environ.get("SHELL", "sh")
    failed = booted = again = False
    try:
        cluster.start(args.accel, scratch)
        session = Session(cluster)
        session.wait_for_boot()
        booted = True
        if args.strict:
            print(f"rdmasim-vm: strict timing, with --seed {args.seed}", file=sys.stderr)
        status = session.run(args.command or [shell], environment(machine), args.timeout)
        if args.capture:
            end_capture(session)
        return judge(session, status) if args.strict else status
    except VmError as error:
        logs = (console.read(guest.console) for guest in cluster.guests if guest.process)
        again = not booted and boots_left > 1 and any(map(console.emulator_misfired, logs))
        failed = True
        if not again:
            if isinstance(error, VmTimeoutError):
                cluster.dump_tasks()
                if booted and (args.strict or args.capture):
                    explain_hang(args, session)
            raise
    finally:
        cluster.stop()
        if not again:
            show_logs(cluster, failed)
        if booted and args.capture:
            capture.merge(scratch, machine.nodes, args.capture)
    return run(args, scratch, boots_left - 1)


def die_of(number: int) -> int:
    """End as the command did, since a shell treats death by Ctrl-C specially."""
    if number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)
    return 128 + number


def main() -> int:
    # A socket of ours must not take the number of a closed standard stream.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)

    args = parse_args()
    # Once the command runs, the session passes on all of these but SIGUSR1.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        with tempfile.TemporaryDirectory(prefix="rdmasim-vm.") as scratch:
            code = os.waitstatus_to_exitcode(run(args, Path(scratch)))
    except KeyboardInterrupt:
        code = -signal.SIGINT
    except (VmError, OSError) as error:
        with contextlib.suppress(OSError):
            print(f"rdmasim-vm: {error}", file=sys.stderr)
        return error.status if isinstance(error, VmError) else FAILED
    return die_of(-code) if code < 0 else code

# SPDX-License-Identifier: GPL-2.0-only
"""Starting and stopping the guests."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from . import VmError, cache_dir, initramfs, virtiofs, write_to_cache
from .arch import X86_64, Arch
from .machine import Machine, Share
from .process import die_with_parent

# A guest on a busy host loses the processor for seconds, hence the patient watchdogs.
KERNEL_ARGS = (
    "loglevel=5 panic=-1 oops=panic sysrq_always_enabled "
    "mitigations=off nokaslr watchdog_thresh=30 "
    "rcupdate.rcu_cpu_stall_timeout=60 rcupdate.rcu_expedited=1 cryptomgr.notests "
    "audit=0 apparmor=0"
)
KVM_PROBE_SECONDS = 5


def bare_machine(arch: Arch, accelerator: str) -> list[str]:
    command = [arch.qemu, "-machine", arch.board]
    command += ["-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"]
    if accelerator == "kvm":
        return [*command, "-accel", "kvm", "-cpu", "host"]
    return [*command, "-accel", "tcg,thread=multi", "-cpu", arch.emulated_cpu]


def processor_runs_guests(arch: Arch) -> bool:
    """An x86 machine may have /dev/kvm without VT-x or AMD-V, for kernels built for PVM alone."""
    if arch is not X86_64:
        return True
    return not {"vmx", "svm"}.isdisjoint(Path("/proc/cpuinfo").read_text().split())


def kvm_works(arch: Arch, image: Path) -> bool:
    """/dev/kvm can open and still run nothing, so boot the kernel with no root and see."""
    if not arch.is_native or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    if not processor_runs_guests(arch):
        return False
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    verdict = cache_dir() / "kvm"
    with contextlib.suppress(OSError, ValueError):
        known_id, works = verdict.read_text().split()
        if known_id == boot_id:
            return works == "yes"

    command = [*bare_machine(arch, "kvm"), "-m", "512", "-smp", "2", "-serial", "stdio"]
    command += ["-kernel", str(image), "-append", f"{arch.kernel_args} {KERNEL_ARGS}"]
    try:
        log = subprocess.run(
            command, input=b"", capture_output=True, timeout=KVM_PROBE_SECONDS, check=False
        ).stdout
    except subprocess.TimeoutExpired:
        log = b""
    booted = b"Unable to mount root fs" in log
    write_to_cache(verdict, f"{boot_id} {'yes' if booted else 'no'}\n".encode())
    return booted


def escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def export(tag: str, path: Path, writable: bool) -> list[str]:
    options = f"local,path={escape(path)},mount_tag={tag},security_model=none,multidevs=remap"
    return ["-virtfs", options + ("" if writable else ",readonly=on")]


def processors_and_memory(machine: Machine, shared: bool) -> list[str]:
    """Each NUMA node is a socket. virtiofsd needs memory that is shared."""
    count = machine.numa_nodes
    cpus, mib = machine.cpus // count, machine.memory_mib // count
    backend = "memory-backend-memfd,share=on" if shared else "memory-backend-ram"
    args = ["-smp", f"{machine.cpus},sockets={count}", "-m", str(mib * count)]
    for node in range(count):
        args += ["-object", f"{backend},id=ram{node},size={mib}M"]
        if count > 1:
            args += ["-numa", f"node,memdev=ram{node},cpus={node * cpus}-{(node + 1) * cpus - 1}"]
    return args if count > 1 else [*args, "-machine", "memory-backend=ram0"]


class Guest:
    """One QEMU process."""

    def __init__(self, node: int, logs: Path) -> None:
        self.node = node
        self.console = logs / f"node{node}.log"
        self.errors = logs / f"node{node}.qemu.log"
        self.args: list[str] = []
        self.inherited: list[socket.socket] = []
        self.process: subprocess.Popen[bytes] | None = None
        self.monitor = self.add_channel("monitor")
        self.args += ["-mon", "chardev=monitor"]

    def add_channel(self, name: str) -> socket.socket:
        ours, theirs = socket.socketpair()
        self.inherited.append(theirs)
        self.args += ["-chardev", f"socket,id={name},fd={theirs.fileno()}"]
        return ours

    def add_virtiofs(self, tag: str, connection: socket.socket) -> None:
        self.inherited.append(connection)
        self.args += ["-chardev", f"socket,id={tag},fd={connection.fileno()}"]
        self.args += ["-device", f"vhost-user-fs-pci,chardev={tag},tag={tag}"]

    def add_interface(self, network: int, alone: bool) -> None:
        device = f"virtio-net-pci,mac=52:54:00:00:{network:02x}:{self.node:02x},romfile="
        # A hub with no other port would hold frames for ever, and stall the interface.
        if not alone:
            self.args += ["-netdev", f"hubport,id=eth{network},hubid={network}"]
            device += f",netdev=eth{network}"
        self.args += ["-device", device]

    def add_cable(self, network: int, end: socket.socket) -> None:
        self.inherited.append(end)
        name = f"cable{end.fileno()}"
        self.args += ["-netdev", f"socket,id={name},fd={end.fileno()}"]
        self.args += ["-netdev", f"hubport,id={name}-port,hubid={network},netdev={name}"]

    def start(self, machine: Machine, common: list[str], kernel_args: str) -> None:
        command = [*common, *self.args, "-append", f"{kernel_args} node={self.node}"]
        command += ["-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console"]
        if machine.image:
            drive = f"file={escape(machine.image)},format=raw,if=virtio,snapshot=on"
            command += ["-drive", drive]
        else:
            command += export("root", Path("/"), writable=False)

        with self.console.open("wb") as console, self.errors.open("wb") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=errors,
                pass_fds=[end.fileno() for end in self.inherited],
                start_new_session=True,
                preexec_fn=die_with_parent,
            )
        for end in self.inherited:
            end.close()

    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def sysrq(self, key: str) -> None:
        """A break on the serial line, then a key, is SysRq. It needs only interrupts."""
        assert self.process and self.process.stdin
        with contextlib.suppress(OSError):
            self.monitor.sendall(b"chardev-send-break console\n")
            time.sleep(0.2)
            os.write(self.process.stdin.fileno(), key.encode())

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


class Cluster:
    """The guests and their networks, which are socket pairs that meet in the first guest."""

    def __init__(self, machine: Machine, logs: Path) -> None:
        self.machine = machine
        self.guests = [Guest(node, logs) for node in range(1, machine.nodes + 1)]
        self.daemons: list[virtiofs.Daemon] = []
        first = self.guests[0]
        self.port = first.add_channel("port")
        first.args += ["-device", "virtio-serial-pci,max_ports=2"]
        first.args += ["-device", "virtserialport,chardev=port,nr=1"]

        # The last network carries rdmasim-on, so that a test may break the others.
        for network in range(machine.networks + (machine.nodes > 1)):
            for guest in self.guests:
                guest.add_interface(network, alone=machine.nodes == 1)
            for guest in self.guests[1:]:
                near, far = socket.socketpair()
                first.add_cable(network, near)
                guest.add_cable(network, far)

    def add_virtiofs(self, tag: str, folder: Path, scratch: Path) -> None:
        """For every guest, or for none."""
        count = len(self.guests)
        for _ in range(count):
            self.daemons.append(virtiofs.serve(folder, count == 1, scratch))
        for guest, daemon in zip(self.guests, self.daemons[-count:], strict=True):
            guest.add_virtiofs(tag, daemon.connection)

    def add_share(self, tag: str, share: Share, scratch: Path) -> initramfs.Mount:
        """9p is enough for reading, and needs neither a daemon nor shared memory."""
        if share.writable:
            try:
                self.add_virtiofs(tag, share.source, scratch)
                return initramfs.Mount("virtiofs", tag, share)
            except virtiofs.UnavailableError as error:
                print(
                    f"rdmasim-vm: {share.source} will have no FIFOs, sockets or shared mappings, "
                    f"since virtiofsd cannot run: {error}",
                    file=sys.stderr,
                )
        for guest in self.guests:
            guest.args += export(tag, share.source, share.writable)
        return initramfs.Mount("9p", tag, share)

    def start(self, accelerator: str, scratch: Path) -> None:
        machine, arch = self.machine, self.machine.arch
        if not shutil.which(arch.qemu):
            raise VmError(f"{arch.qemu} is needed: install {arch.qemu_package}")
        image = machine.kernel.boot_image()
        if accelerator == "auto":
            accelerator = "kvm" if kvm_works(arch, image) else "tcg"
        mounts = [
            self.add_share(f"share{number}", share, scratch)
            for number, share in enumerate(machine.shares)
        ]
        initrd = scratch / "initramfs"
        initrd.write_bytes(initramfs.build(machine, mounts))
        common = [*bare_machine(arch, accelerator), "-kernel", str(image)]
        common += ["-initrd", str(initrd), *processors_and_memory(machine, bool(self.daemons))]
        # The emulator does not see virtiofsd fill a page, and would go on running the code
        # that was there before. It does see the guest clear the page first.
        clear_pages = accelerator == "tcg" and bool(self.daemons)
        kernel_args = [arch.kernel_args, KERNEL_ARGS, f"init_on_alloc={clear_pages:d}"]
        # modprobe finds these on the command line.
        kernel_args += [f"rdmasim.{name}={value}" for name, value in machine.parameters.items()]
        # Of two values for one setting, the kernel takes the later.
        kernel_args.append(machine.kernel_args)
        for guest in self.guests:
            guest.start(machine, common, " ".join(kernel_args))

    def dump_tasks(self) -> None:
        """Have each kernel log its blocked tasks, and what its processors are doing."""
        # The tasks are logged as KERN_INFO, which the console shows from level 7.
        for key in "7wl":
            for guest in self.guests:
                guest.sysrq(key)
            self.wait_for_quiet_consoles()

    def wait_for_quiet_consoles(self) -> None:
        logged = -1
        for _ in range(10):
            time.sleep(1)
            before, logged = logged, sum(guest.console.stat().st_size for guest in self.guests)
            if logged == before:
                return

    def stop(self) -> None:
        for guest in self.guests:
            guest.stop()
        for daemon in self.daemons:
            daemon.stop()

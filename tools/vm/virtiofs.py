# SPDX-License-Identifier: GPL-2.0-only
"""virtiofsd, which serves one writable folder to one guest.

There are two programs of that name: the one in C that came with QEMU until 7.2,
and its successor in Rust. $RDMASIM_VIRTIOFSD names one in place of the system's.
"""

import functools
import os
import resource
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

from .process import die_with_parent

PLACES = ("/usr/libexec/virtiofsd", "/usr/lib/virtiofsd", "/usr/lib/qemu/virtiofsd")
# VHOST_USER_GET_FEATURES, in version 1 of the protocol, has no body and changes nothing.
GET_FEATURES = struct.pack("=III", 1, 1, 0)
REPLY_SIZE = len(GET_FEATURES) + 8
ALL_IDS = 2**32 - 1


class UnavailableError(Exception):
    """virtiofsd cannot run on this machine, as this user, or for so many guests."""


@functools.cache
def find() -> tuple[str, str]:
    """The program and its help, which tells what it can do."""
    chosen = os.environ.get("RDMASIM_VIRTIOFSD")
    found = (shutil.which(place) for place in ([chosen] if chosen else PLACES))
    program = next((path for path in found if path), None)
    if not program:
        raise UnavailableError(f"there is no {chosen}" if chosen else "install virtiofsd")
    result = subprocess.run([program, "--help"], capture_output=True, text=True, check=False)
    return os.path.abspath(program), result.stdout


def rust_options(folder: Path, usage: str) -> list[str]:
    options = [f"--shared-dir={folder}", "--cache=auto", "--xattr", "--log-level=error"]
    if not os.geteuid():
        return [*options, "--sandbox=chroot"]
    options.append("--sandbox=none")
    if "--translate-uid" in usage:
        # Whatever the guest makes is the user's, and what is the user's shows as root's.
        for kind, ours in (("uid", os.geteuid()), ("gid", os.getegid())):
            options.append(f"--translate-{kind}=squash-guest:0:{ours}:{ALL_IDS}")
            options.append(f"--translate-{kind}=host:{ours}:0:1")
    return options


def c_options(folder: Path) -> list[str]:
    source = str(folder).replace("\\", "\\\\").replace(",", "\\,")
    options = f"source={source},sandbox=chroot,xattr,announce_submounts,log_level=err"
    # With no time-out the guest forgets a file once it is closed, and so sees changes.
    options += ",cache=auto,timeout=0"
    # Without "writeback" it opens files with the guest's O_APPEND, and so appends the pages
    # of a shared mapping too.
    options += ",writeback"
    return ["-o", options, f"--rlimit-nofile={resource.getrlimit(resource.RLIMIT_NOFILE)[1]}"]


def commands(folder: Path, alone: bool) -> list[list[str]]:
    """The ways to start it, best first."""
    program, usage = find()
    if "--shared-dir" in usage:
        return [[program, *rust_options(folder, usage)]]
    # With "writeback", guests that write to one page undo each other's work. With no cache
    # it reads straight into a program's memory, and the emulator misses new code there.
    if not alone:
        raise UnavailableError("the one that comes with QEMU is not safe for several nodes")
    command = [program, *c_options(folder)]
    if not os.geteuid():
        return [command]

    # It must be root, if only of a user namespace, and must have no supplementary groups.
    # The kernel lets it drop those only where the user has subordinate ids.
    namespace = ["unshare", "--map-root-user"]
    ways = [[*namespace, "--map-auto", *command]] if shutil.which("newgidmap") else []
    if not os.getgroups():
        ways.append([*namespace, *command])
    if not ways:
        raise UnavailableError("install uidmap")
    return ways


class Daemon:
    """A virtiofsd that is known to answer on `connection`, which is for QEMU."""

    def __init__(self, command: list[str], scratch: Path) -> None:
        self.connection = socket.socket(socket.AF_UNIX)
        with tempfile.TemporaryFile(dir=scratch) as log:
            with socket.socket(socket.AF_UNIX) as listener:
                self.connect(listener, scratch)
                self.process = subprocess.Popen(
                    [*command, f"--fd={listener.fileno()}"],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[listener.fileno()],
                    start_new_session=True,
                    preexec_fn=die_with_parent,
                )
            if not self.answers():
                self.stop()
                log.seek(0)
                lines = log.read().decode(errors="replace").strip().splitlines()
                raise UnavailableError(lines[-1] if lines else "it ended without a word")

    def connect(self, listener: socket.socket, scratch: Path) -> None:
        """Only we can enter `scratch`, whose own path may be too long for an address."""
        fd = os.open(scratch, os.O_PATH)
        try:
            address = f"/proc/self/fd/{fd}/virtiofs"
            listener.bind(address)
            listener.listen(1)
            self.connection.connect(address)
            os.unlink(address)
        finally:
            os.close(fd)

    def answers(self) -> bool:
        try:
            self.connection.sendall(GET_FEATURES)
            return len(self.connection.recv(REPLY_SIZE, socket.MSG_WAITALL)) == REPLY_SIZE
        except ConnectionError:
            return False

    def stop(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.wait()


def serve(folder: Path, alone: bool, scratch: Path) -> Daemon:
    """`alone` says that no other guest has the folder."""
    reasons = []
    for command in commands(folder, alone):
        try:
            return Daemon(command, scratch)
        except (UnavailableError, FileNotFoundError) as error:
            reasons.append(str(error))
    raise UnavailableError("; ".join(reasons))

# SPDX-License-Identifier: GPL-2.0-only
"""What a program expects of a local folder. Runs in the guest, in the current one."""

import ctypes
import fcntl
import mmap
import os
import socket
import struct
import subprocess
import unittest
from pathlib import Path


def program_that_exits(status):
    """A whole ELF executable, whose code is at the same address whatever the status."""
    base, headers = 0x400000, 64 + 56
    # mov $60, %eax; mov $status, %edi; syscall
    code = struct.pack("<BIBI2B", 0xB8, 60, 0xBF, status, 0x0F, 0x05)
    size = headers + len(code)
    header = struct.pack("<2HI3QI6H", 2, 62, 1, base + headers, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    segment = struct.pack("<2I6Q", 1, 5, 0, base, base, size, size, 4096)
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + header + segment + code


def refused_to_a_child(lock, name):
    child = os.fork()
    if not child:
        try:
            lock(os.open(name, os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os._exit(0)
        os._exit(1)
    return os.waitpid(child, 0)[1] == 0


class Folder(unittest.TestCase):
    def test_append(self):
        with open("appended", "a+b", buffering=0) as file:
            for letter in (b"a", b"b", b"c"):
                file.write(letter)
                os.fsync(file.fileno())
        self.assertEqual(Path("appended").read_bytes(), b"abc")

    def test_shared_mapping(self):
        for name, mode in (("mapped", "w+b"), ("mapped-appending", "a+b")):
            with self.subTest(mode), open(name, mode, buffering=0) as file:
                file.write(b"......")
                with mmap.mmap(file.fileno(), 0) as mapping:
                    mapping[1:3] = b"xy"
                    mapping.flush()
                self.assertEqual(Path(name).read_bytes(), b".xy...")

    def test_code_that_is_read_over_other_code(self):
        protection = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, protection)
        call = ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))
        for value in range(20):
            # mov $value, %eax; ret
            Path("code").write_bytes(struct.pack("<BIB", 0xB8, value, 0xC3))
            with open("code", "rb", buffering=0) as file:
                file.readinto(page)
            self.assertEqual(call(), value)

    def test_fifo(self):
        os.mkfifo("fifo")
        reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
        Path("fifo").write_bytes(b"through")
        self.assertEqual(os.read(reader, 99), b"through")

    def test_socket(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as end:
            end.bind("socket")
            end.sendto(b"round", "socket")
            self.assertEqual(end.recv(99), b"round")

    def test_locks(self):
        for lock in (fcntl.flock, fcntl.lockf):
            with self.subTest(lock.__name__), open("locked", "w") as file:
                lock(file, fcntl.LOCK_EX)
                self.assertTrue(refused_to_a_child(lock, "locked"))
                lock(file, fcntl.LOCK_UN)
                self.assertFalse(refused_to_a_child(lock, "locked"))

    def test_a_file_outlives_its_name(self):
        with open("nameless", "w+b", buffering=0) as file:
            os.unlink("nameless")
            file.write(b"still here")
            file.truncate(5)
            self.assertEqual(os.fstat(file.fileno()).st_size, 5)
            self.assertEqual(os.pread(file.fileno(), 99, 0), b"still")

    def test_each_program_runs_its_own_code(self):
        for status in range(40):
            Path(f"exit{status}").write_bytes(program_that_exits(status))
            os.chmod(f"exit{status}", 0o755)
        for status in range(40):
            with open(f"exit{status}", "rb") as file:
                self.assertEqual(subprocess.call(f"./exit{status}"), status)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


if __name__ == "__main__":
    unittest.main()

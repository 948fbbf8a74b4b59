package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's seccomp_data, and what a filter answers.
const (
	callNumber    = 0
	architecture  = 4
	firstArgument = 16
	// x32Calls marks a second table of system calls on amd64.
	x32Calls   = 0x40000000
	socketKind = 0xf

	permit = unix.SECCOMP_RET_ALLOW
	refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

type filter = []unix.SockFilter

// filterSockets closes what Landlock's TCP rules leave open: UDP, Multipath TCP and TCP Fast Open.
func filterSockets(network Network) error {
	if !network.Limited {
		return nil
	}
	native, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("the network cannot be limited on %s", runtime.GOARCH)
	}
	sockets := answer(refuse)
	if network.Port != 0 {
		sockets = onlyTCPAndUnix()
	}
	code := slices.Concat(
		load(architecture), unless(native, answer(refuse)),
		load(callNumber), whenBit(x32Calls, answer(refuse)),
		// io_uring opens sockets without a system call. Semgrep does without it only if the kernel seems to lack it.
		when(unix.SYS_IO_URING_SETUP, answer(absent)),
		when(unix.SYS_SOCKET, sockets),
		when(unix.SYS_SENDTO, noFastOpen(3)), when(unix.SYS_SENDMSG, noFastOpen(2)), when(unix.SYS_SENDMMSG, noFastOpen(3)),
		answer(permit))
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("limit the network: %w", errno)
	}
	return nil
}

func onlyTCPAndUnix() filter {
	return slices.Concat(
		argument(0), when(unix.AF_UNIX, answer(permit)), unless(unix.AF_INET, unless(unix.AF_INET6, answer(refuse))),
		argument(1), filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketKind}}, unless(unix.SOCK_STREAM, answer(refuse)),
		argument(2), unless(0, unless(unix.IPPROTO_TCP, answer(refuse))),
		answer(permit))
}

func noFastOpen(flags uint32) filter {
	return slices.Concat(argument(flags), whenBit(unix.MSG_FASTOPEN, answer(refuse)), answer(permit))
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func argument(index uint32) filter { return load(firstArgument + 8*index) }

func answer(verdict uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: verdict}} }

func when(value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

func unless(value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(len(then))}}, then...)
}

func whenBit(bit uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: bit, Jf: uint8(len(then))}}, then...)
}

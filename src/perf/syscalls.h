// The raw calls on perf events. Test builds link a stand-in kernel in place of syscalls.c.
#pragma once

#include <assert.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// config3 came with Linux 6.3, and older headers lack it. Older kernels accept it while it is zero.
enum { ATTR_CONFIG3_WORD = 16 };

union kernel_attr {
    uint64_t words[ATTR_CONFIG3_WORD + 1];
    struct perf_event_attr fields;
};

static_assert(sizeof((union kernel_attr){0}.words) == 136,
              "the size given to the kernel is PERF_ATTR_SIZE_VER8");

// Whether these calls reach the machine under that root: the host's, "", but for a stand-in.
bool sys_perf_serves(const char *root);

// Each returns -1 or NULL, with errno, on failure.
int sys_perf_open(const union kernel_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags);
ssize_t sys_perf_read(int fd, void *buffer, size_t size);
int sys_perf_ioctl(int fd, unsigned long request, uintptr_t argument);
void *sys_perf_map(int fd, size_t size);
void sys_perf_close(int fd);

// The CPUs that xstat itself may run on. They decide which core type's events on it can count.
bool sys_get_affinity(cpu_set_t *cpus);
bool sys_set_affinity(const cpu_set_t *cpus);
